"""What an extractor is. The runner does the rest: caching, batching, failures, progress and workers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.paths import from_study
from ..base.provenance import Backbone, Provenance
from ..base.tables import Media, Tables
from .cache import clip_folder, entry_name
from .digests import Stamp

Given = TypeVar("Given")
Piece = TypeVar("Piece")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Job(Generic[Given]):
    """One cache entry to fill."""

    clip: Media
    given: Given  # what decides the entry besides the clip and the recipe, such as its texts
    entry: Path
    stamps: dict[Path, Stamp] = field(default_factory=dict)  # of the files, when their digest was checked


@dataclass
class Findings:
    """What was noticed while an entry was made. It is stored in the entry's notes."""

    warning: str | None = None
    precision: str | None = None
    device: str | None = None


class EntryMaker(ABC, Generic[Given, Piece, Result]):
    """Turns a clip into a cache entry.

    `prepare`, `encode` and `finish` run in a worker, which is sent the object itself, so it holds only
    settings and absolute paths.
    """

    name: ClassVar[str]  # also that of its params, its backbone and its cache entries
    version: ClassVar[int]  # raise it when the output changes; nothing else in the code causes a rerun
    schema: ClassVar[pa.Schema]  # of an entry
    has_backbone: ClassVar[bool] = False
    reads_recordings: ClassVar[bool] = True
    sampled_as: ClassVar[str] = ""  # the params that say how often it samples a clip, if it does

    def __init__(self, params: ExtractionParams, backbone: Backbone | None = None) -> None:
        self.params = params
        self.backbone = backbone

    @classmethod
    def recipe(cls, params: ExtractionParams, backbone: Backbone | None) -> dict[str, Any]:
        """Give all that decides the output and is the same for every clip."""
        recipe: dict[str, Any] = {"version": cls.version}
        if settings := getattr(params, cls.name, None):
            # The weights stand for their names, and a clip's own step for the cap on frames.
            unkeyed = {"model", "revision", "stand_in", "max_frames", "languages"}
            recipe["settings"] = settings.model_dump(exclude=unkeyed)
        if backbone:
            recipe |= {"weights": backbone.commit, "plugin": backbone.plugin}
        return recipe

    @classmethod
    def step(cls, params: ExtractionParams, clip: Media) -> float:
        """Give the seconds between a clip's samples. An extractor that samples is given this."""
        return getattr(params, cls.sampled_as).step(clip.duration, clip.thinned)

    def entry_name(self, given: Given) -> str:
        return entry_name(self.name, self.recipe(self.params, self.backbone), given)

    def job(self, clip: Media, given: Given, identity: str | None = None) -> Job[Given]:
        """Make a clip's job. One without a recording has no digest, and needs its `identity`."""
        entry = clip_folder(identity or str(clip.digest)) / self.entry_name(given)
        return Job(replace(clip, folder=str(from_study(clip.folder or ""))), given, entry)

    def needs(self, job: Job[Given]) -> list[Path]:
        """List the files and folders that a worker must be able to see."""
        return job.clip.files if self.reads_recordings else []

    @property
    def batch_size(self) -> int:
        return 1

    def note_machine(self, findings: Findings) -> None:
        """Record the device and the precision that this machine encodes with, if it has a choice."""

    @abstractmethod
    def prepare(self, job: Job[Given], findings: Findings) -> Iterator[Piece]:
        """Read a clip on the CPU, a piece at a time. Raise `BrokenClip` if it cannot be read."""

    def encode(self, pieces: list[Piece]) -> Sequence[Result]:
        """Give a result for each piece of a batch, on the device. With no backbone, that is the piece."""
        return pieces  # type: ignore[return-value]

    @abstractmethod
    def finish(self, job: Job[Given], results: Iterator[Result]) -> Iterator[pa.Table]:
        """Turn a clip's results, as they come, into the rows of its entry."""


class Extractor(EntryMaker[Given, Piece, Result]):
    """Makes the entries of a corpus, and a table of them. These two methods run in the stage."""

    stage: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ()  # the extractors whose tables it needs

    @abstractmethod
    def jobs(self, tables: Tables) -> list[Job[Given]]:
        """List a job for each clip that this extractor has work on."""

    @abstractmethod
    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        """Write the stage's table from the entries, which are by clip id."""


AnyMaker = EntryMaker[Any, Any, Any]
AnyExtractor = Extractor[Any, Any, Any]
