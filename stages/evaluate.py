"""Predict every clip, score those that were not fitted, and write the reports."""

from pipeline.base.errors import plain_errors, say
from pipeline.base.files import write_json
from pipeline.evaluation.curves import write_plots
from pipeline.evaluation.predictions import write_predictions
from pipeline.evaluation.report import write_model_card, write_report
from pipeline.evaluation.results import evaluate
from pipeline.model.saved import CARD, SavedModel

from .common import MODEL, REPORTS, TABLES, params


@plain_errors()
def main() -> None:
    results = evaluate(SavedModel.load(MODEL), TABLES, params().evaluate)
    write_json(REPORTS / "metrics.json", results.metrics)
    write_predictions(REPORTS, results.rows)
    write_plots(REPORTS / "plots", results)
    write_report(REPORTS / "report.html", results)
    write_model_card(MODEL / CARD, results)
    say(results.summary())


if __name__ == "__main__":
    main()
