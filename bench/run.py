"""Runs the named benchmarks, or all of them. The exit status is 1 if any target is missed."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import agent
import check
import cordon
import gpu
import hub
import jobs
import lab
import slurm
import why_pod
from measure import Figure

BENCHMARKS: dict[str, Callable[[Path], list[Figure]]] = {
    "large-log": check.large_log,
    "xid-storm": check.xid_storm,
    "live-check": check.live_check,
    "agent-cost": agent.cost,
    "agent-soak": agent.soak,
    "agent-latency": agent.latency,
    "jobs-crowd": jobs.crowd,
    "jobs-report": jobs.report,
    "slurm-drain": slurm.drain,
    "slurm-prolog": slurm.prolog,
    "why-pod": why_pod.large_dump,
    "k8s-cordon": cordon.latency,
    "lab": lab.copy_and_list,
    "hub": hub.on_sqlite,
    "hub-postgres": hub.on_postgres,
    "gpu": gpu.kernels,
}
DAEMONS = {"slurm": "slurmctld", "lab": "dockerd"}


def main(names: list[str]) -> int:
    if unknown := [name for name in names if name not in BENCHMARKS]:
        print(f"no benchmark {unknown[0]}; there are: {', '.join(BENCHMARKS)}", file=sys.stderr)
        return 64
    all_met = True
    for name in names or BENCHMARKS:
        print(f"{name}: {BENCHMARKS[name].__doc__}", flush=True)
        if name == "gpu" and not gpu.has_gpu():
            print("  not run: this machine has no GPU")
            all_met = all_met and not names
            continue
        if (daemon := DAEMONS.get(name.partition("-")[0])) and (os.geteuid() != 0 or not shutil.which(daemon)):
            print(f"  not run: it needs root, and {daemon}, which CI=true scripts/test installs")
            all_met = all_met and not names
            continue
        if name.startswith("hub") and (lacking := hub.lacking_programs(name)):
            print(f"  not run: it needs {' and '.join(lacking)}, which CI=true scripts/test installs")
            all_met = all_met and not names
            continue
        with tempfile.TemporaryDirectory() as scratch:
            for figure in BENCHMARKS[name](Path(scratch)):
                print(figure, flush=True)
                all_met = all_met and figure.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
