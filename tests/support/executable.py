"""Runs the Blender executable that $BLENDER names, with the built zip installed."""

import json
import os
import subprocess

from .paths import ROOT

SCRIPTS = ROOT / "tests/executable/scripts"


class Blender:
    def __init__(self, executable, home):
        self.executable, self.home = executable, home
        (home / "user").mkdir(exist_ok=True)

    def install(self, archive):
        self.run("--command", "extension", "validate", archive)
        self.run(
            "--command", "extension", "install-file", "-r", "user_default", "--enable", archive
        )

    def run(self, *arguments, status=0, timeout=300):
        environment = {**os.environ, "BLENDER_USER_RESOURCES": str(self.home / "user")}
        environment.pop("PLAUSIBLE_JOBS", None)
        result = subprocess.run(
            [self.executable, *map(str, arguments)],
            cwd=ROOT, env=environment, capture_output=True, text=True, timeout=timeout, check=False,
        )  # fmt: skip
        output = result.stdout + result.stderr
        assert result.returncode == status, output
        assert "Traceback" not in output, output
        return output

    def drive(self, script, timeout=600):
        """Runs a script, by its path or its name in `scripts/`, in a window. Returns its report.

        Its screenshots go to $PLAUSIBLE_SHOTS, if that is set.
        """
        script = (SCRIPTS / script).with_suffix(".py")
        report = self.home / f"{script.stem}.json"
        report.unlink(missing_ok=True)
        # A redraw in software takes as long as the window has pixels.
        size = (1600, 1000) if os.environ.get("PLAUSIBLE_SHOTS") else (1040, 650)
        output = self.run(
            "--enable-event-simulate", "--window-geometry", 0, 0, *size,
            "--python", SCRIPTS / "window.py", "--", script, report, timeout=timeout,
        )  # fmt: skip
        assert report.exists(), output
        return json.loads(report.read_text())
