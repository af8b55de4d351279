"""Which cache entries a study's params, last commit and experiments would ask for."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...base.errors import UserError
from ...base.files import write_bytes
from ...base.params import DEFAULTS, Params, load_params, read_yaml
from ...base.paths import DATA, PARAMS
from ...base.plugins import PLUGINS
from ...base.provenance import Backbone
from ...base.tables import Media, Tables, identity, read_spoken_clips
from ...corpus.study import read_study
from ...extractors.aligning import Aligning
from ...extractors.backbones.pinning import aligners_asked_for, asked_for, commit_at_hand, stand_in_for
from ...extractors.order import EXTRACTORS
from ...extractors.survey import Survey
from ...extractors.text_states import TextStates
from ...extractors.turns.diarising import Diarising
from ...extractors.turns.tracks import Tracks
from ...media.probe import probe
from ...runtime.cache import entry_name, entry_prefix
from ...runtime.extractor import AnyMaker
from ...runtime.ledger import identities_in, recorded_studies, recording_folder
from .params_upgrade import upgrade_params
from .record import RECORD, read_record
from .tools import git, git_bytes

WAITING_REFS = ("refs/exps/celery/stash", "refs/exps/celery/failed", "refs/exps/stash")
ANY_CLIP = "*"
MAKERS: tuple[type[AnyMaker], ...] = (*EXTRACTORS, Aligning, TextStates)
OF_INTERVIEWS = (Tracks, Diarising, Survey)


@dataclass
class CacheUse:
    """The entries that runs would ask for. What cannot be told, for lack of a corpus or a model, is kept."""

    prefixes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # of names, by clip
    corpora: dict[str, dict[str, Media | None]] = field(default_factory=dict)

    def covers(self, entry: Path) -> bool:
        return entry.name.startswith((*self.prefixes[entry.parent.name], *self.prefixes[ANY_CLIP]))

    def add(self, params: Params, folder: Path) -> None:
        """Add what these params ask for, with the plug-ins in `folder`."""
        for name, clip in self._clips(params).items():
            if clip is None and name != ANY_CLIP:
                self.prefixes[name].update(entry_prefix(kind.name) for kind in OF_INTERVIEWS)
        for kind in MAKERS:
            if kind is TextStates and not params.text.tune_layers:
                continue
            if kind.sampled_as == "faces" and not params.data.use_video:
                continue
            recipes = [kind.recipe(params, backbone) for backbone in _backbones(kind, params, folder)]
            for name, clip in self._clips(params).items():
                if not recipes:
                    self.prefixes[name].add(entry_prefix(kind.name))
                for recipe in recipes:
                    if clip and kind.sampled_as:
                        self.prefixes[name].add(entry_name(kind.name, recipe, kind.usual_given(params, clip)))
                    else:
                        self.prefixes[name].add(entry_prefix(kind.name, recipe))

    def add_all_of(self, tables: Tables) -> None:
        """Add every entry of the clips of another study that shares the cache."""
        try:
            pairs = read_spoken_clips(tables.media, tables.supplied_transcripts)
            files = {clip.file for clip, _ in pairs if clip.interview}
            clips = [identity(*pair) for pair in pairs] + _cut_from(probe(file).digest for file in files)
        except UserError:
            clips = [ANY_CLIP]
        for clip in clips:
            self.prefixes[clip].add("")

    def _clips(self, params: Params) -> dict[str, Media | None]:
        """Give each clip by its identity. Of an interview, that is all ever cut from its recording."""
        key = params.model_dump_json(include={"data", "turns", "codes"})
        if key not in self.corpora:
            try:
                manifest = read_study(params)
            except UserError:
                return self.corpora.setdefault(key, {ANY_CLIP: None})
            pairs = zip(manifest.clips, manifest.recordings, strict=True)
            cut = _cut_from({recording.digest for clip, recording in pairs if clip.turn_of or clip.interview})
            self.corpora[key] = {
                **dict(zip(manifest.identities(), manifest.media, strict=True)),
                **dict.fromkeys(cut),
            }
        return self.corpora[key]


def _cut_from(recordings: Iterable[str | None]) -> list[str]:
    return [name for digest in recordings if digest for name in identities_in(recording_folder(digest))]


def cache_use(study: Path) -> CacheUse:
    use = CacheUse()
    use.add(load_params(study / PARAMS), study)
    for params, snapshot in _snapshots(study):
        use.add(params, snapshot)
    for other in recorded_studies():
        if other != study and (other / PARAMS).is_file():
            use.add_all_of(Tables(other / DATA))
    return use


def _backbones(kind: type[AnyMaker], params: Params, folder: Path) -> list[Backbone | None]:
    """List what an extractor could run on, of the models that this machine has."""
    if not kind.has_backbone:
        return [None]
    try:
        asked = _asked(kind, params, folder)
    except UserError:
        return []
    return [replace(each, commit=commit) for each in asked if (commit := commit_at_hand(each))]


def _asked(kind: type[AnyMaker], params: Params, folder: Path) -> list[Backbone]:
    if kind is Aligning:
        return list(aligners_asked_for(params.transcribe).values())
    settings = getattr(params, kind.name)
    asked = asked_for(kind.name, settings, folder)
    stand_in = getattr(settings, "stand_in", None)
    return [asked, stand_in_for(asked, stand_in)] if stand_in else [asked]


def _snapshots(study: Path) -> Iterator[tuple[Params, Path]]:
    """Yield the params of the last commit and of each experiment, with a folder that has its plug-ins."""
    commits = git(study, "rev-parse", "--verify", "HEAD", check=False).split()
    commits += git(study, "for-each-ref", "--format=%(objectname)", "refs/exps/??/*/*", check=False).split()
    for ref in WAITING_REFS:
        commits += git(study, "rev-list", "--walk-reflogs", ref, "--", check=False).split()
    for commit in dict.fromkeys(commits):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            wanted = (PARAMS.name, "dvc.yaml", RECORD, PLUGINS)
            for path in filter(
                None, git(study, "ls-tree", "-rz", "--name-only", commit, *wanted).split("\0")
            ):
                write_bytes(folder / path, git_bytes(study, "cat-file", "blob", f"{commit}:./{path}") or b"")
            try:
                params = _as_upgraded(folder)
            except UserError, FileNotFoundError:
                continue  # it cannot run, so it uses nothing
            yield params, folder


def _as_upgraded(folder: Path) -> Params:
    record = read_record(folder)
    upgrade = upgrade_params(folder / PARAMS, record.defaults if record else {}, read_yaml(DEFAULTS))
    write_bytes(folder / PARAMS, upgrade.content)
    return load_params(folder / PARAMS)
