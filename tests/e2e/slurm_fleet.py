"""The three nodes of a real Slurm, each with stand-in GPUs, an agent and the hooks."""

import json
import re
import shlex

from active import Bench
from agents import QUICK, eventually
from slurm_rig import NODES
from support import GPUWARD, Node, write

REMEDY = {"mode": "full", "cap_share": 1.0, "poll": "300ms", "stable_for": "500ms", "settle": "3s", "deep_test_at": 2, "hold_at": 3}


class Member(Bench):
    def __init__(self, slurm, name):
        super().__init__(Node(slurm.folder / name), count=4)
        self.slurm, self.name = slurm, name
        self.node.file("etc/hostname", f"{name}.lab.example\n")
        self.node.file("proc/sys/kernel/random/boot_id", "boot 0\n")
        self.calls_file = write(self.node.folder / "calls", "")
        self.program("nvidia-smi")
        self.program("systemctl", 'case "$*" in is-active*dcgm-exporter|is-active*nvsm) exit 3;; esac')
        self.boots = 0
        self.uptime = 5000

    def program(self, name, script=""):
        self.node.program(name, f'case $1 in is-active) ;; *) echo "{name} $*" >> {self.calls_file};; esac\n{script}')

    def calls(self):
        return self.calls_file.read_text().splitlines()

    def configure(self, more="", slurm="", **remedy):
        settings = "".join(f"{key} = {json.dumps(value)}\n" for key, value in {**REMEDY, **remedy}.items())
        self.node.configure(
            QUICK.format(timeout="10s", agent=f'state_dir = "{self.state}"', thresholds="").replace('"100ms"', '"250ms"').replace('"300ms"', '"2s"')
            + f'[test]\nlevel_2_duration = 0\nlevel_3_duration = 0\n[slurm]\nconf = "{self.slurm.conf}"\n{slurm}\n[remedy]\n{settings}{more}'
        )

    def start_agent(self):
        starts = self.log.count("listening on")
        self.slurm.start_daemon(f"agent-{self.name}", GPUWARD, "agent", "--listen", "127.0.0.1:0", "--root", self.node.root, env=self.node.env)
        eventually(lambda: self.log.count("listening on") > starts)

    def kill_agent(self):
        self.slurm.stop_daemon(f"agent-{self.name}", 9)

    @property
    def log(self):
        return self.slurm.log(f"agent-{self.name}") if (self.slurm.folder / f"agent-{self.name}.log").exists() else ""

    def logs(self, message):
        self.uptime += 1000
        self.node.log(message, at=self.uptime)

    def reboot_when_asked(self, meanwhile=lambda: None, before_slurmd=lambda: None):
        asked = self.slurm.folder / "reboot-asked"
        eventually(asked.exists)
        asked.unlink()
        self.kill_agent()
        self.slurm.stop_daemon(self.name)
        meanwhile()
        self.boots += 1
        self.node.file("proc/sys/kernel/random/boot_id", f"boot {self.boots}\n")
        self.node.file("dev/kmsg", "")
        self.node.records = 0
        self.node.log("Linux version 6.8.0", at=0)
        self.start_agent()
        before_slurmd()
        asked_at = self.slurm.output("date", "+%s")
        eventually(lambda: self.slurm.output("date", "+%s") > asked_at)  # Slurm compares whole seconds
        self.slurm.start_daemon(self.name, "slurmd", "-D", "-b", "-N", self.name)

    def metrics(self):
        port = re.findall(r"listening on \S+:(\d+)", self.log)[-1]
        return self.slurm.output("bash", "-c", f"exec 3<>/dev/tcp/127.0.0.1/{port}; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3")

    def steps(self):
        return [f"{step['phase']}: {step['cause']}" for step in json.loads(self.run("history", "--steps", "--json").out)["steps"]]

    def wait_for_step(self, words, times=1):
        try:
            eventually(lambda: self.log.count(words) >= times, 60)
        except AssertionError:
            raise AssertionError(f"no '{words}' in:\n{self.log}") from None

    @property
    def reason(self):
        return self.slurm.reason(self.name)

    @property
    def is_drained(self):
        return "drain" in self.slurm.output("sinfo", "-h", "-N", "-n", self.name, "-O", "StateComplete:")

    def wait_for_reason(self, ending):
        try:
            return eventually(lambda: (reason := self.reason).endswith(ending) and reason, 60)
        except AssertionError:
            raise AssertionError(f"the reason is '{self.reason}':\n{self.log}") from None

    def lets_turns_pass(self):
        """Returns after the agent has had several chances to act."""
        ask = self.slurm.folder / f"{self.name}/sinfo-calls"
        self.node.program("sinfo", f'echo >> {ask}; exec /usr/bin/sinfo "$@"')
        write(ask, "")
        eventually(lambda: len(ask.read_text()) >= 8)


class Fleet:
    def __init__(self, slurm, settings=""):
        self.slurm = slurm
        self.members = [Member(slurm, name) for name in NODES]
        lines = ["PrologFlags=Alloc", "SchedulerParameters=nohold_on_prolog_fail,requeue_delay=1", f"RebootProgram={self.script('reboot', f'/usr/bin/touch {slurm.folder}/reboot-asked')}"]
        for key, hook in ("Prolog", "prolog"), ("Epilog", "epilog"):
            lines.append(f"{key}={self.script(hook, self.hook_text(hook))}")
        slurm.configure("\n".join(lines) + "\nAuthInfo=cred_expire=5\n" + settings).start()

    def script(self, name, text):
        path = write(self.slurm.folder / name, f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def hook_text(self, hook):
        home = f"{shlex.quote(str(self.slurm.folder))}/$SLURMD_NODENAME"
        stand_ins = self.members[0].node.env["LD_LIBRARY_PATH"]
        return f"LD_LIBRARY_PATH={stand_ins} GPUWARD_SCENARIO={home}/scenario.json {GPUWARD} slurm {hook} --root {home}/root 2>> {home}/hooks.log\ntest $? -ne 1"

    def start(self, count=1, agents=True, **settings):
        """The first `count` members, which are the only ones with an agent."""
        for member in self.members:
            member.configure(**settings)
        for member in self.members[: count if agents else 0]:
            member.start_agent()
        return self.members[0] if count == 1 else self.members[:count]

    def reconfigure(self, *settings):
        self.slurm.conf.write_text(self.slurm.conf.read_text().replace("ReturnToService=1\n", "\n".join(settings) + "\n"))
        self.slurm.output("scontrol", "reconfigure")

    def occupy(self, member):
        """The id of a job that is past its prolog there."""
        started = member.node.folder / "job-started"
        job = self.slurm.submit("--gres=gpu:1", "-w", member.name, script=f"touch {started}; sleep 600")
        eventually(started.exists)
        return job

    def node(self, *arguments):
        """`gpuward node`, as a person runs it."""
        command, *rest = arguments
        return self.slurm.gpuward("node", command, "--root", self.members[2].node.root, *rest)
