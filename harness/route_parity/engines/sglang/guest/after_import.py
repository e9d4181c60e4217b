"""Changing a module as soon as it has loaded. Importing it for that would change the order in which modules load."""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


class _Finder:
    def __init__(self, name: str, action: Callable[[Any], None]) -> None:
        self._name, self._action = name, action

    def find_spec(self, name: str, path: Any = None, target: object = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == self._name else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_then_act(module: Any) -> None:
            execute(module)
            self._action(module)

        spec.loader.exec_module = execute_then_act
        return spec  # type: ignore[no-any-return]


def after_import(name: str, action: Callable[[Any], None]) -> None:
    sys.meta_path.insert(0, _Finder(name, action))
