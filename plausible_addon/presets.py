"""Presets: TOML files whose keys are the settings under `Object.plausible`.

Angles are in degrees, and lengths and speeds in metres, whatever the scene's units.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from bpy.types import Object

from ..core.errors import FormatError
from ..core.textfile import read_toml
from .props import settings_of

FOLDER = Path(__file__).parents[1] / "presets"
_SPECIAL_SURFACES = ("cushion", "kick", "backscatter")
_SCALED_UNITS = ("LENGTH", "VELOCITY", "ACCELERATION")


@dataclass(frozen=True)
class Preset:
    path: Path
    label: str
    description: str
    role: str
    values: dict[str, Any]


def read_preset(path: Path) -> Preset:
    values = read_toml(path)
    role = values.get("role")
    if not isinstance(role, str):
        raise FormatError(f"'{path.name}' has no role. Add a line such as: role = \"BODY\".")
    label = str(values.pop("label", path.stem.replace("_", " ").title()))
    return Preset(path, label, str(values.pop("description", "")), role.strip().upper(), values)


@cache
def shipped_presets() -> dict[str, Preset]:
    """By file name, from each role's folder. Other folders hold what systems read themselves."""
    paths = sorted(FOLDER.glob("roles/*/*.toml"))
    return {path.stem: read_preset(path) for path in paths}


def find_preset(name: str) -> Preset:
    """By its name or its label, or from a path."""
    key = "_".join(name.lower().split())
    presets = shipped_presets()
    labelled = {"_".join(each.label.lower().split()): each for each in presets.values()}
    if found := presets.get(key) or labelled.get(key):
        return found
    if name.lower().endswith(".toml"):
        return read_preset(Path(name))
    raise FormatError(f"There is no preset '{name}'. Choose one of: {', '.join(presets)}.")


def apply_preset(obj: Object, preset: Preset, unit: float = 1.0) -> None:
    """All of it or, if any value is wrong, none of it."""
    assignments = list(_assignments(settings_of(obj), preset.values, preset.path.name, unit))
    if "surface" in preset.values:
        for name in _SPECIAL_SURFACES:  # or the last preset's would linger
            settings_of(obj).surface.property_unset(name)
    if "weight" in preset.values.get("faller", {}):
        settings_of(obj).property_unset("mass")  # which would win over it
    for owner, name, value in assignments:
        setattr(owner, name, value)
    settings_of(obj).preset = preset.label


def _assignments(
    owner: Any, values: dict[str, Any], file: str, unit: float
) -> Iterator[tuple[Any, str, Any]]:
    for name, value in values.items():
        definition = owner.bl_rna.properties.get(name)
        if definition is None or name in ("rna_type", "name"):
            raise FormatError(
                f"'{file}' sets '{name}', which is not a setting. Correct or remove it."
            )
        if (
            isinstance(value, dict)
            and definition.type == "POINTER"
            and getattr(owner, name) is not None
        ):
            yield from _assignments(getattr(owner, name), value, file, unit)
            continue
        try:
            yield owner, name, _converted(definition, value, unit)
        except ValueError as error:
            raise FormatError(f"In '{file}', '{name}' must be {error}.") from None


def _converted(definition: Any, value: Any, unit: float) -> Any:
    if definition.type == "ENUM":
        options = [each.identifier for each in definition.enum_items]
        if str(value).strip().upper() not in options:
            raise ValueError(f"one of {', '.join(options)}")
        return value.strip().upper()
    if definition.type in ("BOOLEAN", "STRING"):
        if not isinstance(value, bool if definition.type == "BOOLEAN" else str):
            raise ValueError("true or false" if definition.type == "BOOLEAN" else "text in quotes")
        return value
    if definition.type not in ("FLOAT", "INT"):
        raise ValueError("set in Blender, not in a preset")
    if not definition.array_length:
        return _number(definition, value, unit)
    if not isinstance(value, list) or len(value) != definition.array_length:
        raise ValueError(f"a list of {definition.array_length} numbers")
    return [_number(definition, each, unit) for each in value]


def _number(definition: Any, value: Any, unit: float) -> float:
    if isinstance(value, bool) or not isinstance(
        value, int if definition.type == "INT" else int | float
    ):
        raise ValueError("a whole number" if definition.type == "INT" else "a number")
    factor = (
        math.pi / 180
        if definition.unit == "ROTATION"
        else 1 / unit
        if definition.unit in _SCALED_UNITS
        else 1
    )
    low, high = definition.hard_min / factor, definition.hard_max / factor
    if not low - 1e-6 * abs(low) <= value <= high + 1e-6 * abs(high):
        raise ValueError(f"from {low:g} to {high:g}" if high < 1e9 else f"at least {low:g}")
    return value * factor
