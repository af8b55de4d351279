"""`cfnet code`: a page and ELAN files in which coders label a table's turns, blind to any model."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..base.errors import UserError, say
from ..base.files import private_folder
from ..base.paths import run_folder
from ..base.sessions import Turn
from ..corpus.manifest import Manifest
from ..corpus.sampling import Sampling, draw
from ..extractors.hesitancy import Hedges
from ..extractors.lexicon import ADDED, read_word_lists
from ..formats.text_files import coders_name
from ..formats.tiers import TO_CODE_TIER
from .export_folder import CODING_PAGE, MARKERS_FILE, REVIEW_PAGE, ExportFolder
from .export_tiers import Spans, tiers_of, turns_spans, write_linked_eaf
from .inputs import manifest_of, secret_of
from .interviews import own_params
from .page.content import Shown, write_page
from .turn_markers import transcripts_with_languages, write_markers

CODERS_NAME = re.compile(r"[^\W_][\w .'-]{0,39}")


def coders_in(typed: str) -> list[str]:
    coders = [coders_name(each) for each in re.split("[,;]", typed) if each.strip()]
    for coder in coders:
        if not CODERS_NAME.fullmatch(coder) or coders.count(coder) > 1:
            raise UserError(
                f"--coders has {coder!r}. Write different names between commas, in letters and digits, "
                "since files are named after them."
            )
    return coders


def prepare_coding(table: Path, folder: Path, sampling: Sampling, with_pauses: bool) -> Path:
    if (folder / REVIEW_PAGE).exists():
        raise UserError(f"{folder} holds a model's answers, which coders must not see. Choose another --out.")
    params, added = own_params(), read_word_lists(run_folder() / ADDED)
    manifest = manifest_of([table], params)
    suffixes = {coder: f"_{coder}.eaf" if coder else ".eaf" for coder in sampling.coders or [""]}
    out = ExportFolder(folder, manifest.clips, (CODING_PAGE, MARKERS_FILE), tuple(suffixes.values()))
    out.check()
    transcripts, keys = transcripts_with_languages(manifest, params), manifest.keys()
    given = draw(manifest.sessions, keys, sampling)
    clips = {
        media.clip_id: Shown(media, words, keys[media.clip_id], {"coders": given.get(media.clip_id)})
        for media, words in zip(manifest.media, transcripts, strict=True)
    }
    study = {
        "secret": secret_of([table], "blind"),
        "showsModel": False,
        "coders": sampling.coders,
        "isSampled": bool(sampling.turns) or sampling.shared is not None,
        "note": None,
    }
    private_folder(folder)
    try:
        write_page(folder / CODING_PAGE, out, manifest.sessions, clips, Hedges(added), study)
        for coder, suffix in suffixes.items():
            own = {key for key, coders in given.items() if not coder or coder in coders}
            _write_eafs(manifest, out, coder, suffix, own)
        write_markers(folder / MARKERS_FILE, manifest, transcripts, added, params, with_pauses, given)
    finally:
        out.record_written()
    say(
        f"{len(given)} of {len(clips)} turns are to be coded. Open the page in a browser, or an .eaf in ELAN."
    )
    return folder / CODING_PAGE


def _write_eafs(manifest: Manifest, out: ExportFolder, coder: str, suffix: str, own: set[str]) -> None:
    """Write a coder's file for each recording in which they have turns to code."""

    def spans(turns: Sequence[Turn]) -> dict[str, Spans]:
        to_code = [(turn.start, turn.end, "code") for turn in turns if turn.clip_id in own]
        return turns_spans(turns) | {TO_CODE_TIER: to_code}

    media = {each.clip_id: each for each in manifest.media}
    for stem, sessions in out.by_recording(manifest.sessions).items():
        clip_ids = [key for each in sessions for key in each.clip_ids]
        # Only interviews.csv reads ELAN files back.
        if sessions[0].is_interview and own.intersection(clip_ids):
            tiers = tiers_of(sessions, spans, annotator=coder or None)
            write_linked_eaf(out.folder / (stem + suffix), tiers, [media[key] for key in clip_ids])
