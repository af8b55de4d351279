"""Which language each clip is in: as given, or detected over all that its speaker says in its recording.

Evidence is a log-likelihood for each language. Weak evidence, such as "Mm, no", leaves the language
that was expected: the speaker's, which in turn is expected to be the corpus's.
"""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

from ..base.files import digest_of, write_json
from ..base.languages import ENGLISH, SAME_AS
from ..base.params import read_yaml
from ..base.tables import Media, Tables, Transcript, read_notes, read_spoken_clips
from ..base.version import source_digest
from ..base.words import bare, split_words
from ..runtime.digests import memos_folder

Evidence = dict[str, float]
Said = tuple[str, Evidence]  # a clip's supplied text, or else what Whisper made of its sound
EXPECTED, WIDELY_USED = 3.0, 2.0  # head starts, as logarithms of odds
LEAST_LIKELY = -20.0
MOST_WORDS = 300


@cache
def common_words() -> dict[str, list[str]]:
    listed = read_yaml(Path(__file__).with_name("common_words.yaml"))
    return {language: words.split() for language, words in listed.items()}


def likeliest(evidence: Iterable[Evidence], expected: str) -> str:
    total: dict[str, float] = defaultdict(float, {expected: 0.0})
    for each in evidence:
        for language, likelihood in each.items():
            total[language] += max(likelihood - LEAST_LIKELY, 0)
    for language in total:
        if language == expected:
            total[language] += EXPECTED + WIDELY_USED
        elif language in common_words():
            total[language] += WIDELY_USED
    return max(total, key=total.__getitem__)


def settle_languages(tables: Tables, given: str | None, heard: dict[str, Evidence]) -> dict[str, str]:
    """Give each clip's language, by id. `given` is that of every clip that names none."""
    clips = read_spoken_clips(tables.media, tables.supplied_transcripts)
    usual = read_notes(tables.supplied_transcripts).get("usual_language")
    own, apart = ([each for each in clips if each[0].apart == is_apart] for is_apart in (False, True))
    return languages_of(own, given, heard, usual) | languages_of(apart, given, heard, usual)


def languages_of(
    clips: list[tuple[Media, Transcript]], given: str | None, heard: dict[str, Evidence], usual: str | None
) -> dict[str, str]:
    known = {clip.clip_id: language for clip, words in clips if (language := words.language or given)}
    speakers: dict[int, dict[str, dict[str, Said]]] = defaultdict(lambda: defaultdict(dict))
    for clip, words in clips:
        recording = f"{clip.folder}/{clip.path}" if clip.path else clip.clip_id
        speakers[words.speaker_number][recording][clip.clip_id] = words.text, heard.get(clip.clip_id, {})
    # Remembered, since `backbones` asks on every run, and the detector is slow to load.
    memo = memos_folder() / digest_of(source_digest("extractors/languages.py"), speakers, known, usual)
    if not memo.is_file():
        found = _detect(list(speakers.values()), known, usual) if len(known) < len(clips) else known
        write_json(memo, [found[clip.clip_id] for clip, _ in clips])
    return dict(zip([clip.clip_id for clip, _ in clips], json.loads(memo.read_bytes()), strict=True))


def _detect(
    speakers: list[dict[str, dict[str, Said]]], known: dict[str, str], usual: str | None
) -> dict[str, str]:
    """Go from the corpus to each speaker, and from there to each of their recordings."""
    theirs = [{key: said for clips in each.values() for key, said in clips.items()} for each in speakers]
    named = [_commonest(known[key] for key in clips if key in known) for clips in theirs]
    evidence = [_evidence(clips.values()) for clips in theirs]
    votes = (
        name or likeliest(each, ENGLISH) for name, each in zip(named, evidence, strict=True) if name or each
    )
    usual = usual or _commonest(votes) or ENGLISH
    found: dict[str, str] = {}
    for recordings, name, each in zip(speakers, named, evidence, strict=True):
        expected = name or likeliest(each, usual)
        for clips in recordings.values():
            unknown = {key: said for key, said in clips.items() if key not in known}
            found |= dict.fromkeys(unknown, likeliest(_evidence(unknown.values()), expected))
    return found | known


def _commonest(languages: Iterable[str]) -> str | None:
    return next((language for language, _ in Counter(languages).most_common(1)), None)


def _evidence(clips: Iterable[Said]) -> list[Evidence]:
    words: dict[str, str] = {}  # each once: to say "no" six times is no more Portuguese
    evidence = []
    for text, heard in clips:
        for word in split_words(text):
            words.setdefault(bare(word), word)
        if heard:
            evidence.append(heard)
    if words:
        ranked = _identifier().rank(" ".join(list(words.values())[:MOST_WORDS]))
        # Its three-letter codes are dialects and creoles, which draw short texts away from their neighbours.
        evidence.append({SAME_AS.get(code, code): math.log(p) for code, p in ranked if len(code) == 2 and p})
    return evidence


@cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
