"""The stages from `faces` to `normalise`, in one call, for use without DVC."""

from ..base.params import AudioParams, FacesParams, NormaliseParams, TranscribeParams
from ..base.tables import Tables
from .audio import embed_audio
from .faces import find_faces
from .markers import measure_markers
from .quality import assess_quality
from .speakers import sum_speakers
from .text import embed_text
from .transcripts import transcribe
from .visual import embed_visual


def extract(
    tables: Tables,
    faces: FacesParams,
    audio: AudioParams,
    words: TranscribeParams,
    normalise: NormaliseParams,
) -> None:
    """`tables` must hold a manifest and its backbones."""
    find_faces(tables, faces)
    embed_visual(tables)
    embed_audio(tables, audio)
    transcribe(tables, words)
    embed_text(tables)
    measure_markers(tables)
    assess_quality(tables)
    sum_speakers(tables, normalise)
