"""Where figures and stunts are kept."""

from functools import cache
from pathlib import Path

import bpy
from bpy.types import Object

from ....core.errors import FormatError, require
from ....core.puppet.figure import PuppetFigure, read_figure
from ....core.puppet.runs import Stunt, read_stunt
from ...host.props import settings_of
from ...settings.presets import FOLDER, user_folder


@cache
def shipped_figure(name: str) -> PuppetFigure:
    return read_figure(FOLDER / "figures" / f"{name.lower()}.toml")


def figure_of(obj: Object) -> PuppetFigure:
    """Returns its figure as the file has it, before any fitting."""
    own = settings_of(obj).puppet
    if own.figure == "FILE":
        require(own.figure_file, f"'{obj.name}' has no figure file. Choose one, or another Figure.")
        return read_figure(Path(bpy.path.abspath(own.figure_file, library=obj.library)))
    return shipped_figure(own.figure)


@cache
def gallery() -> dict[str, Stunt]:
    return {path.stem: read_stunt(path) for path in sorted(FOLDER.glob("stunts/*.toml"))}


def stunt_folder() -> Path:
    return user_folder() / "stunts"


def own_stunts() -> list[Path]:
    return sorted(each for each in stunt_folder().glob("*") if each.suffix.lower() == ".toml")


def find_stunt(name: str) -> Stunt:
    """Returns a stunt by its name in the gallery or among the animator's own, or from a path."""
    if name.lower().endswith(".toml"):
        return read_stunt(Path(bpy.path.abspath(name)))
    if found := gallery().get("_".join(name.lower().split())):
        return found
    if own := [each for each in own_stunts() if each.stem.lower() == name.lower()]:
        return read_stunt(own[0])
    raise FormatError(f"There is no stunt '{name}'. Choose one of: {', '.join(gallery())}.")
