"""The Parquet tables that pass between stages: where they lie, and what they hold.

Each carries notes in its metadata: the format version and, for an extractor's table, its `Provenance`.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from .errors import UserError
from .files import atomic, digest_of
from .migrations import migrate_labels, migrate_table_notes, migrate_transcript
from .paths import from_study
from .words import Chunk

FORMAT_VERSION = 7
NOTES_KEY = b"cfnet"
EVERY_TRACK = -1  # as a clip's `track`, it asks for their mix
Notes = dict[str, Any]
Row = dict[str, Any]


class Tables:
    """The tables of one run, below one folder."""

    def __init__(self, folder: Path, manifest: str = "manifest") -> None:
        self.folder = folder
        self.media = folder / manifest / "media.parquet"
        self.supplied_transcripts = folder / manifest / "transcripts.parquet"
        self.labels = folder / manifest / "labels.parquet"
        self.sessions = folder / manifest / "sessions.parquet"
        self.turns = folder / "turns.parquet"
        self.faces = folder / "faces.parquet"
        self.transcripts = folder / "transcripts.parquet"
        self.markers = folder / "markers.parquet"
        self.quality = folder / "quality.parquet"
        self.speakers = folder / "speakers.parquet"
        self.added_words = folder / "backbones/word_lists.json"
        self.scratch = folder / "features/mapped"
        self.extracted = {  # by extractor
            "faces": self.faces,
            "visual": self.features("visual"),
            "audio": self.features("audio"),
            "transcribe": self.transcripts,
            "text": self.features("text"),
            "markers": self.markers,
        }

    @property
    def recordings(self) -> Tables:
        """Give the manifest as far as it is known before any model has listened to an interview."""
        return Tables(self.folder, "recordings")

    def backbone(self, kind: str) -> Path:
        return self.folder / f"backbones/{kind}.json"

    def version(self, stage: str) -> Path:
        return self.folder / f"versions/{stage}.json"

    def features(self, modality: str) -> Path:
        return self.folder / f"features/{modality}.parquet"


@dataclass(frozen=True)
class Media:
    """A span of a recording. A transcript-only clip has just its id, its digest and any times."""

    clip_id: str
    folder: str | None = None
    path: str | None = None
    start: float = 0.0
    end: float = 0.0
    region: list[float] | None = None
    has_video: bool = False
    has_audio: bool = False
    digest: str | None = None
    synthetic: bool = False
    warning: str | None = None
    failure: str | None = None
    thinned: bool = True  # to max_frames; prediction lifts the cap for a long recording
    audio_path: str | None = None  # a file that holds the voice, in place of `path`
    track: int | None = None
    channel: int | None = None
    apart: bool = False  # from data.unlabelled, and so without a say in anything about the other clips
    audio_delay: float = 0.0  # how long after the recording `audio_path` starts
    muted: list[list[float]] | None = None  # when somebody else speaks
    interview: str | None = None  # a digest that the turns of one interview share

    @property
    def file(self) -> Path:
        return from_study(self.folder or "") / (self.path or "")

    @property
    def sound_file(self) -> Path:
        return from_study(self.folder or "") / self.audio_path if self.audio_path else self.file

    @property
    def files(self) -> list[Path]:
        return list(dict.fromkeys([self.file, self.sound_file]))

    @property
    def has_chosen_voice(self) -> bool:
        return bool(self.audio_path or self.track or self.channel)

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True)
class Transcript:
    clip_id: str
    text: str = ""
    origin: str | None = None
    language: str | None = None
    chunks: list[Chunk] = field(default_factory=list)  # phrases
    words: list[Chunk] = field(default_factory=list)
    speaker_number: int = 0  # it tells which clips are one person's, and not who that is
    context: str = ""  # what somebody else said just before


def identity(clip: Media, transcript: Transcript) -> str:
    """Name a clip for the cache and for a model, without giving its id away."""
    return clip.digest or identity_by_id(clip.clip_id, transcript.text)


def identity_by_id(clip_id: str, text: str) -> str:
    """Name a clip that has no digest: a broken one, or before format 4, one without a recording."""
    return digest_of(clip_id, text)


TEXT, NUMBER, COUNT, FLAG = pa.string(), pa.float64(), pa.int64(), pa.bool_()
SPANS = pa.list_(pa.struct({"start": NUMBER, "end": NUMBER}))
PAIRS = pa.list_(pa.list_(NUMBER))
CHUNKS = pa.list_(pa.struct({"start": NUMBER, "end": NUMBER, "text": TEXT}))
MEDIA = pa.schema(
    {
        "clip_id": TEXT,
        "folder": TEXT,
        "path": TEXT,
        "start": NUMBER,
        "end": NUMBER,
        "region": pa.list_(NUMBER),
        "has_video": FLAG,
        "has_audio": FLAG,
        "digest": TEXT,
        "synthetic": FLAG,
        "warning": TEXT,
        "failure": TEXT,
        "thinned": FLAG,
        "audio_path": TEXT,
        "track": COUNT,
        "channel": COUNT,
        "apart": FLAG,
        "audio_delay": NUMBER,
        "muted": PAIRS,
        "interview": TEXT,
    }
)
TRANSCRIPTS = pa.schema(
    {
        "clip_id": TEXT,
        "text": TEXT,
        "origin": TEXT,
        "language": TEXT,
        "chunks": CHUNKS,
        "words": CHUNKS,
        "speaker_number": COUNT,
        "context": TEXT,
    }
)
LABELS = pa.schema(
    {
        "clip_id": TEXT,
        "speaker": TEXT,
        "label": pa.int8(),
        "split": TEXT,
        "certainty": NUMBER,
        "prompt": TEXT,
        "segments": SPANS,
        "speaker_group": TEXT,
    }
)


@contextmanager
def table_writer(path: Path, schema: pa.Schema, notes: Notes) -> Iterator[pq.ParquetWriter]:
    """Stream a table to disk. `notes` is stored last, so it may grow on the way."""
    words = [column.name for column in schema if column.type == TEXT]
    with (
        atomic(path) as partial,
        partial.open("wb") as file,
        pq.ParquetWriter(
            file,
            schema,
            compression="none",
            use_dictionary=words,
            write_statistics=words,
            write_page_checksum=True,
        ) as writer,
    ):
        yield writer
        writer.add_key_value_metadata({NOTES_KEY: json.dumps({"format": FORMAT_VERSION} | notes)})


def write_rows(path: Path, schema: pa.Schema, rows: Iterable[Row], **notes: Any) -> None:
    with table_writer(path, schema, notes) as writer:
        writer.write_table(pa.Table.from_pylist(list(rows), schema))


@contextmanager
def open_table(path: Path) -> Iterator[pq.ParquetFile]:
    if not path.is_file():
        raise UserError(f"{path} is missing. Run `dvc repro` to make it.")
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as table:
            if _notes(table).get("format", 0) > FORMAT_VERSION:
                raise UserError(f"{path} was written by a newer cfnet. Upgrade cfnet to read it.")
            yield table
    except (pa.ArrowInvalid, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, where Arrow's have no number
            raise
        raise UserError(f"{path} is damaged or cut short. Delete it, and run `dvc repro`.") from None


def _notes(table: pq.ParquetFile) -> Notes:
    notes: Notes = json.loads((table.metadata.metadata or {}).get(NOTES_KEY, "{}"))
    return notes


def read_notes(path: Path) -> Notes:
    with open_table(path) as table:
        return migrate_table_notes(_notes(table))


def read_table(path: Path) -> pa.Table:
    with open_table(path) as table:
        return table.read(use_threads=False)


def read_rows(path: Path) -> list[Row]:
    rows: list[Row] = read_table(path).to_pylist()
    return rows


def rows_by_clip(path: Path) -> dict[str, Row]:
    return {row["clip_id"]: row for row in read_rows(path)}


def read_labels(path: Path) -> dict[str, Row]:
    """Read the labels table, or a predictions table, by clip id."""
    return {row["clip_id"]: migrate_labels(row) for row in read_rows(path)}


def read_media(path: Path) -> list[Media]:
    return [Media(**row) for row in read_rows(path)]


def read_transcripts(path: Path) -> list[Transcript]:
    return [Transcript(**migrate_transcript(row)) for row in read_rows(path)]


def read_spoken_clips(media: Path, transcripts: Path) -> list[tuple[Media, Transcript]]:
    """Pair each clip with its transcript."""
    clips, words = read_media(media), read_transcripts(transcripts)
    if [clip.clip_id for clip in clips] != [each.clip_id for each in words]:
        raise out_of_date(transcripts)
    return list(zip(clips, words, strict=True))


def out_of_date(table: Path) -> UserError:
    return UserError(
        f"{table} is older than the tables that it is made from. Run `dvc repro` to make it again."
    )
