"""What an extractor is. The runner does the rest: caching, batching, failures, progress and workers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import pyarrow as pa

from ..base.params import ExtractionParams
from ..base.paths import from_study
from ..base.provenance import Backbone, Provenance
from ..base.tables import Media, Row, Tables, read_notes
from .cache import clip_folder, entry_name
from .digests import Stamp

Span = tuple[float, float]
SHARD_SECONDS = 60
LEAST_SHARD_SECONDS = 1e-3


@dataclass(frozen=True)
class Job[Given]:
    """One cache entry to fill."""

    clip: Media
    given: Given  # what decides the entry besides the clip and the recipe, such as its texts
    entry: Path
    stamps: dict[Path, Stamp] = field(default_factory=dict)  # of the files, when their digest was checked


@dataclass(frozen=True)
class Shard[Given]:
    """The part of a job that lies in a span of time. It needs nothing from the others."""

    job: Job[Given]
    start: float
    end: float
    number: int
    count: int

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def file(self) -> Path:
        return self.job.entry.with_name(f"{self.job.entry.name}.{self.number}.shard")

    def holds(self, time: float) -> bool:
        return (self.start <= time or self.number == 0) and (time < self.end or self.number == self.count - 1)


def shard_spans(start: float, end: float, step: float = 1.0) -> list[Span]:
    """Cut a span into whole numbers of steps, so that each shard samples the frames that the span would."""
    length = step * max(1, round(SHARD_SECONDS / step))
    count = max(1, math.ceil((end - start - LEAST_SHARD_SECONDS) / length))
    return [(start + n * length, end if n == count - 1 else start + (n + 1) * length) for n in range(count)]


@dataclass
class Findings:
    """What was noticed while an entry was made. It is stored in the entry's notes."""

    warning: str | None = None
    precision: str | None = None
    device: str | None = None

    @property
    def machine(self) -> str | None:
        precision = f"in {self.precision} " if self.precision else ""
        return self.device and f"{precision}on {self.device}"


def read_findings(entry: Path) -> Findings:
    notes = read_notes(entry)
    return Findings(notes["warning"], notes["precision"], notes.get("device"))


class EntryMaker[Given, Piece](ABC):
    """Turns a clip into a cache entry.

    `prepare`, `encode` and `finish` run in several threads, or in a worker, which is sent the object
    itself. So it holds only settings and absolute paths.
    """

    name: ClassVar[str]  # also that of its params, its backbone and its cache entries
    version: ClassVar[int]  # raise it when the output changes; nothing else in the code causes a rerun
    schema: ClassVar[pa.Schema]  # of an entry
    result_schema: ClassVar[pa.Schema]  # of the row that each piece gives
    bulky: ClassVar[tuple[str, ...]] = ()  # columns of an entry that are checked only when they are needed
    finds: ClassVar[str] = ""  # for the log, where it is another's source
    times_real_time: ClassVar[float] = 1  # its rough speed on one core, which tells whether workers pay
    has_backbone: ClassVar[bool] = False
    reads_recordings: ClassVar[bool] = True
    sampled_as: ClassVar[str] = ""  # the params that say how often it samples a clip, if it does

    def __init__(self, params: ExtractionParams, backbone: Backbone | None = None) -> None:
        self.params = params
        self.backbone = backbone
        self.source: AnyMaker | None = None  # whose entry of the same clip `prepare` reads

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
        """Give the seconds between a clip's samples."""
        return getattr(params, cls.sampled_as).step(clip.duration, clip.thinned)

    @classmethod
    def usual_given(cls, params: ExtractionParams, clip: Media) -> Any:
        """Give what an extractor that samples is given for a clip, unless that is an interview's turn."""
        return cls.step(params, clip)

    def entry_name(self, given: Given) -> str:
        return entry_name(self.name, self.recipe(self.params, self.backbone), given)

    def job(self, clip: Media, given: Given, identity: str | None = None) -> Job[Given]:
        """Make a clip's job. One without a recording has no digest, and needs its `identity`."""
        entry = clip_folder(identity or str(clip.digest)) / self.entry_name(given)
        return Job(replace(clip, folder=str(from_study(clip.folder or ""))), given, entry)

    def source_job(self, job: Job[Given]) -> Job[Any]:
        assert self.source
        given = job.given if self.source.sampled_as else None
        return Job(job.clip, given, job.entry.with_name(self.source.entry_name(given)))

    def needs(self, job: Job[Given]) -> list[Path]:
        """List the files and folders that a worker must be able to see."""
        return job.clip.files if self.reads_recordings else []

    def size(self, job: Job[Given]) -> float:
        return job.clip.duration

    def spans(self, job: Job[Given]) -> list[Span]:
        """Give the spans of the job's shards."""
        return shard_spans(job.clip.start, job.clip.end)

    @property
    def batch_size(self) -> int:
        return 1

    @property
    def encodes_in_parallel(self) -> bool:
        """Tell whether each core should `encode` a batch of its own."""
        return False

    def warm_up(self) -> None:  # noqa: B027
        """Load what `encode` will need."""

    def note_machine(self, findings: Findings) -> None:  # noqa: B027
        """Record the device and the precision that this machine encodes with, if it has a choice."""

    @abstractmethod
    def prepare(self, shard: Shard[Given], findings: Findings) -> Iterator[Piece]:
        """Read a shard on the CPU, as pieces. Raise `BrokenClip` if it cannot be read."""

    def encode(self, pieces: list[Piece]) -> list[Row]:
        """Give a result for each piece of a batch, on the device. With no backbone, that is the piece."""
        return pieces  # type: ignore[return-value]

    def finish(self, job: Job[Given], results: Iterable[pa.Table], findings: Findings) -> Iterator[pa.Table]:
        """Turn a clip's results, a table for each shard, into the rows of its entry."""
        return filter(len, results)


class Extractor[Given, Piece](EntryMaker[Given, Piece]):
    """Makes the entries of a corpus, and a table of them. These two methods run in the stage."""

    stage: ClassVar[str]
    reads: ClassVar[tuple[str, ...]] = ()  # the extractors whose tables it needs

    @abstractmethod
    def jobs(self, tables: Tables) -> list[Job[Given]]:
        """List a job for each clip that this extractor has work on."""

    @abstractmethod
    def write_table(self, tables: Tables, entries: dict[str, Path], provenance: Provenance) -> None:
        """Write the stage's table from the entries, which are by clip id."""


AnyMaker = EntryMaker[Any, Any]
AnyExtractor = Extractor[Any, Any]
