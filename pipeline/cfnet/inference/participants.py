"""A row for each participant, and for each of their sessions: how much A/H their turns show."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..base.sessions import Session
from ..base.tables import Row
from ..extractors.hesitancy import PAUSE_MARKERS, WORD_MARKERS, MarkerValues
from ..formats.csv_export import write_csv
from .timelines import Stretch, episodes, seconds_of

FILES = ("participants.csv", "sessions.csv")


@dataclass(frozen=True)
class Scored:
    """What is known of the clips, by id."""

    rows: dict[str, Row]
    timelines: dict[str, list[Stretch]]
    markers: dict[str, MarkerValues]


def write_participants(folder: Path, sessions: list[Session], scored: Scored) -> list[Row]:
    """Write both tables, and give the participants' rows."""
    by_speaker = defaultdict(list)
    for session in sessions:
        by_speaker[session.speaker].append(session)
    participants = [
        {"speaker": speaker, "recordings": len({each.name for each in own} - {""})} | _sums(own, scored)
        for speaker, own in by_speaker.items()
    ]
    each_session = [{"speaker": each.speaker, "path": each.name} | _sums([each], scored) for each in sessions]
    for name, rows in zip(FILES, (participants, each_session), strict=True):
        write_csv(folder / name, list({column: None for row in rows for column in row}), rows)
    return participants


def _sums(sessions: list[Session], scored: Scored) -> Row:
    turns = [turn for each in sessions for turn in each.turns]
    rows = [scored.rows[key] for each in sessions for key in each.clip_ids]
    judged = [row for row in rows if row["probability"] is not None]
    found: Row = {
        "talk_seconds": sum(turn.end - turn.start for turn in turns) or None,
        "turns": len(turns),
        "scored_turns": len(judged),
        "fitted_turns": sum(row["role"] == "fitted" for row in judged),
        "ah_turns": sum(row["prediction"] for row in judged) if judged else None,
        "expected_ah_turns": sum(row["probability"] for row in judged) if judged else None,
    }
    found |= _in_time(judged, scored.timelines)
    found |= _rates([scored.markers[row["clip_id"]] for row in judged])
    found |= _coded(sessions, rows)
    for name in dict.fromkeys(name for each in sessions for name in each.columns):
        cells = {each.columns.get(name) for each in sessions} - {None}
        is_ours = name in found or name in ("recordings", "path")
        found[f"{name}_given" if is_ours else name] = cells.pop() if len(cells) == 1 else None
    return found


def _in_time(rows: list[Row], timelines: dict[str, list[Stretch]]) -> Row:
    own = [timelines.get(row["clip_id"]) for row in rows]
    if None in own or not any(own):
        return dict.fromkeys(("ah_seconds", "episodes", "ah_share"))
    found = [each for row in rows for each in episodes(timelines[row["clip_id"]], row["timeline_threshold"])]
    seconds = sum(seconds_of(each or []) for each in own)
    return {"ah_seconds": seconds_of(found), "episodes": len(found), "ah_share": seconds_of(found) / seconds}


def _rates(markers: list[MarkerValues]) -> Row:
    """Give each word marker for every 100 words, and the others as means by duration."""

    def total(*names: str, among: str) -> float:
        return sum(_product(each[name] for name in names) for each in markers if each.get(among) is not None)

    found: Row = {"words": round(total("words", among="words"))}
    for name in WORD_MARKERS[1:]:
        words = total("words", among=name)
        found[f"{name}_per_100_words"] = 100 * total(name, among=name) / words if words else None
    for name in (*PAUSE_MARKERS[:2], "words_per_second"):
        seconds = total("seconds", among=name)
        found[name] = total(name, "seconds", among=name) / seconds if seconds else None
    return found


def _product(values: Iterable[float | None]) -> float:
    return math.prod(value or 0.0 for value in values)


def _coded(sessions: list[Session], rows: list[Row]) -> Row:
    labels = [row["label"] for row in rows if row["label"] is not None]
    votes: dict[str, list[int]] = defaultdict(list)
    for session in sessions:
        last: dict[tuple[str, int], int] = {}  # a correction replaces its coder's blind vote
        for coding in sorted(session.codings, key=lambda each: each.saw_model):
            last |= {(coding.coder, turn): vote for turn, vote in enumerate(coding.votes) if vote is not None}
        for (coder, _), vote in last.items():
            votes[coder].append(vote)
    found = {"coded_turns": len(labels), "coded_ah_turns": sum(labels)} if labels else {}
    return found | {f"ah_turns_by_{coder}": sum(own) for coder, own in sorted(votes.items()) if own}
