"""From the rows of a corpus to its manifest, with every problem on the way in one error."""

from dataclasses import asdict, replace

from ..base.errors import UserError, listed
from ..base.files import digest_of
from ..base.params import CodesParams, Params, TurnsParams
from ..base.paths import from_study
from ..base.words import join_words
from .clip import Clip, Found
from .groups import lookalike_speakers
from .interviews.cutting import Cutter, needs_finding
from .layouts import require_corpus
from .manifest import Manifest, probe_all
from .repeats import repeated_rows
from .sessions import Cut, Digests
from .splits import draw_splits, split_problems

UNLABELLED_PREFIX = "unlabelled/"  # for an id that the labelled corpus has too


class Study:
    """A study's corpus and its unlabelled folder, as their tables have them."""

    def __init__(self, params: Params) -> None:
        data, self.params = params.data, params
        self.problems: list[str] = []
        self.rows = require_corpus(from_study(data.root), "data.root", self.problems, params.codes)
        self.problems += [*lookalike_speakers(self.rows), *repeated_rows(self.rows)]
        if data.unlabelled:
            folder = from_study(data.unlabelled)
            taken = {row.interview.name if row.interview else row.clip_id for row in self.rows}
            for row in require_corpus(folder, "data.unlabelled", self.problems, params.codes):
                self.rows.append(_set_apart(row, data.unlabelled, taken))

    def manifest(self, found: dict[str, Found] | None = None) -> Manifest:
        """Make the manifest. An interview whose turns are yet to be `found` stays one clip."""
        params, problems = self.params, list(self.problems)
        clips, cut = cut_interviews(self.rows, found or {}, params.turns, params.codes, problems)
        manifest = Manifest(clips, params.data.use_video, cut)
        if manifest.is_drawn:
            draw_splits([clip for clip in clips if clip.label is not None], params.data.split_seed)
        problems += manifest.unusable_files() + manifest.problems() + split_problems(clips, manifest.twins)
        if problems or not clips:
            raise UserError(listed(f"Mend these in {params.data.root}:", problems or ["it lists no clips"]))
        return manifest

    def digests(self) -> Digests:
        rows = [(row, row.interview) for row in self.rows if row.interview]
        probed = probe_all([row for row, _ in rows]).values()
        turns = [(row.clip_id, row.audio, row.language, list(map(vars, own.cues))) for row, own in rows]
        codes = [
            [own.participant, *(str(asdict(each) | {"file": each.file.name}) for each in own.codes)]
            for _, own in rows
        ]
        saved = [each[1:] for each in self.rows[0].saved_codes]  # all but the file's path
        return Digests(digest_of(turns, [each.digest for each in probed]), digest_of(codes, saved))


def read_study(params: Params, found: dict[str, Found] | None = None) -> Manifest:
    return Study(params).manifest(found)


def cut_interviews(
    rows: list[Clip], found: dict[str, Found], rules: TurnsParams, codes: CodesParams, problems: list[str]
) -> tuple[list[Clip], Cut]:
    """Replace each interview by its turns, unless its recording is unusable or they are yet to be found."""
    probed = probe_all([row for row in rows if row.interview])
    cutter, cut, clips = Cutter(rows, rules, codes), Cut(rules), []
    for row in rows:
        if not row.interview:
            clips.append(replace(row))
            continue
        cues, recording = row.interview.cues, probed[row.file]
        own = [replace(row, transcript=join_words(cue.text for cue in cues if cue.text))]
        try:
            if row.clip_id not in found and recording.digest and needs_finding(row, recording):
                if any(cue.speaker for cue in cues) and not row.interview.participant.startswith("@"):
                    cutter.names_of(row, cues)  # a mistake is then told before any model is fetched
            elif recording.digest or not row.path:
                own, session = cutter.cut(row, recording, found.get(row.clip_id))
                cut.sessions.append(session)
        except UserError as error:
            problems.append(f"{row.where}: {error}")
        for name in {cue.speaker for cue in cues if cue.speaker}:
            cut.names.setdefault(name, []).extend(clip.clip_id for clip in own)
        clips += own
    return clips, cut


def _set_apart(row: Clip, folder: str, taken: set[str]) -> Clip:
    interview = row.interview and replace(row.interview, codes=[])
    prefix = UNLABELLED_PREFIX if (interview.name if interview else row.clip_id) in taken else ""
    return replace(
        row,
        where=f"{folder}: {row.where}",
        clip_id=prefix + row.clip_id,
        apart=True,
        interview=interview and replace(interview, name=prefix + interview.name),
        label=None,
        split=None,
        certainty=None,
        segments=None,
        votes={},
        saved_codes=[],
    )
