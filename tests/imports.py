"""The project's own imports, read from its source."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "pipeline/cfnet"
FIXTURES = ROOT / "tests/fixtures"


def imports_of(file):
    """The modules of this project that a file imports, also inside functions."""
    found = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else PACKAGE.parent
            module = base.joinpath(*(node.module or "").split("."))
            candidates = [module, *(module / alias.name for alias in node.names)]
            found |= {each.with_suffix(".py") for each in candidates if each.with_suffix(".py").is_file()}
    return found


def all_imports_of(file):
    found, queue = set(), [file]
    while queue:
        if (each := queue.pop()) not in found:
            found.add(each)
            queue += imports_of(each)
    return found
