"""Runs the Blender executable that $BLENDER names, with the built zip installed."""

import json
import os
import subprocess

from .paths import ROOT

SCRIPTS = ROOT / "tests/executable/scripts"


class Blender:
    def __init__(self, executable, home):
        self.executable, self.home = executable, home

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

    def drive(self, script):
        """Runs a script from `scripts/` in a window, and returns what it reported.

        Its screenshots go to $PLAUSIBLE_SHOTS, if that is set.
        """
        report = self.home / f"{script}.json"
        report.unlink(missing_ok=True)
        output = self.run(
            "--enable-event-simulate", "--window-geometry", 0, 0, 1600, 1000,
            "--python", SCRIPTS / "window.py", "--", SCRIPTS / f"{script}.py", report,
        )  # fmt: skip
        assert report.exists(), output
        return json.loads(report.read_text())
