"""Embed each clip's sound."""

from pipeline.base.errors import plain_errors
from pipeline.features.audio import embed_audio

from .common import TABLES, params


@plain_errors()
def main() -> None:
    embed_audio(TABLES, params().audio)


if __name__ == "__main__":
    main()
