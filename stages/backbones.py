"""Fetch the pretrained models that this corpus needs, and pin each to a commit."""

from pipeline.backbones.needs import pin_backbones
from pipeline.base.errors import plain_errors
from pipeline.base.machine import check_environment

from .common import TABLES, params


@plain_errors()
def main() -> None:
    check_environment()
    pin_backbones(TABLES, params())


if __name__ == "__main__":
    main()
