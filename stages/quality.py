"""Report what was found in each clip, and stop if too many failed."""

from pipeline.base.errors import plain_errors, say
from pipeline.corpus.checks import check_failures
from pipeline.corpus.sheets import write_csv
from pipeline.features.quality import QUALITY, assess_quality, summary

from .common import REPORTS, TABLES, params


@plain_errors()
def main() -> None:
    rows = assess_quality(TABLES)
    write_csv(REPORTS / "quality.csv", QUALITY.names, rows)
    say(summary(rows))
    failures = {row["clip_id"]: row["problem"] for row in rows if row["left_out"]}
    check_failures(failures, len(rows), params().data.max_failed)


if __name__ == "__main__":
    main()
