from pathlib import Path

import pytest

import cfnet
from cfnet.base.errors import UserError
from cfnet.base.languages import language_code
from cfnet.base.provenance import Backbone, read_backbone
from cfnet.base.tables import read_rows, read_transcripts
from cfnet.extractors.backbones.hub import files_of
from cfnet.extractors.backbones.pinning import pin
from cfnet.extractors.backbones.vocabulary import MULTILINGUAL, languages_read
from cfnet.extractors.hesitancy import Hedges
from cfnet.extractors.lexicon import BUILT_IN, LISTED, built_in_lists, read_word_lists
from cfnet.extractors.words import Words
from cfnet.model.fitting import train_model

from .corpora import params_with, read_csv, written_answers
from .extraction import extracted, features, quick
from .recordings import noise, write_audio

SAID = {
    "en": "I would like to stop, but it is hard.",
    "es": "Quiero dejarlo, pero la verdad es que me cuesta mucho.",
    "de": "Er kommt um acht, ähm, aber ich weiß es nicht.",
    "fr": "Euh, j'aimerais bien, mais c'est difficile.",
    "zh": "我想戒烟，但是太难了。",  # noqa: RUF001
}


@pytest.mark.parametrize("typed", ["de", "DE", "de-CH", "de_AT", "ger", "deu", "German", "german", "Deutsch"])
def test_a_language_has_one_spelling(typed):
    assert language_code(typed) == "de"


@pytest.mark.parametrize("typed", ["mixed", "English/Spanish", "English and French", "xx", "1", "und"])
def test_what_is_not_one_language_is_refused(typed):
    with pytest.raises(UserError, match=r"row 2: language is .* one language"):
        extracted([{"language": typed}], only=[])


def languages_of(rows, tiny, **changes):
    tables = extracted(rows, only=[Words], text__languages="any", **quick(tiny) | changes)
    return [each.language for each in read_transcripts(tables.transcripts)]


def test_each_speaker_has_their_language_and_a_grunt_decides_nothing(tiny):
    rows = [{"speaker": code, "transcript": text} for code, said in SAID.items() for text in (said, "Mm, no")]
    assert languages_of(rows, tiny) == [code for code in SAID for _ in range(2)]


def test_a_speaker_may_change_language_between_recordings_but_not_within_one(tiny):
    for name in "ab":
        write_audio(f"{name}.flac", noise(2, ord(name)))
    turns = [("a", 0, SAID["fr"]), ("a", 1, "OK, no."), ("b", 0, SAID["en"]), ("b", 1, "Non.")]
    rows = [{"path": f"{name}.flac", "start": start, "transcript": text} for name, start, text in turns]
    assert languages_of(rows, tiny) == ["fr", "fr", "en", "en"]


def test_a_lone_grunt_is_in_the_corpuss_language_and_what_is_given_wins(tiny):
    rows = [
        {"speaker": n, "transcript": text} for n, text in enumerate([SAID["es"], SAID["es"], "No, no, no."])
    ]
    assert languages_of(rows, tiny) == ["es"] * 3
    rows[0]["language"] = "Catalan"
    assert languages_of(rows, tiny, transcribe__language="Galician") == ["ca", "gl", "gl"]


def test_short_turns_of_real_english_are_english(real, tiny):
    lines = (real / "interviews/transcripts/zoom.vtt").read_text().splitlines()
    rows = [
        {"speaker": n, "transcript": line.partition(": ")[2]} for n, line in enumerate(lines) if ": " in line
    ]
    assert len(rows) > 200
    assert set(languages_of(rows, tiny)) == {"en"}


def test_markers_are_counted_in_the_clips_language():
    counts = {code: Hedges({}).markers(text, code) for code, text in SAID.items()}
    assert {code: (each["fillers"], each["contrast"]) for code, each in counts.items()} == {
        **{"en": (0, 1), "es": (0, 1), "de": (1, 1), "fr": (1, 1)},
        "zh": (None, None),
    }
    assert counts["zh"]["words"] == 9
    assert Hedges({}).counts(
        "Ummm, hmm. M is a letter, umbrella is not. I put it off", "en"
    ) == dict.fromkeys([*LISTED, "repetition"], 0) | {"fillers": 2, "negation": 1, "reluctance": 1}


def test_every_built_in_list_is_whole_and_says_who_wrote_it():
    assert {code: tuple(lists) for code, lists in built_in_lists().items()} == dict.fromkeys(
        ("de", "en", "es", "fr"), LISTED
    )
    assert all("Written by a language model" in file.read_text() for file in BUILT_IN.iterdir())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("de.txt", b"", "is no word list"),
        ("mine.yaml", b"", "named for no language"),
        ("de.yaml", b"filler: [tja]", "'filler' is no marker"),
        ("de.yaml", b"- tja", "names no markers"),
        ("de.yaml", b"fillers: [[tja]]", "not a list of words"),
        ("de.yaml", b"fillers: ['*']", "not a list of words"),
        ("de.yaml", "fillers: [äh]".encode("cp1252"), "in UTF-8"),
    ],
)
def test_a_faulty_word_list_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=f"{name}.*{cause}"):
        read_word_lists(tmp_path)


def test_a_studys_own_words_are_counted_and_travel_with_its_model(tiny, tmp_path):
    (lists := tmp_path / "plugins/word_lists").mkdir(parents=True)
    (lists / "English.yaml").write_text("\ufeffFillers: answer, null\r\n")
    (lists / "zh.yaml").write_text("contrast: [但是]")
    assert Hedges(read_word_lists(lists)).counts(SAID["zh"], "zh")["contrast"] == 1
    rows = read_csv(written_answers(tmp_path) / "clips.csv")
    tables, params = extracted(rows, **quick(tiny)), params_with(model__name="anchored", train__epochs=1)
    assert {row["fillers"] for row in read_rows(tables.markers)} == {1}
    train_model(tables, params.model, params.train).save(tmp_path / "model")
    before = cfnet.predict("clips.csv", "model").probability.tolist()
    (lists / "English.yaml").write_text("contrast: [yes, always]")
    assert cfnet.predict("clips.csv", "model").probability.tolist() == before


def test_what_a_real_encoder_reads_is_known_from_its_vocabulary():
    english, multilingual = (
        files_of(pin(Backbone("text", model, "main"))) for model in (params_with().text.model, MULTILINGUAL)
    )
    assert (languages_read(english), languages_read(multilingual)) == (["en"], None)


def test_unread_words_are_a_missing_modality_and_a_corpus_of_them_is_refused_at_once(tiny, tmp_path):
    english = quick(tiny) | {"text__model": params_with().text.model}
    rows = [
        {"speaker": n, "path": write_audio(f"{n}.flac", noise(1, n)), "transcript": SAID["en"]}
        for n in range(4)
    ]
    rows = [row | {"label": n % 2, "split": "train"} for n, row in enumerate(rows)]
    rows[3]["transcript"] = SAID["es"]
    tables = extracted(rows, **english)
    assert list(features(tables, "text")) == ["0.flac", "1.flac", "2.flac"]
    assert "words left out" in read_rows(tables.quality)[3]["problem"]
    params = params_with(model__name="anchored", train__epochs=1, train__stop_on="none")
    train_model(tables, params.model, params.train).save(tmp_path / "model")
    spanish, german = (
        cfnet.predict("3.flac", "model", transcript=SAID[code]).iloc[0] for code in ("es", "de")
    )
    assert (spanish.modalities, spanish.language, spanish.probability) == ("audio", "es", german.probability)
    rows[1]["transcript"] = rows[2]["transcript"] = SAID["de"]
    with pytest.raises(UserError, match=f"reads en, but 3 of 4 .*de: 2, es: 1.*{MULTILINGUAL}"):
        extracted(rows, only=[], **english)


def test_a_multilingual_encoder_reads_all_and_a_language_new_to_the_model_is_flagged(tmp_path):
    rows = read_csv(written_answers(tmp_path, "La respuesta") / "clips.csv")
    rows = [
        row
        | {"transcript": SAID["es"] if row["label"] == "1" else "Claro que sí, todos los días."}
        | {"start": number}
        for number, row in enumerate(rows)
    ]
    tables, params = extracted(rows, text__model=MULTILINGUAL), params_with(train__epochs=10, train__lr=0.003)
    assert read_backbone(tables.backbone("text")).languages is None
    train_model(tables, params.model, params.train).save(tmp_path / "model")
    said = [SAID["es"], "No.", SAID["de"]]
    Path("new.csv").write_text(
        "speaker,transcript\n" + "".join(f'{n},"{each}"\n' for n, each in enumerate(said))
    )
    table = cfnet.predict("new.csv", "model")
    assert table.language.tolist() == ["es", "es", "de"]
    assert table.modalities.tolist() == ["text"] * 3
    assert table.problem.fillna("").tolist() == [
        *("", ""),
        "other language: the words are in de, and the model learned from es",
    ]
