"""The order of extraction. `cfnet predict` runs it, and dvc.yaml has a stage for each step."""

from concurrent.futures import ThreadPoolExecutor

from ..base.machine import scheduler
from ..base.params import ExtractionParams
from ..base.tables import Tables, read_media
from ..runtime.extractor import SHARD_SECONDS, AnyExtractor
from ..runtime.runner import extract
from ..runtime.workers import thread_count
from .audio import Audio
from .faces import Faces
from .markers import Markers
from .quality import assess_quality
from .text import Text
from .visual import Visual
from .words import Words

# Words come first, so that a corpus in another language is refused before hours are spent on its faces.
EXTRACTORS: tuple[type[AnyExtractor], ...] = (Words, Text, Markers, Faces, Visual, Audio)


def extract_all(params: ExtractionParams, tables: Tables) -> None:
    """Run every extractor, then judge the clips' quality. `tables` must hold a manifest and its backbones."""
    remaining = list(EXTRACTORS)
    if _leaves_cores_idle(tables):
        beside = [kind for kind in EXTRACTORS if kind is not Words and Words.name not in kind.reads]
        with ThreadPoolExecutor(1) as pool:
            hearing = pool.submit(extract, Words, params, tables)
            for kind in beside:
                extract(kind, params, tables)
        hearing.result()
        remaining = [kind for kind in EXTRACTORS if kind not in (Words, *beside)]
    for kind in remaining:
        extract(kind, params, tables)
    assess_quality(tables)


def _leaves_cores_idle(tables: Tables) -> bool:
    """Tell whether there is too little speech to share out, as each excerpt of it takes one core."""
    seconds = sum(clip.duration for clip in read_media(tables.media))
    return thread_count() > 1 and not scheduler() and 0 < seconds <= SHARD_SECONDS
