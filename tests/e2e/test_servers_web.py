"""Runs web/tests, which drive the page of real hubs and of the demo in Chromium."""

import os
import subprocess
from pathlib import Path

from rigs import need
from support import GPUWARD

WEB = Path(__file__).resolve().parents[2] / "web"


def test_the_page_in_chromium():
    need(os.environ.get("CHROMIUM", "chromium"), "npm")
    subprocess.run([WEB / "install"], check=True)
    build = {"GPUWARD_BUILD": str(Path(GPUWARD).resolve().parent)}
    assert subprocess.run(["npm", "test"], cwd=WEB, env=os.environ | build, timeout=1400).returncode == 0
