"""Bringing a study's params.yaml to new defaults, keeping the user's values and comments."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import CommentMark
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.tokens import CommentToken

from ...base.errors import UserError
from ...base.params import read_yaml

Sections = dict[str, dict[str, Any]]


@dataclass
class ParamsUpgrade:
    content: bytes = b""
    changes: list[str] = field(default_factory=list)  # in words
    altered: set[str] = field(default_factory=set)  # the sections in which a value that was there changes


class _Representer(RoundTripRepresenter):
    """Writes `null`, where the usual one writes nothing."""


_Representer.add_representer(
    type(None), lambda self, _: self.represent_scalar("tag:yaml.org,2002:null", "null")
)


def upgrade_params(path: Path, old: Sections, new: Sections) -> ParamsUpgrade:
    """Add new keys and drop those that are gone. A value that is still the old default takes the new one."""
    values = read_yaml(path)
    if not isinstance(values, dict):
        raise UserError(f"{path} holds no params. Restore it with `git restore {path.name}`.")
    yaml = YAML()
    yaml.Representer, yaml.preserve_quotes, yaml.width = _Representer, True, 4096
    document, upgrade = yaml.load(path), ParamsUpgrade()
    for section in new | old:
        if not isinstance(document.get(section), dict):
            document[section] = CommentedMap()
        own, before, after = values.get(section) or {}, old.get(section, {}), new.get(section, {})
        for key in after | before:
            name = f"{section}.{key}"
            if key in after and key not in own:
                _append(document[section], key, after[key])
                upgrade.changes.append(f"{name} is new: {json.dumps(after[key])}")
            elif key in own and key not in after:
                _remove(document[section], key)
                upgrade.changes.append(f"{name} is gone; it was {json.dumps(own[key])}")
            elif key in own and key in before and own[key] == before[key] != after[key]:
                document[section][key] = after[key]
                upgrade.changes.append(
                    f"{name} takes the new default: {json.dumps(own[key])} becomes {json.dumps(after[key])}"
                )
                upgrade.altered.add(section)
        if not document[section]:
            del document[section]
    written = io.BytesIO()
    yaml.dump(document, written)
    upgrade.content = written.getvalue() if upgrade.changes else path.read_bytes()
    return upgrade


def _append(section: CommentedMap, key: str, value: Any) -> None:
    """Add a last key, above the blank lines and comments that lead to the next section."""
    below = _take_lines_below(section, list(section)[-1]) if section else ""
    section[key] = value
    _add_lines_below(section, key, below)


def _remove(section: CommentedMap, key: str) -> None:
    below, place = _take_lines_below(section, key), list(section).index(key)
    del section[key]
    if place:
        _add_lines_below(section, list(section)[place - 1], below)


def _comment_after(section: CommentedMap, key: str) -> Any:
    """Find ruamel's one token for the rest of a key's line and all lines down to the next key."""
    return section.ca.items.get(key, [None] * 4)[2]


def _take_lines_below(section: CommentedMap, key: str) -> str:
    token = _comment_after(section, key)
    if token is None:
        return ""
    own_line, _, below = token.value.partition("\n")
    token.value = f"{own_line}\n"
    if not own_line:
        del section.ca.items[key]
    return str(below)


def _add_lines_below(section: CommentedMap, key: str, lines: str) -> None:
    if token := _comment_after(section, key):
        token.value += lines
    elif lines:
        section.ca.items[key] = [None, None, CommentToken(f"\n{lines}", CommentMark(0)), None]
