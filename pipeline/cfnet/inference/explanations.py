"""What `predict` adds to a clip's probability: when A/H shows, and what the model relied on."""

from ..base.tables import Row
from .scorer import Scorer
from .timelines import Stretch, episodes


def explained(scorer: Scorer, rows: list[Row], timelines: dict[str, list[Stretch]]) -> list[Row]:
    """Extend prediction rows. Their `segments` become the model's, with the table's own beside them."""
    clips = {clip.clip_id: clip for clip in scorer.clips}
    pieces = scorer.piece_probabilities()
    modalities = scorer.model.widths.keys()
    without = {name: scorer.estimates(modalities - {name}) for name in modalities}
    extended = []
    for row in rows:
        clip_id = row["clip_id"]
        clip, timeline = clips.get(clip_id), timelines.get(clip_id, [])
        words = scorer.data.transcripts[clip_id]
        more = {
            "transcript": words.text or None,
            "context": words.context or None,
            "labelled_segments": row["segments"],
            "segments": episodes(timeline, row["timeline_threshold"]),
            "timeline": timeline,
            "pieces": pieces.get(clip_id, []),
        }
        for name, estimates in without.items():
            had = clip and name in clip.modalities and clip_id in estimates
            more[f"probability_without_{name}"] = estimates[clip_id].probability if had else None
        attention = scorer.attention(clip) if clip else {}
        more["face_attention"] = attention.get("visual", [])
        more["voice_attention"] = attention.get("audio", [])
        more["fusion_weights"] = scorer.fusion_weights(clip) if clip else {}
        extended.append(row | more)
    return extended
