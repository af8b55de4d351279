"""The extracted tables, as examples that a model can read."""

from collections.abc import Collection, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..base.features import read_clips
from ..base.params import MODALITIES, STREAMS
from ..base.provenance import read_provenance
from ..base.staleness import require_current
from ..base.tables import (
    Tables,
    identity,
    identity_by_id,
    read_labels,
    read_media,
    read_transcripts,
    rows_by_clip,
)
from ..extractors.hesitancy import MARKERS, PAUSE_MARKERS, WORD_MARKERS, Hedges, MarkerValues
from ..runtime.scratch import scratch_folder
from .clip_means import read_clip_means
from .streams import Stream
from .tokens import Tokens

MARKERS_OF = {
    "visual": (),
    "audio": (*PAUSE_MARKERS, "words_per_second"),
    "text": (*WORD_MARKERS, "words_per_second"),
}


@dataclass(frozen=True, eq=False)
class Example:
    """A clip, or a window of one."""

    clip_id: str
    identity: str
    speaker: str
    group: str = ""  # of speakers who must not be parted
    apart: bool = False  # from data.unlabelled
    alone_with: int | None = None  # the class whose clips are taken for all that the speaker has
    start: float = 0.0
    end: float = 0.0
    steps: dict[str, range] = field(default_factory=dict)  # rows of each stream that it has
    means: dict[str, np.ndarray] = field(default_factory=dict)  # of those rows
    text: np.ndarray | None = None
    context: np.ndarray | None = None  # read only along with the text
    words: str = ""
    language: str | None = None
    markers: MarkerValues = field(default_factory=dict)
    prompt: str | None = None
    label: int | None = None
    certainty: float | None = None
    split: str | None = None
    segments: list[dict[str, float]] | None = None

    @property
    def person(self) -> Hashable:
        """Name the clips that are normalised together."""
        return self.speaker, self.apart, self.alone_with

    @property
    def has_known_times(self) -> bool:
        """Tell whether it is known when A/H shows. In a negative clip, that is never."""
        return bool(self.segments) or self.label == 0

    @property
    def marked_share(self) -> float:
        """Give the share of the span that lies in a segment, though segments may overlap."""
        marked, reached = 0.0, self.start
        for segment in sorted(self.segments or (), key=lambda each: each["start"]):
            end = min(segment["end"], self.end)
            marked, reached = marked + max(0.0, end - max(segment["start"], reached)), max(reached, end)
        return marked / (self.end - self.start)

    @property
    def modalities(self) -> list[str]:
        return [*self.steps, *(["text"] if self.text is not None else [])]

    @property
    def has_context(self) -> bool:
        return self.context is not None and self.text is not None

    @property
    def length(self) -> int:
        return max(map(len, self.steps.values()), default=0)

    def only(self, modalities: Collection[str]) -> Example:
        """Give the example as it would be if it had never had the other modalities."""
        lost: set[str] = set()
        for modality in self.modalities:
            if modality not in modalities:
                lost.update(MARKERS_OF[modality])
        return replace(
            self,
            steps={name: rows for name, rows in self.steps.items() if name in modalities},
            text=self.text if "text" in modalities else None,
            words=self.words if "text" in modalities else "",
            markers={name: value for name, value in self.markers.items() if name not in lost},
        )


ByClip = dict[Example, list[Example]]


@dataclass(frozen=True)
class Parts:
    """What a model scores of each clip."""

    pieces: ByClip  # most clips are their own one piece
    windows: ByClip  # of the clips that get a timeline


class Dataset:
    """An example for each clip that was not left out, and the tables that they came from."""

    def __init__(self, tables: Tables, scratch: Path, named_by_id: bool) -> None:
        require_current(tables, *tables.extracted.values(), tables.quality, tables.speakers)
        self._named_by_id, self._means = named_by_id, read_clip_means(tables)
        self.media = {clip.clip_id: clip for clip in read_media(tables.media)}
        self.transcripts = {words.clip_id: words for words in read_transcripts(tables.transcripts)}
        self.labels, self.quality = read_labels(tables.labels), rows_by_clip(tables.quality)
        with ThreadPoolExecutor() as pool:
            streams = pool.map(lambda name: Stream(tables.features(name), scratch / name), STREAMS)
        self.streams: dict[str, Stream] = dict(zip(STREAMS, streams, strict=True))
        self.tokens = Tokens(
            scratch / "tokens"
        )  # filled, for a model that tunes, as clips are cut into parts
        texts = {clip_id: steps[0] for clip_id, _, steps in read_clips(tables.features("text"))}
        asked = tables.features("context")  # tables from before format 6 have none
        self._contexts = {key: steps[0] for key, _, steps in read_clips(asked)} if asked.exists() else {}
        markers = rows_by_clip(tables.markers)
        self.speech = {clip_id: row.get("speech") or [] for clip_id, row in markers.items()}
        self.hedges = Hedges(read_provenance(tables.markers).added_words)
        self.examples = [
            self._example(clip_id, texts.get(clip_id), markers[clip_id])
            for clip_id in self.labels
            if not self.quality[clip_id]["left_out"]
        ]
        widths = {name: stream.width for name, stream in self.streams.items()}
        widths["text"] = len(next(iter(texts.values()), ()))
        self.widths: dict[str, int] = {name: widths[name] for name in MODALITIES if widths[name]}

    def _example(self, clip_id: str, text: np.ndarray | None, markers: MarkerValues) -> Example:
        clip, transcript, labels = self.media[clip_id], self.transcripts[clip_id], self.labels[clip_id]
        if text is None:  # words that the encoder does not read are missing, to the markers as well
            markers = markers | dict.fromkeys(MARKERS_OF["text"])
        steps = {name: each.rows[clip_id] for name, each in self.streams.items() if clip_id in each.rows}
        by_id = self._named_by_id and not clip.path
        return Example(
            clip_id=clip_id,
            identity=identity_by_id(clip_id, transcript.text) if by_id else identity(clip, transcript),
            group=labels["speaker_group"],
            apart=clip.apart,
            start=clip.start if clip.path else 0.0,  # words alone cannot be cut by time
            end=clip.end if clip.path else 0.0,
            steps=steps,
            means={name: self._means[clip_id, name] for name in steps},
            text=text,
            context=self._contexts.get(clip_id),
            words="" if text is None else transcript.text,
            language=transcript.language,
            markers={name: markers[name] for name in MARKERS},
            **{key: labels[key] for key in ("speaker", "prompt", "label", "certainty", "split", "segments")},
        )

    def usable(self, modalities: Collection[str]) -> list[Example]:
        """Reduce each example to these modalities, and keep those that have any."""
        reduced = [example.only(modalities) for example in self.examples]
        return [example for example in reduced if example.modalities]


@contextmanager
def open_dataset(tables: Tables, named_by_id: bool = False) -> Iterator[Dataset]:
    """Open the tables. `named_by_id` gives clips the identities by which an older model knows them."""
    with scratch_folder(tables.scratch) as scratch:
        yield Dataset(tables, scratch, named_by_id)


def labels_of(examples: list[Example]) -> np.ndarray:
    return np.array([example.label for example in examples], dtype=int)
