"""Predict every clip, score those that were not fitted, and write the reports."""

from cfnet.app.stage import run_stage
from cfnet.base.errors import say
from cfnet.base.files import write_json
from cfnet.base.params import Params
from cfnet.base.paths import METRICS, MODEL, PREDICTIONS, REPORTS, SUMMARY
from cfnet.base.tables import Tables
from cfnet.evaluation.curves import write_plots
from cfnet.evaluation.report import write_model_card, write_report
from cfnet.evaluation.results import evaluate
from cfnet.inference.participants import write_participants
from cfnet.inference.predictions import write_predictions
from cfnet.model.saved import CARD, SavedModel


def main(params: Params, tables: Tables) -> None:
    results = evaluate(SavedModel.load(MODEL), tables, params.evaluate)
    write_json(METRICS, results.metrics)
    write_json(SUMMARY, results.few_metrics())
    write_predictions(PREDICTIONS, results.rows)
    write_participants(REPORTS, results.sessions, results.scored)
    write_plots(REPORTS / "plots", results)
    write_report(REPORTS / "report.html", results)
    write_model_card(MODEL / CARD, results)
    say(results.summary())


if __name__ == "__main__":
    run_stage(main)
