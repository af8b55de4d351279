"""The order of extraction. `cfnet predict` runs it, and dvc.yaml has a stage for each step."""

from ..base.params import ExtractionParams
from ..base.tables import Tables
from ..runtime.extractor import AnyExtractor
from ..runtime.runner import extract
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
    for kind in EXTRACTORS:
        extract(kind, params, tables)
    assess_quality(tables)
