"""faster-whisper on the recordings in ./corpus: int8, greedy, and batched over Silero's speech."""

import os
import sys
from pathlib import Path

lazy from faster_whisper import BatchedInferencePipeline, WhisperModel

lazy from cfnet.media.decode import Decoder

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its detector runs on ONNX Runtime

if __name__ == "__main__":
    sys.modules["torch"] = sys.modules["transformers"] = None  # type: ignore[assignment]  # it needs neither
    model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=os.cpu_count())
    for path in sorted(Path("corpus").glob("*.flac")):
        _, samples = Decoder(path).samples(0, 3600)
        segments, _ = BatchedInferencePipeline(model).transcribe(samples, beam_size=1, batch_size=8)
        path.with_suffix(".txt").write_text("".join(segment.text for segment in segments))
