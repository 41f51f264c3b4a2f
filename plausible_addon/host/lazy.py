"""Modules that are imported on first use, so that enabling the add-on loads no solver."""

from importlib import import_module
from typing import Any


class LazyModule:
    def __init__(self, name: str, package: str | None) -> None:
        self._name, self._package = name, package

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name, self._package), attribute)
