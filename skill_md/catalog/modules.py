"""Imports a project's Python files under a private package.

With tools/ on sys.path, a tools/email.py would hide the standard library's, and two projects in one process would
share their modules. Here `import db`, `from tools import db` and `from . import db` all give the project's one db.
"""

import builtins
import importlib
import itertools
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

PREFIX = "_skill_md_tools_"
_numbers = itertools.count()


class Package:
    """The modules in some folders. They can also import those of `shared`."""

    def __init__(self, folders: Sequence[Path], shared: "Package | None" = None) -> None:
        self.folders = folders
        self.name = f"{PREFIX}{next(_numbers)}"
        self._shared = shared
        spec = ModuleSpec(self.name, None, is_package=True)
        spec.submodule_search_locations = [str(folder) for folder in folders]
        sys.modules[self.name] = package = module_from_spec(spec)
        vars(package)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)

    def has(self, module: str) -> bool:
        paths = (folder.joinpath(*module.split(".")) for folder in self.folders)
        return any(path.with_suffix(".py").is_file() or path.is_dir() for path in paths)

    def load(self, module: str) -> ModuleType:
        return importlib.import_module(f"{self.name}.{module}")

    def _import(self, name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        if level:
            return builtins.__import__(name, scope, local, fromlist, level)
        top, dot, rest = name.partition(".")
        home = self._shared or self
        if any(folder.name == top for folder in home.folders):
            return builtins.__import__(f"{home.name}{dot}{rest}", scope, local, fromlist)
        try:
            return builtins.__import__(name, scope, local, fromlist)
        except ModuleNotFoundError as error:
            owner = next((package for package in (self, home) if package.has(top)), None)
            if error.name != top or owner is None:
                raise
        module = builtins.__import__(f"{owner.name}.{name}", scope, local, fromlist)
        return module if fromlist else owner.load(top)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode is dated to the second, so it can outlive a quick edit.
        return self.source_to_code(self.get_data(self.path), self.path)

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
