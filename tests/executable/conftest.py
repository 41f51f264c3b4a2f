import os
import shutil
from pathlib import Path

import pytest
from plausible.plausible_addon.cli.packaging import build_zip
from support.executable import Blender


@pytest.fixture(scope="session")
def blender(tmp_path_factory):
    executable = os.environ.get("BLENDER")
    if not executable:
        pytest.skip("set $BLENDER to a Blender executable to test the installed zip")
    home = tmp_path_factory.mktemp("blender")
    (home / "user").mkdir()
    blender = Blender(str(Path(shutil.which(executable) or executable).resolve()), home)
    archive = build_zip(home)
    blender.run("--command", "extension", "validate", archive)
    blender.run("--command", "extension", "install-file", "-r", "user_default", "--enable", archive)
    return blender
