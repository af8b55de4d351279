"""Fetch the pretrained models that this corpus needs, and pin each to a commit."""

from pipeline.backbones.needs import pin_backbones
from pipeline.base.errors import plain_errors
from pipeline.base.machine import device_name, worker_limit

from .common import TABLES, params


@plain_errors()
def main() -> None:
    device_name(), worker_limit()  # a mistyped setting fails here, before any long work
    pin_backbones(TABLES, params())


if __name__ == "__main__":
    main()
