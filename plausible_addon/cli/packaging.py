"""Builds the zip that animators install."""

import subprocess
import sys
import tomllib
from pathlib import Path

import bpy

from ...core.errors import require


def build_zip(folder: Path) -> Path:
    # An editable install is a tree of links, and the manifest is beside their targets.
    source = Path(__file__).resolve().parents[2]
    manifest = source / "blender_manifest.toml"
    require(manifest.is_file(), "The zip is built from a checkout of Plausible. Run this in one.")
    scripts = Path(bpy.utils.resource_path("LOCAL")) / "scripts"
    builder = scripts / "addons_core/bl_pkg/cli/blender_ext.py"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"plausible-{tomllib.loads(manifest.read_text())['version']}.zip"
    arguments = [builder, "build", "--source-dir", source, "--output-filepath", archive]
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    require(result.returncode == 0, f"Blender's builder failed: {result.stdout}{result.stderr}")
    return archive
