"""Imports a project's Python files under a private package.

With tools/ on sys.path, a tools/email.py would hide the standard library's, and two projects in one process would
share their modules. Here `import db`, `from tools import db` and `from . import db` all give the project's one db.
"""

import builtins
import importlib
import itertools
import sys
import weakref
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, NamedTuple

PREFIX = "_skill_md_tools_"
_numbers = itertools.count()


Recipe = tuple[Sequence[Path], dict[str, bytes], "Recipe | None"]


class Package:
    """The modules in some folders. They can also import those of `shared`. They are unloaded once this is let go."""

    def __init__(self, folders: Sequence[Path], shared: "Package | None" = None) -> None:
        self.folders, self._shared = folders, shared
        self.name = f"{PREFIX}{next(_numbers)}"
        self.home = str(folders[0]) if folders else ""
        self._sources: dict[str, bytes] = {}
        spec = ModuleSpec(self.name, None, is_package=True)
        spec.submodule_search_locations = [str(folder) for folder in folders]
        sys.modules[self.name] = package = module_from_spec(spec)
        # sys.modules must hold no reference to this object, or it would never be let go.
        importer = partial(_import, _Place(self.name, folders), _Place(shared.name, shared.folders) if shared else None)
        vars(package).update(__builtins__=vars(builtins) | {"__import__": importer}, __sources__=self._sources)
        weakref.finalize(self, _unload, self.name).atexit = False
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)

    def recipe(self) -> Recipe:
        """What makes the same package in another process, even after its files were edited."""
        return self.folders, dict(self._sources), self._shared.recipe() if self._shared else None

    @classmethod
    def from_recipe(cls, recipe: Recipe) -> "Package":
        folders, sources, shared = recipe
        package = cls(folders, cls.from_recipe(shared) if shared else None)
        package._sources.update(sources)
        return package

    def has(self, module: str) -> bool:
        return _Place(self.name, self.folders).has(module)

    def load(self, module: str) -> ModuleType:
        return importlib.import_module(f"{self.name}.{module}")


class _Place(NamedTuple):
    name: str
    folders: Sequence[Path]

    def has(self, module: str) -> bool:
        paths = (folder.joinpath(*module.split(".")) for folder in self.folders)
        return any(path.with_suffix(".py").is_file() or path.is_dir() for path in paths)


def _import(
    own: _Place,
    shared: _Place | None,
    /,
    name: str,
    globals: Any = None,
    locals: Any = None,
    fromlist: Any = (),
    level: int = 0,
) -> Any:
    """The `__import__` of a project's modules. It tries what is installed, then the package, then the shared one."""
    if level:
        return _import_whole(name, globals, locals, fromlist, level)
    top, dot, rest = name.partition(".")
    home = shared or own
    if any(folder.name == top for folder in home.folders):
        return _import_whole(f"{home.name}{dot}{rest}", globals, locals, fromlist)
    try:
        return builtins.__import__(name, globals, locals, fromlist)
    except ModuleNotFoundError as error:
        owner = next((place for place in (own, home) if place.has(top)), None)
        if error.name != top or owner is None:
            raise
    module = _import_whole(f"{owner.name}.{name}", globals, locals, fromlist)
    return module if fromlist else sys.modules[f"{owner.name}.{top}"]


def _import_whole(name: str, globals: Any, locals: Any, fromlist: Any, level: int = 0) -> Any:
    """Import a module, and never return half of one.

    A thread that has waited for another's import gets half a module if that one fails. It then tries by itself.
    """
    module = builtins.__import__(name, globals, locals, fromlist, level)
    if sys.modules.get(getattr(module, "__name__", name) if level else name) is None:
        return builtins.__import__(name, globals, locals, fromlist, level)
    return module


def _unload(package: str) -> None:
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == package]:
        sys.modules.pop(name, None)


class _Loader(SourceFileLoader):
    """Compiles a module from the source that its package first saw, and gives it the package's `__import__`."""

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode is dated to the second, so it can outlive a quick edit.
        sources = vars(sys.modules[self.name.partition(".")[0]])["__sources__"]
        if self.path not in sources:
            sources[self.path] = self.get_data(self.path)
        return self.source_to_code(sources[self.path], self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = vars(sys.modules[self.name.partition(".")[0]])["__builtins__"]
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(PREFIX):
            return None
        PathFinder.invalidate_caches()
        spec = PathFinder.find_spec(name, path)
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec
