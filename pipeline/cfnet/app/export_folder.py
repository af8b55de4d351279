"""The folder that `predict --out` writes to: its files' names, and keeping what people edit there safe."""

import json
import re
from collections import Counter, defaultdict
from pathlib import Path

from ..base.errors import UserError, listed
from ..base.files import digest_of, file_digest, write_json
from ..corpus.clip import Clip

WRITTEN = ".written.json"
SERIES = ("timeline", "segments", "pieces")
TABLES = ("predictions", *SERIES, "attention", "participants", "sessions")
SHARED_FILES = (*(f"{name}.csv" for name in TABLES), "review.html")
RECORDING_SUFFIXES = (".eaf", ".TextGrid")
CLIP_SUFFIXES = (".preview.mp4", ".faces.jpg")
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


class ExportFolder:
    """The files that some clips get in a folder. Their stems are by clip id."""

    def __init__(self, folder: Path, clips: list[Clip]) -> None:
        self.folder = folder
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
        names = dict.fromkeys(SHARED_FILES)
        for stems, suffixes in ((self.recording_stems, RECORDING_SUFFIXES), (self.clip_stems, CLIP_SUFFIXES)):
            names |= dict.fromkeys(stem + suffix for stem in stems.values() for suffix in suffixes)
        return {name: file_digest(self.folder / name) for name in names if (self.folder / name).exists()}

    def _written(self) -> dict[str, str]:
        record = self.folder / WRITTEN
        return dict(json.loads(record.read_bytes())) if record.is_file() else {}
