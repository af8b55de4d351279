"""Embed each transcript."""

from pipeline.base.errors import plain_errors
from pipeline.features.text import embed_text

from .common import TABLES


@plain_errors()
def main() -> None:
    embed_text(TABLES)


if __name__ == "__main__":
    main()
