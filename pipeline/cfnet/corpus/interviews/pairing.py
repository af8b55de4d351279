"""Which recordings, transcripts and coders' files in a folder belong together, by their names and places."""

import re
from dataclasses import dataclass, field
from pathlib import Path

Key = tuple[str, ...]
# What Zoom, Teams and people add to a meeting's name, for each of its files.
KINDS = re.compile(
    r"recording(newchat)?|transcript(ion)?|meeting|cc|captions?|avo|gvo|gallery|as|\d{3,4}x\d{3,4}"
    r"|audio|video|only|zoom|separate\d*"
)
LOCAL_ZOOM = re.compile(r"(?:audio|video)(\d{6,})")
OWN_TRACK = re.compile(r"audio(\D.*?)\d{6,}")
SOUND_SUFFIXES = frozenset(".aac .aif .aiff .flac .m4a .mka .mp3 .oga .ogg .opus .wav .wma".split())
BEST_FIRST = (
    ".vtt",
    ".eaf",
    ".textgrid",
    ".srt",
    ".json",
    ".stm",
    ".csv",
    ".tsv",
    ".xlsx",
    ".docx",
    ".txt",
    ".rttm",
)


@dataclass
class Meeting:
    key: Key
    folder: Path
    recordings: list[Path] = field(default_factory=list)
    tracks: list[Path] = field(default_factory=list)  # one person's each
    transcripts: list[Path] = field(default_factory=list)
    codes: list[Path] = field(default_factory=list)

    @property
    def recording(self) -> Path | None:
        """Choose a video before sound alone, and a gallery, which shows people as they listen too."""

        def rank(path: Path) -> tuple[bool, bool, bool]:
            words = set(re.split(r"[\W_]+", path.stem.lower()))
            return path.suffix.lower() in SOUND_SUFFIXES, not words & {"gvo", "gallery"}, "as" in words

        return min(self.recordings, key=rank, default=None)


def key_of(path: Path) -> Key:
    words = re.findall(r"[^\W_]+", LOCAL_ZOOM.sub(r"\1", path.stem.casefold()))
    return tuple(word for word in words if not KINDS.fullmatch(word))


def paired(
    recordings: list[Path], transcripts: list[Path], codes: list[Path]
) -> tuple[list[Meeting], list[Path]]:
    """Sort files into meetings, and give the coders' files that fit none."""
    by_key: dict[tuple[Path, Key], Meeting] = {}
    tracks = [path for path in recordings if OWN_TRACK.fullmatch(path.stem)]
    for path in recordings:
        if path not in tracks:
            by_key.setdefault(
                (path.parent, key_of(path)), Meeting(key_of(path), path.parent)
            ).recordings.append(path)
    meetings = list(by_key.values())
    for path in tracks:
        if meeting := _meeting_of(path, meetings):
            meeting.tracks.append(path)
    recorded = list(meetings)
    for path in transcripts:
        if not (meeting := _meeting_of(path, recorded)):
            meeting = by_key.setdefault((path.parent, key_of(path)), Meeting(key_of(path), path.parent))
        meeting.transcripts.append(path)
    meetings, strays = list(by_key.values()), []
    for path in codes:
        if meeting := _meeting_of(path, meetings):
            meeting.codes.append(path)
        else:
            strays.append(path)
    return meetings, strays


def _meeting_of(path: Path, meetings: list[Meeting]) -> Meeting | None:
    """Find the one meeting whose name is in the file's, or else the only one in the nearest folder."""
    key = key_of(path)
    named = [each for each in meetings if each.key and _holds(key, each.key)]
    named = named or [each for each in meetings if _holds(key, key_of(Path(f"{each.folder.name}._")))]
    named = named or [each for each in meetings if each.folder == path.parent and _holds(each.key, key)]
    longest = [each for each in named if len(each.key) == max(len(other.key) for other in named)]
    near = [each for each in longest if each.folder in path.parents]
    if len(near or longest) == 1:
        return (near or longest)[0]
    for folder in path.parents:
        if beside := [each for each in meetings if each.folder == folder]:
            return beside[0] if len(beside) == 1 else None
    return None


def _holds(key: Key, part: Key) -> bool:
    return bool(part) and any(key[n : n + len(part)] == part for n in range(len(key)))
