"""`hyla run --numpy` puts this on PYTHONPATH. It acts once the program has imported NumPy."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys
import types

HERE = os.path.dirname(__file__)


class AfterNumPy:
    """An import hook that calls install() after NumPy's module has been executed."""

    is_searching = False

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != "numpy" or self.is_searching or name in sys.modules:
            return None
        self.is_searching = True  # the search below, and other hooks, call this finder again
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_install(module: types.ModuleType) -> None:
                execute(module)
                if module.__name__ == "numpy":  # a loader may serve several modules
                    install(getattr(module, "__version__", "0"))

            spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def install(version: str) -> None:
    if (sys.version_info.major, sys.version_info.minor) < (3, 11) or version.startswith("1."):
        print("hyla: --numpy needs Python 3.11 and NumPy 2, and is left out", file=sys.stderr)
    else:
        importlib.import_module("hyla._in_numpy").install()


def run_hidden_sitecustomize() -> None:
    """Runs the next sitecustomize on sys.path.

    That module may chain to a further one in the same way, so this directory leaves sys.path first.
    """
    later_directories = sys.path[sys.path.index(HERE) :] if HERE in sys.path else []
    later_directories = [directory for directory in later_directories if directory != HERE]
    sys.path[:] = [directory for directory in sys.path if directory != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", later_directories)
    if spec and spec.loader:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


sys.path.insert(0, os.path.dirname(HERE))  # the package that goes with the preloaded library
sys.meta_path.insert(0, AfterNumPy())
run_hidden_sitecustomize()
