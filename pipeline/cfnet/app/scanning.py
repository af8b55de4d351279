"""`cfnet scan`: a draft of interviews.csv for a folder, and who speaks in each interview."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..base.errors import UserError, listed, say
from ..base.params import CodesParams, Params
from ..base.tables import Row
from ..corpus import clips_table
from ..corpus.clip import Clip, Interview
from ..corpus.interviews import table as interviews_table
from ..corpus.interviews.codes import holds_codes, read_coded_file
from ..corpus.interviews.cutting import Cutter
from ..corpus.interviews.pairing import BEST_FIRST, Meeting, key_of, paired
from ..corpus.interviews.who import NUMBERED, plain, who_speaks
from ..corpus.layouts import recordings_in
from ..formats.saved_codes import is_saved_codes
from ..formats.span_table import TABLE_SUFFIXES
from ..formats.transcripts.cues import Cue
from ..formats.transcripts.reading import SUFFIXES, read_cues
from .export_folder import untouched_exports

COLUMNS = ("speaker", "path", "turns", "participant", "codes", "audio")
AN_ID = re.compile(r"[a-z]{0,12}\d{1,5}")
ROLES = frozenset("p participant patient client respondent interviewee subject".split())


def scan(folder: Path, params: Params) -> list[Row]:
    """Give the table's rows, and say who speaks in each and what was passed over."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that holds the recordings and transcripts.")
    transcripts, codes, passed_over = _documents(folder, params.codes)
    saved = [path for path in codes if is_saved_codes(path)]  # each is of every interview
    codes = [path for path in codes if path not in saved]
    meetings, strays = paired(recordings_in(folder), list(transcripts), codes)
    meetings = _with_each_persons_file_together(meetings, transcripts)
    if not meetings:
        raise UserError(
            listed(f"{folder} holds no recording or transcript. Name a folder that does.", passed_over)
        )
    turns = [_best(meeting, transcripts) for meeting in meetings]
    clips = [_as_clip(folder, *each, params.codes, passed_over) for each in zip(meetings, turns, strict=True)]
    cutter, rows, ids = Cutter(clips, params.turns, params.codes), [], _Ids(meetings)
    for meeting, files, clip in zip(meetings, turns, clips, strict=True):
        assert clip.interview
        participant = _participant(clip, clip.interview.cues, cutter)
        own = [each for each in meeting.tracks if participant and _is_track_of(each, participant)]
        named: dict[str, Sequence[Path | None]] = {
            "path": [meeting.recording],
            "turns": files,
            "codes": meeting.codes + saved,
            "audio": own[:1],
        }
        row = {
            name: "; ".join(_typed(each, folder) for each in paths if each) for name, paths in named.items()
        }
        rows.append(row | {"speaker": ids.of(meeting, participant), "participant": participant})
        notes = (
            who_speaks(clip.interview.cues)
            if files
            else ["no transcript: turns will be found from the sound"]
        )
        notes += [f"a track of one person, for `audio`: {_typed(each, folder)}" for each in meeting.tracks]
        say(
            listed(
                f"{rows[-1]['speaker']}, {clip.interview.name}: participant is {participant or 'not known'}",
                notes,
            )
        )
    passed_over += [f"{path} holds codes, but its name fits no interview" for path in strays]
    if passed_over:
        say(listed("Passed over:", passed_over))
    say(f"Save this as {folder / 'interviews.csv'}. Check `speaker` and `participant` in it.")
    return rows


def _documents(folder: Path, params: CodesParams) -> tuple[dict[Path, list[Cue]], list[Path], list[str]]:
    """Sort a folder's documents into transcripts, coders' files, and why the rest are neither."""
    transcripts, codes, passed_over = {}, [], []
    ours = (*interviews_table.TABLE_NAMES, *clips_table.TABLE_NAMES)
    for path in sorted(set(folder.rglob("*")) - untouched_exports(folder)):
        is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
        if (
            path.suffix.lower() not in SUFFIXES
            or path.name.lower() in ours
            or is_hidden
            or not path.is_file()
        ):
            continue
        cause = None
        with suppress(UserError):  # which is told below
            if is_saved_codes(path):
                codes.append(path)
                continue
        try:
            transcripts[path] = read_cues(path, path.stem, lambda tier: holds_codes(tier, params))
        except UserError as error:
            cause = str(error)
        if (
            path.suffix.lower() in TABLE_SUFFIXES
            and len({cue.speaker for cue in transcripts.get(path, ())}) > 1
        ):
            continue
        if _holds_codes(path, params):
            codes.append(path)
            if path.suffix.lower() in TABLE_SUFFIXES:
                transcripts.pop(path, None)
        elif cause:
            passed_over.append(cause)
    return transcripts, codes, passed_over


def _holds_codes(path: Path, params: CodesParams) -> bool:
    try:
        tiers = [tier for tier in read_coded_file(path).tiers if holds_codes(tier.name, params)]
    except UserError:
        return False
    is_speech = any(len(mark.text.split()) > 3 for tier in tiers for mark in tier.marks)
    return bool(tiers) and not (is_speech and path.suffix.lower() in TABLE_SUFFIXES)


def _is_one_persons(cues: list[Cue]) -> bool:
    return len({cue.speaker for cue in cues}) == 1 and all(cue.end is not None for cue in cues)


def _with_each_persons_file_together(meetings: list[Meeting], cues: dict[Path, list[Cue]]) -> list[Meeting]:
    """Join transcripts such as `01_doctor` and `01_patient`, which have no recording to be joined by."""
    joined: dict[object, Meeting] = {}
    for number, meeting in enumerate(meetings):
        is_part = not meeting.recordings and all(_is_one_persons(cues[each]) for each in meeting.transcripts)
        is_part = is_part and len(meeting.key) > 1 and meeting.key[-1].isalpha()
        first = joined.setdefault((meeting.folder, meeting.key[:-1]) if is_part else number, meeting)
        if first is not meeting:
            first.transcripts += meeting.transcripts
            first.codes += meeting.codes
    return list(joined.values())


def _best(meeting: Meeting, cues: dict[Path, list[Cue]]) -> list[Path]:
    """Choose one transcript that names several people, or else each person's own."""

    def rank(path: Path) -> tuple[bool, bool, bool, int]:
        is_alone = len({cue.speaker for cue in cues[path]} - {None}) < 2
        return (
            is_alone,
            not cues[path][0].speaker,
            path in meeting.codes,
            BEST_FIRST.index(path.suffix.lower()),
        )

    ranked = sorted(meeting.transcripts, key=rank)
    apart = [each for each in ranked if rank(each) == rank(ranked[0]) and _is_one_persons(cues[each])]
    return (
        apart
        if len(set(map(key_of, apart))) == len(apart) > 1 and apart[0] not in meeting.codes
        else ranked[:1]
    )


def _as_clip(
    folder: Path, meeting: Meeting, turns: list[Path], codes: CodesParams, passed_over: list[str]
) -> Clip:
    name, cues = _typed(meeting.recording or turns[0], folder), []
    try:
        cues = interviews_table.read_turns(turns, Path(name).stem, codes)
    except UserError as error:
        passed_over.append(str(error))
    return Clip(name, name, name, folder, interview=Interview(name, cues, "", []))


def _participant(clip: Clip, cues: list[Cue], cutter: Cutter) -> str | None:
    with suppress(UserError):
        return cutter.names_of(clip, cues).pop()
    by_role = {cue.speaker for cue in cues if cue.speaker and plain(cue.speaker) in ROLES}
    return by_role.pop() if len(by_role) == 1 else None


def _is_track_of(track: Path, name: str) -> bool:
    """Zoom names a track `audio`, the name without its spaces, and a number."""
    own, expected = (re.sub(r"[\W\d_]", "", each.casefold()) for each in (track.stem, f"audio{name}"))
    return own == expected


def _typed(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


class _Ids:
    """Drafts speakers' ids, which are never their names: from a file's name, or else a number."""

    def __init__(self, meetings: list[Meeting]) -> None:
        self._taken = {own for each in meetings if (own := self._in_name(each))}
        self._by_name: dict[str, str] = {}

    def of(self, meeting: Meeting, participant: str | None) -> str:
        if own := self._in_name(meeting):
            return own
        fresh = next(name for n in range(1, len(self._taken) + 2) if (name := f"p{n:02}") not in self._taken)
        name = plain(participant or "")
        is_personal = name and name not in ROLES and not NUMBERED.fullmatch(name)
        own = self._by_name.setdefault(name, fresh) if is_personal else fresh
        self._taken.add(own)
        return own

    @staticmethod
    def _in_name(meeting: Meeting) -> str | None:
        for key in (meeting.key, key_of(Path(f"{meeting.folder.name}._"))):
            if key and AN_ID.fullmatch(key[0]) and not re.fullmatch(r"20\d\d|(wave|session|t)\d+", key[0]):
                return key[0]
        return None
