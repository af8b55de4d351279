"""One label from the votes of several coders."""

from ..base.spans import Span, joined

Vote = tuple[int | None, list[Span]]  # 1, 0, or None for unsure; and the coder's marks


def consensus(votes: list[Vote]) -> tuple[int | None, float | None, list[Span] | None]:
    """Give the label of a majority, its certainty, and the marks of those who gave it.

    Certainty runs from 1, for an even split, to 3, for all. One coder alone gives none.
    """
    for label in (0, 1):
        agreeing = [marks for vote, marks in votes if vote == label]
        if (share := len(agreeing) / max(1, len(votes))) > 0.5:
            segments = joined(span for marks in agreeing for span in marks) if label else None
            return label, round(4 * share - 1, 6) if len(votes) > 1 else None, segments or None
    return None, None, None
