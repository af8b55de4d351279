"""Count hedging words, and measure pauses, speech rate and audio level."""

from pipeline.base.errors import plain_errors
from pipeline.features.markers import measure_markers

from .common import TABLES


@plain_errors()
def main() -> None:
    measure_markers(TABLES)


if __name__ == "__main__":
    main()
