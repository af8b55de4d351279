"""What sampled frames show, as the rows in which shards keep it."""

import numpy as np
import pyarrow as pa

from ..base.tables import COUNT, FLAG, NUMBER, Row
lazy from ..media.faces.cuts import CELLS
lazy from ..media.faces.finding import Face, Shot

BOX = pa.list_(NUMBER)
FLOATS = pa.list_(pa.float32())
SHOT = {
    "time": NUMBER,
    "size": pa.list_(COUNT),
    "jolts": pa.binary(),
    "faces": pa.list_(pa.struct({"box": BOX, "look": pa.binary(), "palette": FLOATS, "sure": FLAG})),
}


def row_of(shot: Shot) -> Row:
    faces = [
        {"box": face.box, "look": face.look.tobytes(), "palette": face.palette.ravel(), "sure": face.sure}
        for face in shot.faces
    ]
    return {"time": shot.time, "size": shot.size, "jolts": shot.jolts.tobytes(), "faces": faces}


def shot_of(row: Row) -> Shot:
    faces = []
    for each in row["faces"]:
        look, palette = np.frombuffer(each["look"], np.float16), np.array(each["palette"], np.float32)
        faces.append(Face(np.array(each["box"]), look, palette, each["sure"]))
    return Shot(row["time"], row["size"], faces, np.frombuffer(row["jolts"], np.uint8).reshape(CELLS, CELLS))
