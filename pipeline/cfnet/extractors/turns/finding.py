"""Finding the turns of interviews: by aligning a transcript, by people's own tracks, or by their voices."""

from dataclasses import replace
from itertools import groupby, islice

import numpy as np

from ...base.errors import UserError, listed, say
from ...base.params import ExtractionParams, TurnsParams
from ...base.provenance import Backbone
from ...base.spans import joined, without
from ...base.tables import EVERY_TRACK
from ...base.words import Chunk, has_letters, join_words, phrases, split_words
from ...corpus.clip import Clip, Found, Voice
from ...corpus.interviews.cutting import has_sound, misfit, needs_finding, overruns
from ...corpus.manifest import probe_all
from ...formats.transcripts.cues import Cue
from ...media.probe import probe
from .listening import Heard, listen
from .people import People, people_in

CHECKED_CUES, CHECKED_WORDS, CHECKED_SECONDS = 3, 5, 15.0
PADDING_SECONDS = 0.15  # an aligner places letters, and sound reaches past them
RETIMED = "transcript's times do not fit the sound: its words were aligned instead"


def find_turns(
    rows: list[Clip], params: ExtractionParams, rules: TurnsParams, whisper: Backbone, check: bool = True
) -> dict[str, Found]:
    """Find the turns that transcripts do not give, by each row's id. With `check`, try those that they do."""
    probed = probe_all([row for row in rows if row.interview])
    rows = [row for row in rows if row.interview and probed[row.file].digest]
    needy = [row for row in rows if needs_finding(row, probed[row.file])]
    timed = [row for row in rows if probed[row.file].has_audio and not needs_finding(row, probed[row.file])]
    suspects = _mistimed(timed, params, whisper) if check and params.transcribe.time_supplied else []
    worded = [row for row in (*needy, *suspects) if _words_of(row) and has_sound(row, probed[row.file])]
    heard = listen([_whole(row, _words_of(row)) for row in worded], params, whisper)
    aligned = {row.clip_id: each for row, each in zip(worded, heard, strict=True) if each.fits}
    problems = []
    for row in needy:
        if _words_of(row) and row.clip_id not in aligned:
            cause = (
                f"its transcript's words are not heard in {row.path}. Name the transcript of this recording"
            )
            is_late = overruns(_cues(row), probed[row.file])
            problems.append(f"{row.where}: {misfit(row, probed[row.file]) if is_late else cause}")
    if problems:
        raise UserError(listed("Mend these interviews:", problems))
    unnamed = [row for row in needy if not any(cue.speaker for cue in _cues(row))]
    people = people_in(unnamed, params, rules)
    found = _transcribed([row for row in unnamed if row.clip_id not in aligned], people, params, whisper)
    for row in worded:
        if row.clip_id in people:
            found[row.clip_id] = _shared_out(aligned[row.clip_id], people[row.clip_id])
        elif row.clip_id in aligned:
            had_times = all(cue.end is not None for cue in _cues(row))
            found[row.clip_id] = Found(
                _retimed(row, aligned[row.clip_id]), warning=RETIMED if had_times else None
            )
            if had_times:
                say(f"{row.where}: the {RETIMED}")
    return found


def _cues(row: Clip) -> list[Cue]:
    assert row.interview
    return sorted(row.interview.cues, key=lambda cue: cue.start or 0)


def _words_of(row: Clip) -> str:
    return " ".join(cue.text for cue in _cues(row) if has_letters(cue.text))


def _whole(row: Clip, words: str) -> Clip:
    """Give all of a row's recording, with everybody's sound."""
    assert row.file
    tracks = len(probe(row.file).channels)
    audio = Voice(track=EVERY_TRACK if tracks > 1 else None) if tracks else row.audio
    return replace(row, start=None, end=None, region=None, audio=audio, interview=None, transcript=words)


def _mistimed(rows: list[Clip], params: ExtractionParams, whisper: Backbone) -> list[Clip]:
    """Find the transcripts in which a few cues, from start to end, are mostly not heard where they say."""
    trials = []
    for row in rows:
        cues = [
            cue
            for cue in _cues(row)
            if len(split_words(cue.text)) >= CHECKED_WORDS
            and 0 < (cue.end or 0) - (cue.start or 0) <= CHECKED_SECONDS
        ]
        if len(cues) >= CHECKED_CUES:
            for number in range(CHECKED_CUES):
                cue = cues[(2 * number + 1) * len(cues) // (2 * CHECKED_CUES)]
                name = f"{row.clip_id} {number}"
                trials.append(
                    (row, replace(_whole(row, cue.text), clip_id=name, start=cue.start, end=cue.end))
                )
    heard = listen([clip for _, clip in trials], params, whisper)
    return [
        trials[first][0]
        for first in range(0, len(trials), CHECKED_CUES)
        if sum(each.fits for each in heard[first : first + CHECKED_CUES]) < CHECKED_CUES / 2
    ]


def _retimed(row: Clip, heard: Heard) -> list[Cue]:
    times, said = iter(heard.transcript.words), []
    for cue in _cues(row):
        words = split_words(cue.text) if has_letters(cue.text) else []
        own = [time | {"text": word} for word, time in zip(words, islice(times, len(words)), strict=True)]
        said += [(cue.speaker, phrase) for phrase in phrases(own)]
    return _padded(said)


def _shared_out(heard: Heard, people: People) -> Found:
    """Give each of a transcript's words to the voice that is nearest to it."""
    stretches = [(*span, name) for name, spans in people.spans.items() for span in spans]
    starts, ends = (np.array([each[side] for each in stretches]) for side in (0, 1))

    def speaker(word: Chunk) -> str:
        middle = (word["start"] + word["end"]) / 2
        return stretches[int(np.maximum(starts - middle, middle - ends).argmin())][2]

    runs = groupby(heard.transcript.words, speaker)
    return Found(
        _padded([(name, each) for name, run in runs for each in phrases(list(run))]), people.participant
    )


def _padded(said: list[tuple[str | None, Chunk]]) -> list[Cue]:
    cues = []
    for place, (speaker, phrase) in enumerate(said):
        low = (said[place - 1][1]["end"] + phrase["start"]) / 2 if place else 0.0
        high = (phrase["end"] + said[place + 1][1]["start"]) / 2 if place + 1 < len(said) else np.inf
        start, end = max(phrase["start"] - PADDING_SECONDS, low), min(phrase["end"] + PADDING_SECONDS, high)
        cues.append(Cue(round(start, 3), round(max(start, end), 3), speaker, phrase["text"]))
    return cues


def _transcribed(
    rows: list[Clip], people: dict[str, People], params: ExtractionParams, whisper: Backbone
) -> dict[str, Found]:
    """Let Whisper hear each person apart, with the rest silenced."""
    clips = {}
    for row in rows:
        for name, spans in people[row.clip_id].spans.items():
            reach = joined((start - PADDING_SECONDS, end + PADDING_SECONDS) for start, end in spans)
            others = joined(
                span for key, each in people[row.clip_id].spans.items() if key != name for span in each
            )
            clips[row.clip_id, name] = replace(
                _whole(row, ""),
                clip_id=f"{row.clip_id} {name}",
                audio=people[row.clip_id].sources.get(name, Voice()),
                muted=without([(0.0, people[row.clip_id].seconds)], without(reach, others)),
            )
    heard = dict(zip(clips, listen(list(clips.values()), params, whisper), strict=True))
    found = {}
    for row in rows:
        own = people[row.clip_id]
        cues = [
            cue
            for name, spans in own.spans.items()
            for cue in _with_words(name, spans, heard[row.clip_id, name].transcript.words)
        ]
        found[row.clip_id] = Found(
            sorted(cues, key=lambda cue: cue.start or 0), own.participant, by_whisper=True
        )
    return found


def _with_words(name: str, spans: list[tuple[float, float]], words: list[Chunk]) -> list[Cue]:
    starts, ends = np.array(spans).T
    texts: list[list[str]] = [[] for _ in spans]
    for word in words:
        middle = (word["start"] + word["end"]) / 2
        texts[int(np.maximum(starts - middle, middle - ends).argmin())].append(word["text"])
    return [Cue(*span, name, join_words(text)) for span, text in zip(spans, texts, strict=True)]
