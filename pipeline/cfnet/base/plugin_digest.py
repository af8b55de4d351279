"""A digest of the code that decides what a plug-in does, read without running it.

It covers the class, what the class uses in its file, and the modules of its own package that these
import. Comments, docstrings, layout and the file's other classes are left out, so that adding a
second plug-in to a file spoils neither the first one's models nor its cached features.
"""

import ast
import importlib.util
from pathlib import Path
from typing import Any

from .errors import UserError
from .files import digest_of


def module_file(root: Path, module: str) -> Path | None:
    path = root.joinpath(*module.split("."))
    return next((file for file in (path / "__init__.py", path.with_suffix(".py")) if file.is_file()), None)


def class_digest(root: Path, module: str, name: str) -> str | None:
    """Digest a class of a module below `root`. Give None if the module does not define it."""
    statements = _parse(root, module)
    if not any(name in _names_bound(node) for statement in statements for node in ast.walk(statement)):
        return None
    code = {module: _needed_for(name, statements)}
    waiting = [module]
    while waiting:
        importer = waiting.pop()
        for imported in _own_imports(root, importer, code[importer]):
            if imported not in code:
                code[imported] = _parse(root, imported)
                waiting.append(imported)
    return digest_of({each: _shape(body) for each, body in code.items()})


def _parse(root: Path, module: str) -> list[ast.stmt]:
    file = module_file(root, module)
    try:
        return ast.parse(file.read_bytes()).body if file else []
    except SyntaxError as error:
        raise UserError(f"{file} line {error.lineno} is not valid Python: {error.msg}. Mend it.") from None


def _needed_for(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """Drop the imports, classes and functions that neither `name` nor any other statement leads to."""
    statements = [single for statement in statements for single in _one_import_each(statement)]
    kept = {statement for statement in statements if not _only_defines(statement)}
    while True:
        used = {name} | {node.id for each in kept for node in ast.walk(each) if isinstance(node, ast.Name)}
        more = {statement for statement in statements if _names_bound(statement) & used} - kept
        if not more:
            return [statement for statement in statements if statement in kept]
        kept |= more


def _one_import_each(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    return [statement]


def _only_defines(statement: ast.stmt) -> bool:
    """Tell whether a statement does nothing until its name is used. A decorator may do anything."""
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return not statement.decorator_list
    return isinstance(statement, ast.Import | ast.ImportFrom) and "*" not in _names_bound(statement)


def _names_bound(node: ast.AST) -> set[str]:
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    return {node.id} if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else set()


def _own_imports(root: Path, importer: str, statements: list[ast.stmt]) -> list[str]:
    """List the modules of the importer's own top package that these statements import."""
    is_package = root.joinpath(*importer.split("."), "__init__.py").is_file()
    package = importer if is_package else importer.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.Module(statements, [])):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package.split(".")):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    top = importer.partition(".")[0]
    return [name for name in names if name.partition(".")[0] == top and module_file(root, name)]


def _shape(node: Any) -> Any:
    """Turn a syntax tree into plain lists. Newer Pythons add empty fields, so those are left out."""
    if isinstance(node, list):
        return [_shape(each) for each in node if not _is_docstring(each)]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = {name: _shape(value) for name, value in ast.iter_fields(node) if value not in (None, [])}
    return [type(node).__name__, fields]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
