"""Loads for the stand-in GPUs, made-up processes to own them, and the reading of `gpuward jobs`."""

import json
import shutil
import time

from agents import eventually
from support import write

QUICK_JOBS = '[jobs]\ninterval = "500ms"\nslurm_poll = "2s"\n'
IDLE_W = 72


class Loads:
    """Each GPU's energy counter runs on through changes of its power, and the test knows what it should read."""

    def __init__(self, node, **keys):
        self.node, self.keys = node, keys
        self.gpus = {}
        self.steps = {}

    def set(self, gpu, **keys):
        state = self.gpus.setdefault(gpu, {"power_w": IDLE_W, "energy_offset_j": 0})
        if "power_w" in keys:
            state["energy_offset_j"] += (state["power_w"] - keys["power_w"]) * time.monotonic()
            self.steps.setdefault(gpu, []).append((time.time(), keys["power_w"]))
        state.update(keys)
        self.node.scenario(self.gpus, **self.keys)

    def work(self, gpu, *pids, percent=90, **keys):
        """With no process, the GPU falls idle."""
        percent = percent if pids else 0
        self.set(gpu, **{"processes": [{"pid": pid, "memory_mib": 40} for pid in pids], "utilization": percent, "sm_percent": percent, "memory_used_mib": 40 * len(pids), **keys})

    def joules(self, gpu, start, end):
        steps = [(0, IDLE_W), *self.steps.get(gpu, []), (float("inf"), 0)]
        return sum(watts * max(min(end, until) - max(start, since), 0) for (since, watts), (until, _) in zip(steps, steps[1:]))


def slurm_cgroup(job, step="0"):
    return f"0::/system.slice/slurmstepd.scope/job_{job}/step_{step}/user/task_0\n"


def process(node, pid, name="python", uid=0, cgroup="0::/user.slice\n", started=500, cpu_ticks=0, cpus="0-3", read_bytes=0, parent=1):
    """Puts it in the node's /proc, or brings it up to date."""
    fields = dict.fromkeys(range(3, 45), 0) | {3: "S", 4: parent, 14: int(cpu_ticks), 22: started, 24: 25600}
    files = {
        "stat": f"{pid} ({name}) {' '.join(map(str, fields.values()))}\n",
        "status": f"Name:\tx\nUid:\t{uid}\t{uid}\t{uid}\t{uid}\nCpus_allowed_list:\t{cpus}\n",
        "io": f"rchar: 0\nread_bytes: {int(read_bytes)}\nwrite_bytes: 0\n",
        "cgroup": cgroup,
    }
    for file, text in files.items():
        replace(node.root / f"proc/{pid}/{file}", text)
    return pid


def replace(path, text):
    write(path.with_suffix(".new"), text.encode(errors="surrogateescape")).replace(path)


def use_real_processes(node):
    shutil.rmtree(node.root / "proc")
    (node.root / "proc").symlink_to("/proc")


def as_json(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


class Jobs:
    def __init__(self, run):
        self.run = lambda *arguments: run("jobs", *map(str, arguments))

    def all(self, *options):
        return as_json(self.run("--json", *options))["jobs"]

    def text(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout if isinstance(done.stdout, str) else done.stdout.decode()

    def one(self, name, until=lambda job: True):
        """Waits for it, and for the condition."""
        last = [None]

        def ready():
            done = self.run(name, "--json")
            last[0] = done.stderr if done.returncode else as_json(done).get("job")
            return done.returncode == 0 and last[0] and until(last[0]) and last[0]

        try:
            return eventually(ready, 60)
        except AssertionError:
            raise AssertionError(f"{name}: {last[0]}") from None

    def watched(self, name, seconds=6):
        return self.one(name, lambda job: all(device["observed_seconds"] >= seconds for device in job["devices"]))

    def finished(self, name):
        return self.one(name, lambda job: job["state"] == "finished")
