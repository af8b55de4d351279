"""Follow one face through each video, and cut its crops into the cache."""

from pipeline.base.errors import plain_errors
from pipeline.base.tables import read_rows
from pipeline.features.faces import find_faces, require_a_face

from .common import TABLES, params


@plain_errors()
def main() -> None:
    find_faces(TABLES, params().faces)
    require_a_face(read_rows(TABLES.faces))


if __name__ == "__main__":
    main()
