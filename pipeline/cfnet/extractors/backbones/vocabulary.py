"""What a model's tokenizer shows: whether it is a real one, and which languages the model reads."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

lazy from tokenizers import Tokenizer
lazy from transformers import AutoTokenizer

from ...base.errors import UserError
from ...base.provenance import Backbone
from ..languages import common_words

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LEAST_TOKENS = 10


def has_vocabulary(folder: Path) -> bool:
    """Tell a real tokenizer from the empty one that transformers makes up, which reads all texts alike."""
    tokenizer = _tokenizer(folder)
    return tokenizer.get_vocab_size() - len(tokenizer.get_added_tokens_decoder()) >= LEAST_TOKENS


def languages_read(folder: Path) -> list[str] | None:
    """List the languages whose everyday words the vocabulary holds whole. None stands for any."""
    tokenizer = _tokenizer(folder)
    unknown = {number for number, token in tokenizer.get_added_tokens_decoder().items() if token.special}
    unknown.add(tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", None) or ""))
    whole, spelt = [], []
    for language, words in common_words().items():
        counts = []  # of tokens, for the words that have no unknown letter
        for word in words:
            encoded = tokenizer.encode(f" {word}", add_special_tokens=False)
            if encoded.ids and unknown.isdisjoint(encoded.ids):
                counts.append(sum(token != "\u2581" for token in encoded.tokens))  # that one is a bare space
        if counts.count(1) >= len(words) / 2:
            whole.append(language)
        if len(counts) >= len(words) / 2:
            spelt.append(language)
    read = whole or spelt  # some vocabularies hold letters, and no words
    return read if 0 < len(read) < len(common_words()) * 2 / 3 else None


def reads(backbone: Backbone, language: str | None) -> bool:
    return backbone.languages is None or language in backbone.languages


def require_readable(backbone: Backbone, languages: Collection[str | None], clips: int) -> None:
    """Refuse a corpus of `clips` with words, if these languages of some of them are too many to leave out."""
    unread = Counter(language for language in languages if not reads(backbone, language))
    if unread.total() > clips / 2:
        found = ", ".join(f"{language}: {count}" for language, count in unread.most_common())
        raise UserError(
            f"text.model: {backbone.model} reads {', '.join(backbone.languages or ())}, but {unread.total()} "
            f"of {clips} clips are in other languages ({found}). Set text.model to a multilingual encoder, "
            f"such as {MULTILINGUAL}. If this is mistaken, give the clips a language column, or list "
            "what the encoder reads in text.languages."
        )


def _tokenizer(folder: Path) -> Any:
    try:
        if (folder / "tokenizer.json").is_file():  # which spares every run the import of transformers
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        else:
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    except Exception as error:  # both raise plain ones
        raise UserError(
            f"{folder} has no tokenizer that loads ({error}). Save one beside the model."
        ) from None
    tokenizer.no_padding()
    return tokenizer
