"""Where the tests find their files."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"
SHARED_DATA = ROOT.parent / "shared/data"  # tests that use it skip where it is missing
