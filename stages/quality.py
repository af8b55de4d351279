"""Report what was found in each clip, and stop if too many failed."""

from cfnet.app.stage import run_stage
from cfnet.base.errors import say
from cfnet.base.params import Params
from cfnet.base.paths import REPORTS
from cfnet.base.tables import Tables
from cfnet.corpus.checks import check_failures
from cfnet.extractors.quality import QUALITY, assess_quality, summary
from cfnet.formats.csv_export import write_csv


def main(params: Params, tables: Tables) -> None:
    rows = assess_quality(tables)
    write_csv(REPORTS / "quality.csv", QUALITY.names, rows)
    say(summary(rows))
    failures = {row["clip_id"]: row["problem"] for row in rows if row["left_out"]}
    check_failures(failures, len(rows), params.data.max_failed)


if __name__ == "__main__":
    run_stage(main)
