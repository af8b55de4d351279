"""Follow one face through each video, and cut its crops into the cache."""

from cfnet.app.stage import run_stage
from cfnet.base.params import Params
from cfnet.base.tables import Tables, read_rows
from cfnet.extractors.faces import Faces, require_a_face
from cfnet.runtime.runner import extract


def main(params: Params, tables: Tables) -> None:
    extract(Faces, params, tables)
    require_a_face(read_rows(tables.faces))


if __name__ == "__main__":
    run_stage(main)
