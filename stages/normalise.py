"""Sum each speaker's clip means, which are subtracted when features are loaded."""

from pipeline.base.errors import plain_errors
from pipeline.features.speakers import sum_speakers

from .common import TABLES, params


@plain_errors()
def main() -> None:
    sum_speakers(TABLES, params().normalise)


if __name__ == "__main__":
    main()
