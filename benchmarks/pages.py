"""The coding and review pages, with fifty interviews of an hour: making them, opening them, and clicks."""

import shutil
import time
from contextlib import chdir
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Page, sync_playwright

from cfnet.app.export import export
from cfnet.app.export_folder import ExportFolder
from cfnet.app.inputs import manifest_of
from cfnet.base.params import Params
from cfnet.base.tables import Media, Row
from cfnet.extractors.hesitancy import Hedges
from cfnet.inference.recordings import Prediction
from cfnet.inference.timelines import episodes, stretch
from tests.interviews import write_interviews, write_vtt
from tests.recordings import sound_of, write_video

from .inputs import copy_apart, join_videos, make_speech, make_transcripts
from .measure import header, measure, row, workspace

PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


ACTIONS = {
    "Sort all turns": "document.querySelector('#rows th:last-child button').click()",
    "Search all turns": "search.value = 'pain'; search.oninput()",
    "Open an interview": "search.value = ''; document.querySelectorAll('#participants a')[20].click()",
    "Click a line": "document.querySelectorAll('#words p')[500].click()",
    "Zoom in": "timeline.zoom(64)",
    "Sign in": "coder.value = 'ann'; coder.form.requestSubmit()",
    "Code a turn": "yes.click()",
}


def fifty_hours(folder: Path, params: Params, speech: Path, text: Path, count: int = 50) -> None:
    study = workspace(folder, params)
    rows = _interviews(study / "corpus", speech, text, count)
    header("`cfnet code`", "Cost")
    for name, some, options in (("1", 1, ()), ("1, `--pauses`", 1, ("--pauses",)), (str(count), count, ())):
        write_interviews(study / "corpus", rows[:some])
        row(f"Interviews: {name}", measure(study, "cfnet", "code", "corpus", "--out", "coding", *options))
    with chdir(study):
        _review(params)
    pages = [study / "coding/coding.html", study / "review/review.html"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        timings = [_timed(browser.new_page(), page) for page in pages]
    header("Milliseconds", *(f"`{page.name}`, {page.stat().st_size / 1e6:.0f} MB" for page in pages))
    for name in timings[0]:
        row(name, *(f"{each[name]:.0f}" for each in timings))


def _interviews(corpus: Path, speech: Path, text: Path, count: int) -> list[Row]:
    """Write recordings with Zoom's sound and a blank picture, and transcripts of 900 cues."""
    sound, blank = sound_of(make_speech(corpus / "part.flac", speech, 60)), np.zeros((36, 64, 3), np.uint8)
    hour = join_videos(
        corpus / "hour.mp4", [write_video(corpus / "part.mp4", [blank] * 1500, 25, sound)] * 60, 60
    )
    rng, rows = np.random.default_rng(0), []
    texts = [" ".join(each.split()[:10]) for each in make_transcripts(text, 5000)]
    for number in range(count):
        names = rng.choice(["Kim", "Sam"], 900, p=[0.3, 0.7])
        write_vtt(
            corpus / f"p{number}.vtt",
            [(4 * n, 4 * n + 3.5, name, rng.choice(texts)) for n, name in enumerate(names)],
        )
        copy_apart(hour, corpus / f"p{number}.mp4", number)
        rows.append(
            {
                "speaker": f"p{number}",
                "path": f"p{number}.mp4",
                "turns": f"p{number}.vtt",
                "participant": "Sam",
            }
        )
    return rows


def _review(params: Params) -> None:
    """Export random answers, since a model would take a day to give fifty hours' worth on two cores."""
    manifest, rng = manifest_of([Path("corpus")], params), np.random.default_rng(0)
    predictions = [
        Prediction(_answer(media, clip.speaker, rng), media, words, None, {})
        for clip, media, words in zip(manifest.clips, manifest.media, manifest.transcripts(), strict=True)
    ]
    export(predictions, manifest.sessions, ExportFolder(Path("review"), manifest.clips), Hedges({}), "")


def _answer(media: Media, speaker: str, rng: np.random.Generator) -> Row:
    timeline = [
        stretch(each, min(each + 1, media.end), rng.random()) for each in np.arange(media.start, media.end)
    ]
    steps = [{"time": each, "weight": rng.random()} for each in np.arange(media.start, media.end, 1 / 6)]
    answer: dict[str, Any] = dict.fromkeys(("label", "problem", "role", "synthetic_model"))
    answer |= {"clip_id": media.clip_id, "speaker": speaker, "start": media.start, "end": media.end}
    answer |= {"probability": (probability := rng.random()), "prediction": int(probability >= 0.5)}
    answer |= {"threshold": 0.5, "timeline_threshold": 0.9, "pieces": [], "fusion_weights": {}}
    answer |= {"timeline": timeline, "segments": episodes(timeline, 0.9)}
    return answer | {"face_attention": steps, "voice_attention": steps}


def _timed(page: Page, file: Path) -> dict[str, float]:
    """Time the opening, and then each action until the next frame is painted."""
    started = time.perf_counter()
    page.goto(file.as_uri())
    page.evaluate(PAINTED)
    found = {"Open the page": 1000 * (time.perf_counter() - started)}
    for name, action in ACTIONS.items():
        page.wait_for_timeout(500)
        script = f"const at = performance.now(); {action}; await {PAINTED}; return performance.now() - at"
        found[name] = page.evaluate(f"async () => {{ {script} }}")
    return found
