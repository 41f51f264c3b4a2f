"""A class can be found by its name alone, as `stored_names` relies on."""

import ast
from collections import Counter
from pathlib import Path

import pytest
from plausible.core.model.stored_names import _FIELDS

ROOT = Path(__file__).parents[1]


def class_names(package):
    return Counter(
        node.name
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ClassDef)
    )


@pytest.mark.parametrize("package", ["core", "plausible_addon"])
def test_class_names_are_unique(package):
    names = class_names(package)
    assert names
    assert [name for name, count in names.items() if count > 1] == []


def test_every_class_with_stored_names_exists():
    assert set(_FIELDS) - set(class_names("core")) == set()
