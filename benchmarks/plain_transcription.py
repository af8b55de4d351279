"""faster-whisper on the recordings in ./corpus: int8, greedy, and batched over Silero's speech.

It runs in an environment of its own, since its detector's ONNX Runtime has no build for Python 3.15.
"""

import os
import sys
from pathlib import Path

from faster_whisper import BatchedInferencePipeline, WhisperModel

if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime is loaded at the first recording
    model = WhisperModel(sys.argv[1], device="cpu", compute_type="int8", cpu_threads=os.cpu_count())
    for path in sorted(Path("corpus").glob("*.flac")):
        segments, _ = BatchedInferencePipeline(model).transcribe(str(path), beam_size=1, batch_size=8)
        path.with_suffix(".txt").write_text("".join(segment.text for segment in segments))
