"""Train the model, and save it with every setting that made its features."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.paths import MODEL
from cfnet.base.tables import Tables
from cfnet.model.fitting import train_model


def main(params: Params, tables: Tables) -> None:
    train_model(tables, params.model, params.train).save(MODEL)


if __name__ == "__main__":
    run_stage(main)
