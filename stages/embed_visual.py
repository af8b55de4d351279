"""Embed each face crop."""

from pipeline.base.errors import plain_errors
from pipeline.features.visual import embed_visual

from .common import TABLES


@plain_errors()
def main() -> None:
    embed_visual(TABLES)


if __name__ == "__main__":
    main()
