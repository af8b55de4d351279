"""The folder that `--out` names: its files' names, and keeping what people edit there safe."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from ..base.errors import UserError, listed
from ..base.files import digest_of, file_digest, write_json
from ..base.sessions import Session
from ..corpus.clip import Clip
from ..corpus.layouts import PREVIEW_SUFFIX

WRITTEN = ".written.json"
SERIES = ("timeline", "segments", "pieces")
TABLES = ("predictions", *SERIES, "attention", "participants", "sessions")
REVIEW_PAGE, CODING_PAGE, MARKERS_FILE = "review.html", "coding.html", "markers.csv"
SHARED_FILES = (*(f"{name}.csv" for name in TABLES), REVIEW_PAGE)
RECORDING_SUFFIXES = (".eaf", ".TextGrid")
SHEET_SUFFIX = ".faces.jpg"
TURNS_FOLDER = "turns"  # an interview has hundreds


def file_stems(clip_ids: list[str]) -> list[str]:
    """Name the clips' files: safe on every system, and distinct even where case is ignored."""
    names = (re.sub(r"\.[A-Za-z]\w{1,3}(?=@|$)", "", clip_id.rpartition("/")[2]) for clip_id in clip_ids)
    stems = [re.sub(r"[^\w@.-]+", "_", name).strip(".-")[-60:] or "clip" for name in names]
    uses = Counter(map(str.lower, stems))
    return [
        stem if uses[stem.lower()] == 1 else f"{stem}-{digest_of(clip_id)[:8]}"
        for stem, clip_id in zip(stems, clip_ids, strict=True)
    ]


def untouched_exports(folder: Path) -> set[Path]:
    """Find the files below a folder that cfnet wrote, and that nobody has added to."""
    return {
        file
        for record in folder.rglob(WRITTEN)
        for name, digest in json.loads(record.read_bytes()).items()
        if (file := record.parent / name).is_file() and file_digest(file) == digest
    }


class ExportFolder:
    """The files that some clips get in a folder. Their stems are by clip id."""

    def __init__(
        self,
        folder: Path,
        clips: list[Clip],
        shared_files: tuple[str, ...] = SHARED_FILES,
        recording_suffixes: tuple[str, ...] = RECORDING_SUFFIXES,
    ) -> None:
        self.folder, self._shared_files, self._recording_suffixes = folder, shared_files, recording_suffixes
        stems = zip(clips, file_stems([clip.clip_id for clip in clips]), strict=True)
        self.clip_stems = {
            clip.clip_id: f"{TURNS_FOLDER}/{stem}" if clip.turn_of else stem for clip, stem in stems
        }
        by_file: dict[Path, list[Clip]] = defaultdict(list)
        for clip in clips:
            if clip.file:
                by_file[clip.file].append(clip)
        # A recording that is one clip goes by that one's id.
        names = [
            own[0].clip_id if len(own) == 1 and not own[0].turn_of else file.as_posix()
            for file, own in by_file.items()
        ]
        self.recording_stems = {
            clip.clip_id: stem
            for own, stem in zip(by_file.values(), file_stems(names), strict=True)
            for clip in own
        }

    def by_recording(self, sessions: list[Session]) -> dict[str, list[Session]]:
        """Gather the sessions that have a recording, by its stem."""
        by_stem = defaultdict(list)
        for session in sessions:
            if stem := self.recording_stems.get(session.clip_ids[0]):
                by_stem[stem].append(session)
        return by_stem

    def check(self) -> None:
        """Refuse to replace anything but an untouched earlier export, since people annotate in these."""
        if self.folder.is_file():
            raise UserError(f"--out {self.folder} is a file. Name a folder.")
        written = self._written()
        if edited := [name for name, digest in self._digests().items() if written.get(name) != digest]:
            heading = f"{self.folder} holds your own or edited files. Move them, or choose another --out:"
            raise UserError(listed(heading, edited))

    def record_written(self) -> None:
        """Note the digest of each file, by which `check` knows that it is untouched."""
        write_json(self.folder / WRITTEN, self._written() | self._digests())

    def _digests(self) -> dict[str, str]:
        names = dict.fromkeys(self._shared_files)
        for stems, suffixes in (
            (self.recording_stems, (*self._recording_suffixes, PREVIEW_SUFFIX)),
            (self.clip_stems, (PREVIEW_SUFFIX, SHEET_SUFFIX)),
        ):
            names |= dict.fromkeys(stem + suffix for stem in stems.values() for suffix in suffixes)
        return {name: file_digest(self.folder / name) for name in names if (self.folder / name).exists()}

    def _written(self) -> dict[str, str]:
        record = self.folder / WRITTEN
        return dict(json.loads(record.read_bytes())) if record.is_file() else {}
