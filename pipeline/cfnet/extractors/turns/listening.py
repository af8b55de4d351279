"""Running the words extractor on clips that are no part of a manifest, such as a whole interview."""

from typing import NamedTuple

from ...base.params import ExtractionParams
from ...base.provenance import Backbone, read_provenance, write_backbone
from ...base.tables import Tables, Transcript, read_transcripts
from ...corpus.clip import Clip
from ...corpus.manifest import Manifest
from ...runtime.runner import extract
from ...runtime.scratch import scratch_folder
from ..backbones.pinning import needs_of, restore_transcriber
from ..matching import MISFIT
from ..words import Words


class Heard(NamedTuple):
    transcript: Transcript
    fits: bool  # whether supplied words are those of the sound


def listen(clips: list[Clip], params: ExtractionParams, whisper: Backbone) -> list[Heard]:
    """Time each clip's words, or transcribe it if it has none."""
    if not clips:
        return []
    params = params.model_copy(
        update={"transcribe": params.transcribe.model_copy(update={"time_supplied": True})}
    )
    with scratch_folder() as scratch:
        tables = Tables(scratch)
        Manifest(clips, use_video=False).write(tables)
        write_backbone(
            tables.backbone(Words.name), restore_transcriber(whisper, needs_of(tables, params.transcribe))
        )
        extract(Words, params, tables)
        warnings = read_provenance(tables.transcripts).warnings
        return [
            Heard(each, bool(each.words) and MISFIT not in warnings.get(each.clip_id, ""))
            for each in read_transcripts(tables.transcripts)
        ]
