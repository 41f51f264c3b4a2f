"""Builds the zip that animators install."""

import json
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

import bpy

from ...core.errors import require

RAPIER = "rapier3d==0.36.1"  # as in pyproject.toml
# The SHA-256 of its wheel for each platform that has one
WHEEL_HASHES = {
    "win_amd64": "8a4c9a3eb561ed805b5d9fb5ae04d8d3a85990386c6c4049823965879d2b25cc",
    "macosx_11_0_arm64": "4f90d242f231d128af718295d9ab8ef3e526a6bb0d4fe5a0e0eefde0ad819e7d",
    "manylinux2014_x86_64": "5cabbb375f73c9c9eae912c7e41ff3fca2be62e8c988dcbaa5754f2418fec3bb",
    "manylinux2014_aarch64": "015883055a9f43bd400ca9d7944e1dd35d87c2609eb66c56011bd1732f1f307e",
}
_MANIFEST = "blender_manifest.toml"


def build_zip(folder: Path, with_wheels: bool = True) -> Path:
    """Without the wheels it is what Blender's builder makes of a checkout, and has no Rapier."""
    # An editable install is a tree of links, and the manifest is beside their targets.
    source = Path(__file__).resolve().parents[2]
    is_checkout = (source / _MANIFEST).is_file() and (source / "pyproject.toml").is_file()
    require(is_checkout, "The zip is built from a checkout of Plausible. Run this in one.")
    folder.mkdir(parents=True, exist_ok=True)
    manifest = (source / _MANIFEST).read_text()
    archive = folder / f"plausible-{tomllib.loads(manifest)['version']}.zip"
    with tempfile.TemporaryDirectory() as scratch:
        if with_wheels:  # they are added to a copy, so that the checkout never holds them
            bare, copy = Path(scratch, "bare.zip"), Path(scratch, "plausible")
            _run_builder(source, bare)
            with zipfile.ZipFile(bare) as files:
                files.extractall(copy)
            wheels = [f"./wheels/{each.name}" for each in _fetch_wheels(copy / "wheels")]
            (copy / _MANIFEST).write_text(f"wheels = {json.dumps(wheels, indent=2)}\n{manifest}")
            source = copy
        _run_builder(source, archive)
    return archive


def _fetch_wheels(folder: Path) -> list[Path]:
    """Fetches them from wherever pip is set to look. It refuses any whose hash differs."""
    with tempfile.TemporaryDirectory() as scratch:
        pinned = Path(scratch, "requirements.txt")
        for platform, sha256 in WHEEL_HASHES.items():
            pinned.write_text(f"{RAPIER} --hash=sha256:{sha256}\n")
            options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--require-hashes"]
            _run_python(
                ["-m", "pip", "download", *options, "--platform", platform, "-r", pinned, "-d", folder],
                f"Rapier's wheel for {platform} cannot be fetched. Try again, or build with --no-wheels",
            )  # fmt: skip
    return sorted(folder.glob("*.whl"))


def _run_builder(source: Path, archive: Path) -> None:
    scripts = Path(bpy.utils.resource_path("LOCAL")) / "scripts"
    builder = scripts / "addons_core/bl_pkg/cli/blender_ext.py"
    arguments: list[str | Path] = ["build", "--source-dir", source, "--output-filepath", archive]
    _run_python([builder, *arguments], "Blender's builder failed")


def _run_python(arguments: list[str | Path], failure: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    require(result.returncode == 0, f"{failure}:\n{result.stdout}{result.stderr}".strip())
