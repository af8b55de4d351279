"""When somebody speaks in a clip, and how loud it is. Whisper, the aligner and the markers all read this."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from ..base.tables import NUMBER, SPANS, Row, read_rows
from ..runtime.extractor import AnyMaker, EntryMaker, Findings, Job, Shard, Span
lazy from ..media.decode import Decoder
lazy from ..media.excerpts import Excerpt, excerpts
lazy from ..media.loudness import decibels, mixed_envelope, other_voices
lazy from ..media.speech import find_speech

SOUND = pa.schema({"level_db": NUMBER, "stretches": SPANS})


class Speech(EntryMaker[None, Row]):
    name, finds = "markers", "speech"
    version = 3  # it also stands for the files in word_lists/
    schema = result_schema = SOUND
    times_real_time = 100

    def spans(self, job: Job[None]) -> list[Span]:
        """A voice is faint, or another's, only beside the rest of the clip. So it is one shard."""
        return [(job.clip.start, job.clip.end)]

    def prepare(self, shard: Shard[None], findings: Findings) -> Iterator[Row]:
        clip = shard.job.clip
        decoder = Decoder.of_voice(clip)
        if not clip.channel:
            findings.warning = other_voices(clip.sound_file, clip.track, clip.start, clip.end)
        power = mixed_envelope(decoder, clip.start, clip.end)
        stretches = find_speech(decoder, clip.start, clip.end, power)
        yield {
            "level_db": round(float(decibels(power.sum() / max(1, len(power)))), 1),
            "stretches": [{"start": start, "end": end} for start, end in stretches],
        }


def excerpts_of(maker: AnyMaker, shard: Shard[Any]) -> Iterator[Excerpt]:
    """Read the excerpts that begin in a shard, for a maker whose source is `Speech`."""
    clip, (sound,) = shard.job.clip, read_rows(maker.source_job(shard.job).entry)
    speech = [(each["start"], each["end"]) for each in sound["stretches"]]
    return excerpts(Decoder.of_voice(clip), (clip.start, clip.end), speech, shard.holds)
