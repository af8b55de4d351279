"""Train the model, and save it with every setting that made its features."""

from pipeline.base.errors import plain_errors
from pipeline.model.fitting import train_model

from .common import MODEL, TABLES, params


@plain_errors()
def main() -> None:
    settings = params()
    train_model(TABLES, settings.model, settings.train).save(MODEL)


if __name__ == "__main__":
    main()
