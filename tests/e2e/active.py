"""Runs `gpuward test` on a stand-in node with small memories."""

import shutil
import subprocess
from pathlib import Path

from support import GPUWARD, PCI, Report


class TestReport(Report):
    __test__ = False

    def results(self, test=None, **fields):
        wanted = {**fields, **({"test": test} if test else {})}
        return [result for result in self["test"]["results"] if wanted.items() <= result.items()]


class Bench:
    def __init__(self, node, count, memory_mib=4):
        self.node = node
        self.state = node.folder / "state"
        self.shape = {"count": count, "memory_mib": memory_mib}
        for address in PCI[count:]:
            shutil.rmtree(node.root / "sys/bus/pci/devices" / address)
        self.faults({})

    def faults(self, gpus, **keys):
        self.node.scenario(gpus, **self.shape, **keys)

    def configure(self, text):
        self.node.configure(f"[test]\n{text}\n")

    def run(self, *arguments):
        return self.node.run(*arguments, "--state-dir", self.state)

    def test(self, level, *arguments):
        """One round of each test."""
        return TestReport(self.run("test", "--json", "--level", level, "--duration", "0", *arguments))

    def check(self):
        return Report(self.run("check", "--json"))

    def start(self, *arguments):
        """Returns once the first test is under way."""
        command = [GPUWARD, "test", "--json", *arguments, "--root", self.node.root, "--state-dir", self.state]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.node.env)
        self.first_progress = self.process.stderr.readline().decode()
        return self.process

    def finish(self):
        done = subprocess.CompletedProcess([], 0, *self.process.communicate(timeout=120))
        done.returncode, done.err = self.process.returncode, done.stderr.decode()
        return TestReport(done)

    def leftover_processes(self):
        def is_ours(path):
            try:
                return str(self.state).encode() in path.read_bytes()
            except OSError:
                return False

        return [path.parent.name for path in Path("/proc").glob("[0-9]*/cmdline") if is_ours(path)]
