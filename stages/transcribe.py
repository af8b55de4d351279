"""Keep supplied transcripts, and run Whisper on the other clips."""

from pipeline.base.errors import plain_errors
from pipeline.features.transcripts import transcribe

from .common import TABLES, params


@plain_errors()
def main() -> None:
    transcribe(TABLES, params().transcribe)


if __name__ == "__main__":
    main()
