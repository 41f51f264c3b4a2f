"""Every name that a script may rely on. `uv run tests/fixtures/record.py` records them."""

import argparse
import enum
import inspect

import bpy
import plausible.core
from plausible.plausible_addon.cli.commands import _parser
from plausible.plausible_addon.settings.presets import shipped_presets
from plausible.plausible_addon.verbs.examples import examples

_BOOKKEEPING = ("rna_type", "ledger", "baked", "takes", "shelf")
_NEVER_BUILT = ("PlausibleError", "Rollouts", "Work")  # by a script


def _properties(prefix, struct):
    for each in struct.properties:
        if each.is_hidden or (each.identifier in _BOOKKEEPING and "ops" not in prefix):
            continue
        path = f"{prefix}.{each.identifier}"
        if each.type == "ENUM":
            yield from (f"{path} = {item.identifier} ({item.value})" for item in each.enum_items)
        elif (
            getattr(each, "fixed_type", None) and each.fixed_type.base.identifier == "PropertyGroup"
        ):
            yield from _properties(path, each.fixed_type)
        elif each.identifier != "name" or "ops" in prefix:
            yield f"{path}: {each.type.lower()}"


def _commands():
    actions = _parser()._actions
    (commands,) = (each for each in actions if isinstance(each, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        for action in parser._actions:
            yield from (f"plausible {name} {e}" for e in action.option_strings or [action.dest])


def _core():
    for name in plausible.core.__all__:
        value = getattr(plausible.core, name)
        yield f"plausible.core.{name}"
        if isinstance(value, enum.EnumType):
            yield from (f"plausible.core.{name}.{each.name}" for each in value)
        elif name not in _NEVER_BUILT:
            parameters = enumerate(inspect.signature(value).parameters)
            yield from (f"plausible.core.{name}({place}: {each})" for place, each in parameters)


def public_names():
    for owner in (bpy.types.Object, bpy.types.Scene, bpy.types.Material):
        struct = owner.bl_rna.properties["plausible"].fixed_type
        yield from _properties(f"{owner.__name__}.plausible", struct)
    for name in dir(bpy.ops.plausible):
        yield f"ops.{name}"
        yield from _properties(f"ops.{name}", getattr(bpy.ops.plausible, name).get_rna_type())
    yield from _commands()
    yield from _core()
    yield from (f"example {each}" for each in examples())
    yield from (f"preset {each}" for each in shipped_presets())
