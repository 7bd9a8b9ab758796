"""Assembles the embedded PTX for every architecture that ptxas knows, as the driver would."""

import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, PROJECT

PTXAS = shutil.which("ptxas", path=os.pathsep.join([str(PROJECT / ".cache/cuda/bin"), os.environ["PATH"], "/usr/local/cuda/bin"]))
assert PTXAS or "CI" not in os.environ, "CI must assemble the kernels, and there is no ptxas"


def architectures():
    if not PTXAS:
        return [pytest.param(0, marks=pytest.mark.skip(reason="there is no ptxas"))]
    known = re.findall(r"'sm_(\d+)'", subprocess.run([PTXAS, "--help"], capture_output=True, text=True).stdout)
    return sorted({int(sm) for sm in known if int(sm) >= 70})


@pytest.mark.parametrize("sm", architectures())
def test_the_kernels_assemble_without_spills(sm, tmp_path):
    matrix = max(oldest for oldest in (70, 80, 90) if oldest <= sm)
    modules = {"memory": f"sm_{sm}", f"matrix_{matrix}": f"sm_{sm}", **({"hopper": "sm_90a"} if sm == 90 else {})}
    for module, target in modules.items():
        ptx = BUILD / f"kernels/{module}.ptx"
        done = subprocess.run([PTXAS, "-v", f"-arch={target}", ptx, "-o", tmp_path / "out"], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        frames = re.findall(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads", done.stderr)
        assert frames == [("0", "0", "0")] * ptx.read_text().count(".entry "), done.stderr
        assert "Performance Loss" not in done.stderr
