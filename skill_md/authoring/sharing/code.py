"""Follows a tool's imports through the project, as catalog/modules.py would resolve them. It runs nothing."""

import ast
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skill_md.authoring.sharing.words import SharingError
from skill_md.catalog.declared import MAX_SOURCE_BYTES

Folders = tuple[Path, ...]


@dataclass
class ToolCode:
    """The files, packages and settings that some tools need, collected as each tool is added."""

    shared: Folders
    """The tool folders."""
    files: dict[Path, None] = field(default_factory=dict)
    """The modules, and the files beside them that they name."""
    tool_modules: set[str] = field(default_factory=set)
    """The modules that the tools are functions of."""
    packages: set[str] = field(default_factory=set)
    folder_names: set[str] = field(default_factory=set)
    """The tool folders that are named, as in `from tools import db`."""
    settings: dict[str, set[str]] = field(default_factory=dict)
    """For each tool module that reads ctx.config, the keys that it spells out."""
    absent: set[str] = field(default_factory=set)
    """The tool modules that are not there."""
    _trees: dict[Path, ast.Module] = field(default_factory=dict)

    def add_tool(self, name: str, beside: Path) -> None:
        """Add a tool of the skill that lies in the folder `beside`."""
        parts, place = name.split(".")[:-1], self.shared
        if beside.joinpath(*parts).with_suffix(".py").is_file():
            place = (beside,)
        elif len(parts) > 1 and not has_module(place, parts) and self._names_a_folder(parts[0]):
            parts = parts[1:]
        module = ".".join(parts)
        self.tool_modules.add(module)
        if not has_module(place, parts):
            self.absent.add(module)
        for file in _module_files(place, parts):
            self.add_module(file, place)
            if (keys := _settings_in(self._trees[file])) is not None:
                self.settings.setdefault(module, set()).update(keys)

    def add_module(self, first: Path, place: Folders) -> None:
        """Add a module that was found in the folders `place`, and all that it imports from the project."""
        waiting = [(first, place)]
        for file, roots in waiting:
            if file not in self._trees:
                tree = self._trees[file] = _parse(file)
                self.files |= dict.fromkeys([file, *_named_files(tree, file)])
                for home, parts in self._imports(tree, file, roots):
                    waiting += [(each, home) for each in _module_files(home, parts)]

    def _imports(self, tree: ast.Module, file: Path, roots: Folders) -> Iterator[tuple[Folders, list[str]]]:
        """Each import that the project has to supply: the folders to look in, and its dotted name in parts."""
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                for alias in node.names:
                    yield from self._absolute(alias.name.split("."), file, roots)
            elif isinstance(node, ast.ImportFrom):
                module = node.module.split(".") if node.module else []
                package = next(file.relative_to(each).parts for each in roots if file.is_relative_to(each))
                for alias in node.names:  # which may be a module
                    if node.level:
                        yield roots, [*package[: -node.level], *module, alias.name]
                    else:
                        yield from self._absolute([*module, alias.name], file, roots)

    def _absolute(self, parts: list[str], file: Path, roots: Folders) -> Iterator[tuple[Folders, list[str]]]:
        top = parts[0]
        if self._names_a_folder(top):
            yield self.shared, parts[1:]
        elif top not in sys.stdlib_module_names and top != "skill_md":
            # In tools/stripe.py, `import stripe` means the library.
            homes = (each for each in (roots, self.shared) if has_module(each, [top]))
            if home := next((each for each in homes if file not in [f / f"{top}.py" for f in each]), None):
                yield home, parts
            else:
                self.packages.add(top)

    def _names_a_folder(self, name: str) -> bool:
        """Whether this is the name of a tool folder, which is then noted as needed."""
        if named := any(folder.name == name for folder in self.shared):
            self.folder_names.add(name)
        return named


def has_module(folders: Sequence[Path], parts: Sequence[str]) -> bool:
    paths = (folder.joinpath(*parts) for folder in folders)
    return any(path.with_suffix(".py").is_file() or path.is_dir() for path in paths)


def _module_files(folders: Sequence[Path], parts: Sequence[str]) -> Iterator[Path]:
    """The files that importing a module runs: each package on the way, then the module."""
    for part in parts:
        choices = (file for folder in folders for file in (folder / part / "__init__.py", folder / f"{part}.py"))
        if file := next(filter(Path.is_file, choices), None):
            yield file
        folders = [folder / part for folder in folders]


def _parse(file: Path) -> ast.Module:
    # An error would quote a line of whatever the link points at.
    if file.is_symlink():
        raise SharingError("link", name=file)
    if file.stat().st_size > MAX_SOURCE_BYTES:
        raise SharingError("code_large", name=file, limit=f"{MAX_SOURCE_BYTES:,}")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(file.read_bytes(), file.name)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise SharingError("code_broken", name=file, problem=error) from None


def _named_files(tree: ast.Module, module: Path) -> Iterator[Path]:
    """The files beside a module that its texts name, as in `Path(__file__).parent / "data" / "prices.csv"`."""
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    paths = [Path(text) for text in sorted(texts) if len(text) < 200 and text.isprintable()]
    paths = [path for path in paths if path.parts and not path.anchor and ".." not in path.parts]
    with suppress(OSError):
        folders = [module.parent, *(module.parent / path for path in paths if (module.parent / path).is_dir())]
        yield from (folder / path for folder in folders for path in paths if (folder / path).is_file())


def _settings_in(tree: ast.Module) -> set[str] | None:
    """The keys of ctx.config that a module spells out, or None if it does not read ctx.config."""

    def is_config(node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and node.attr == "config" and getattr(node.value, "id", "") == "ctx"

    keys = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(value=owner, slice=ast.Constant(value=str(key)))
                | ast.Call(func=ast.Attribute(value=owner, attr="get"), args=[ast.Constant(value=str(key)), *_])
            ) if is_config(owner):
                keys.add(key)
    return keys if any(map(is_config, ast.walk(tree))) else None
