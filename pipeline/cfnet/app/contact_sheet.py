"""Contact sheets: whose face was used in each video. They are personal data, as the crops are."""

from pathlib import Path

import cv2
import numpy as np

from ..base.errors import UserError
from ..base.files import delete, digest_of, private_folder, write_bytes, write_text
from ..base.machine import cache_folder
from ..base.paths import DATA
from ..base.tables import Media, Row, Tables, open_table, read_media, rows_by_clip
from ..evaluation.report import render
from ..media.decode import Decoder
from ..runtime.cache import sheets_folder
from ..runtime.progress import progress

TEMPLATES = Path(__file__).with_name("templates")
CROPS, HEIGHT = 8, 112
USED, LEFT_OUT = (0, 200, 0), (230, 30, 30)


def contact_sheet(clip: Media, crops: Path) -> bytes:
    """Draw a JPEG: a frame with the face in green, one with any other in red, and crops over the clip."""
    with open_table(crops) as table:
        frames = table.read(["time", "box", "others"]).to_pylist()
        found = [place for place, frame in enumerate(frames) if frame["box"]]
        shown = [found[round(at)] for at in np.linspace(0, len(found) - 1, min(CROPS, len(found)))]
        images, start = [], 0
        for batch in table.iter_batches(columns=["image"], batch_size=64):
            images += [batch[0][place - start].as_py() for place in shown if 0 <= place - start < len(batch)]
            start += len(batch)
    with_others = [frame for frame in frames if frame.get("others")]
    whole = [frames[found[len(found) // 2]], *with_others[len(with_others) // 2 :][:1]]
    pictures = [_marked(clip, frame) for frame in whole]
    pictures += [
        np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR_RGB)) for png in images
    ]
    strip = np.hstack([_thumbnail(picture) for picture in pictures])
    return cv2.imencode(".jpg", cv2.cvtColor(strip, cv2.COLOR_RGB2BGR))[1].tobytes()


def write_contact_page(study: Path) -> Path:
    """Write a page of a study's contact sheets into the cache, with the doubtful clips first."""
    tables, folder = Tables(study / DATA), sheets_folder() / digest_of(str(study))
    faces = rows_by_clip(tables.faces)
    clips = [clip for clip in read_media(tables.media) if clip.clip_id in faces]
    if not clips:
        raise UserError(f"{tables.faces} holds no video. Set data.use_video to true, and run `dvc repro`.")
    delete(folder)
    private_folder(folder)
    rows = []
    for number, clip in enumerate(progress(clips, len(clips), "contact sheets")):
        row: Row = faces[clip.clip_id] | {"sheet": None}
        if row["found"]:
            crops = cache_folder() / row["crops"]
            if not crops.is_file():
                raise UserError(f"The cache lacks the crops of {clip.clip_id}. Run `dvc repro -fs faces`.")
            row["sheet"] = f"{number}.jpg"
            write_bytes(folder / row["sheet"], contact_sheet(clip, crops))
        rows.append(row)
    rows.sort(key=lambda row: (not row["several"], row["found"] / max(1, row["frames"])))
    write_text(folder / "faces.html", render(TEMPLATES, "faces.html", rows=rows))
    return folder / "faces.html"


def _marked(clip: Media, frame: Row) -> np.ndarray:
    _, image = next(Decoder(clip.file).frames(frame["time"], clip.end, clip.duration))
    image = image.copy()
    for box, colour in [(frame["box"], USED), *((other, LEFT_OUT) for other in frame.get("others") or ())]:
        if box:
            left, top, right, bottom = map(round, box)
            cv2.rectangle(image, (left, top), (right, bottom), colour, len(image) // 60 + 1)
    return image


def _thumbnail(image: np.ndarray) -> np.ndarray:
    width = max(1, round(image.shape[1] * HEIGHT / image.shape[0]))
    small = cv2.resize(image, (width, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.pad(small, ((0, 0), (0, 4), (0, 0)), constant_values=255)
