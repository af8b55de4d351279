"""Texts as words, in any script, and words with their times."""

import unicodedata
from collections.abc import Iterable
from typing import TypedDict

import regex

# Where no spaces are written, each character counts as a word, as it does in a word processor.
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = regex.compile(rf"[^\w\s]*{UNSPACED}[\p{{M}}\p{{P}}]*|(?:(?!{UNSPACED})\S)+")
_NEEDLESS_SPACE = regex.compile(rf"(?<={UNSPACED}[\p{{M}}\p{{P}}]*) (?=\p{{P}}*{UNSPACED})")
SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…]\W*$")
PHRASE_GAP_SECONDS = 0.5
PHRASE_WORDS = 25


class Chunk(TypedDict):
    """A word, or a run of words."""

    start: float
    end: float
    text: str


def split_words(text: str) -> list[str]:
    """Split a text, losing only its spaces. A mark that stands alone joins the word beside it."""
    words: list[str] = []
    for piece in _WORD.findall(text):
        if words and not (has_letters(piece) and has_letters(words[-1])):
            words[-1] += f" {piece}"
        else:
            words.append(piece)
    return words


def join_words(words: Iterable[str]) -> str:
    return str(_NEEDLESS_SPACE.sub("", " ".join(words)))


def has_letters(text: str) -> bool:
    return any(map(str.isalnum, text))


def bare(word: str) -> str:
    """Reduce a word to what is heard of it: no case, accents or marks."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word.casefold())))


def spread(words: list[str], start: float, end: float) -> list[Chunk]:
    """Time words evenly over a span."""
    each = (end - start) / max(1, len(words))
    return [
        Chunk(start=start + n * each, end=start + (n + 1) * each, text=word) for n, word in enumerate(words)
    ]


def words_of(chunks: list[Chunk]) -> list[Chunk]:
    """Time words that have only their phrases' times."""
    return [word for each in chunks for word in spread(split_words(each["text"]), each["start"], each["end"])]


def phrases(words: list[Chunk]) -> list[Chunk]:
    """Gather words into runs that end with a sentence or at a pause."""
    runs: list[list[Chunk]] = []
    for word in words:
        if runs and len(runs[-1]) < PHRASE_WORDS and not _parted(runs[-1][-1], word):
            runs[-1].append(word)
        else:
            runs.append([word])
    return [
        Chunk(start=run[0]["start"], end=run[-1]["end"], text=join_words(word["text"] for word in run))
        for run in runs
    ]


def _parted(word: Chunk, following: Chunk) -> bool:
    return bool(SENTENCE_END.search(word["text"])) or following["start"] - word["end"] >= PHRASE_GAP_SECONDS
