"""Runs `gpuward mig` on a stand-in node, and looks at what the stand-in driver made of it."""

import json
import subprocess
import sys

from support import GPUWARD

BALANCED = ["3g.40gb", "2g.20gb", "1g.10gb:2"]

RESET = """
import json, os, sys
path = os.environ["GPUWARD_SCENARIO"] + ".changes"
changes = json.load(open(path))
for uuid in sys.argv[-1].split(","):
    gpu = changes["gpus"][str(int(uuid[-12:], 16))]
    gpu["mig_mode"] = gpu["mig_pending"]
json.dump(changes, open(path, "w"))
"""


def divided(*profiles, **keys):
    return {"mig": [{"profile": profile} for profile in profiles], **keys}


class MigNode:
    def __init__(self, node):
        self.node = node
        self.state = node.folder / "state"
        self.changes = node.folder / "scenario.json.changes"
        self.log = node.folder / "programs.log"
        self.scenario()

    def scenario(self, gpus=None, count=2, **keys):
        self.node.scenario(gpus, count=count, **{"memory_mib": 81559, **keys})

    def run(self, *arguments, **options):
        return self.node.run("mig", *arguments, "--state-dir", self.state, **options)

    def start(self, *arguments):
        command = [GPUWARD, "mig", *map(str, arguments), "--json", "--root", self.node.root, "--state-dir", self.state]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=self.node.env)

    def json(self, *arguments, status=0):
        done = self.run(*arguments, "--json")
        assert done.returncode == status, done.out + done.err
        return json.loads(done.out)

    def layouts(self):
        """For each GPU None, or its devices as (profile, start of the instance)."""
        gpus = self.json("show")["gpus"]
        assert all(gpu["mig_pending"] == gpu["mig_enabled"] for gpu in gpus)
        assert all(instance["devices"] for gpu in gpus for instance in gpu["layout"])
        return [[(device["profile"], it["start"]) for it in gpu["layout"] for device in it["devices"]] if gpu["mig_enabled"] else None for gpu in gpus]

    def uuids(self, index):
        return {device["uuid"]: device["profile"] for it in self.json("show")["gpus"][index]["layout"] for device in it["devices"]}

    def calls(self):
        return json.loads(self.changes.read_text())["calls"] if self.changes.exists() else []

    def with_reset(self, works=True):
        script = self.node.folder / "reset.py"
        script.write_text(RESET)
        reset = f'{sys.executable} {script} "$@"' if works else "echo 'Not Supported'; exit 3"
        self.node.program("nvidia-smi", f'echo "nvidia-smi $*" >> {self.log}\n{reset}')
        self.node.program("systemctl", f'[ "$1" = is-active ] && {{ [ "$4" = nvsm ]; exit; }}\necho "$1 $3" >> {self.log}')
