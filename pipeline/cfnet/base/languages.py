"""The one spelling of a language: its two-letter code, or its three-letter one if it has no other."""

import re
from typing import Annotated

from pydantic import AfterValidator
from pydantic_core import PydanticCustomError
lazy import langcodes

ENGLISH = "en"
SAME_AS = {"nb": "no", "fil": "tl"}
ADVICE = "write one language, as a code or a name, such as en, fr-CA or Spanish"


def language_code(typed: str) -> str:
    """Read a code or a name, such as eng, en_US, English or Deutsch."""
    if typed == ENGLISH:  # which the default params name, so no stage need load the tables of all others
        return typed
    if re.search(r"[/+&,;]|\s(and|or)\s", re.sub(r"\(.*\)", "", typed)):
        raise ValueError(ADVICE)
    try:
        found = langcodes.get(typed) if langcodes.tag_is_valid(typed) else langcodes.find(typed)
    except LookupError:
        raise ValueError(ADVICE) from None
    code = found.prefer_macrolanguage().language
    if not code:
        raise ValueError(ADVICE)
    return SAME_AS.get(code, code)


def _checked(typed: str) -> str:
    try:
        return language_code(typed)
    except ValueError:
        raise PydanticCustomError("language", ADVICE) from None


Language = Annotated[str, AfterValidator(_checked)]
