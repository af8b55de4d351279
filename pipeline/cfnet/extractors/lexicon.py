"""The lists of hedging words: the library's, one file for each language, and those that a study adds."""

from functools import cache
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from ..base.errors import UserError
from ..base.languages import language_code
from ..base.plugins import PLUGINS
from ..base.provenance import WordLists
from ..base.words import has_letters

BUILT_IN = Path(__file__).with_name("word_lists")
ADDED = Path(PLUGINS, "word_lists")
LISTED = (
    *("contrast", "uncertainty", "fillers", "softeners", "obligation"),
    *("wishing", "negation", "reluctance", "conviction"),
)


@cache
def built_in_lists() -> WordLists:
    return read_word_lists(BUILT_IN)


def read_word_lists(folder: Path) -> WordLists:
    lists: WordLists = {}
    for file in sorted(folder.glob("[!.]*")):
        if file.suffix not in (".yaml", ".yml"):
            raise UserError(f"{file} is no word list. Name it for its language, such as de.yaml, or move it.")
        try:
            language = language_code(file.stem)
        except ValueError:
            raise UserError(f"{file} is named for no language. Give it a name such as de.yaml.") from None
        for marker, words in _read(file).items():
            lists.setdefault(language, {}).setdefault(marker, []).extend(words)
    return lists


def _read(file: Path) -> dict[str, list[str]]:
    example = "Write lines such as `fillers: [tja, na ja]`, with quotes around a word that starts with *"
    try:
        content = YAML(typ="base").load(file) or {}  # in which `no` and `null` are words
    except YAMLError as error:
        raise UserError(f"{file} is not valid YAML in UTF-8. {example}.\n{error}") from None
    if not isinstance(content, dict):
        raise UserError(f"{file} names no markers. {example}.")
    lists = {}
    for typed, words in content.items():
        marker = str(typed).lower()
        if marker not in LISTED:
            raise UserError(f"{file}: {typed!r} is no marker. Use {', '.join(LISTED)}.")
        lists[marker] = (
            [word for word in words.split(",") if word.strip()] if isinstance(words, str) else words
        )
        is_list = isinstance(lists[marker], list)
        if not is_list or not all(isinstance(word, str) and has_letters(word) for word in lists[marker]):
            raise UserError(f"{file}: {typed} is not a list of words. {example}.")
    return lists
