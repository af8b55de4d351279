"""Making the page, and using it as a person does."""

from pathlib import Path

from cfnet.app.coding import prepare_coding
from cfnet.corpus.sampling import Sampling

from .interviews import dialogue, write_interviews, write_vtt
from .recordings import noise, write_audio

HOSTILE = '=1+1 </script><script>window.ran = 1</script> & "é" <b>'
ANSWERS = ["Yes, always.", "Um, maybe not.", "Of course I do.", "Well, I guess, but no."]
PHONE = {"width": 390, "height": 760}


def interviews(folder, speakers=("p0", "p1"), **columns):
    """A table of interviews of 40 s, each with four answers."""
    rows = []
    for number, speaker in enumerate(speakers):
        write_vtt(folder / f"talk{number}.vtt", dialogue(ANSWERS))
        write_audio(folder / f"talk{number}.flac", noise(40, number))
        files = {"path": f"talk{number}.flac", "turns": f"talk{number}.vtt"}
        rows.append({"speaker": speaker, **files, "participant": "Sam", **columns})
    return write_interviews(folder, rows)


def coding_page(table, out="coding", with_pauses=False, **sampling):
    return prepare_coding(Path(table), Path(out), Sampling(**sampling), with_pauses).resolve().as_uri()


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def sign_in(page, url, coder):
    """Open the coding page, whose focus is then on the coder's name."""
    page.goto("about:blank")
    page.goto(url)
    page.keyboard.type(coder)
    press(page, "Tab Enter")


def saved(page, folder):
    with page.expect_download() as download:
        press(page, "s")
    download.value.save_as(path := Path(folder, download.value.suggested_filename))
    return path


def play_to_the_end(page, rate=16):
    page.wait_for_function("player.readyState > 0")
    page.evaluate(f"player.muted = true; player.playbackRate = {rate}")
    page.click("#play")
    page.wait_for_function("player.paused && player.currentTime > 0")
    return page.evaluate("player.currentTime")


def is_on_screen(page, selector):
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    return (
        min(box["x"], box["y"]) >= 0
        and box["x"] + box["width"] <= size["width"]
        and box["y"] + box["height"] <= size["height"]
    )
