"""Benchmarks of the accounting."""

import json
import os
import signal
import sqlite3
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from agent import Server, agent, footprint, serving
from measure import GPUWARD, WITH_STAND_INS, Figure, median_costs, peak_mib

RECORDS = 1_000_000


@contextmanager
def busy_agent(scratch: Path, children: int) -> Iterator[Server]:
    """With a workload on each of its eight GPUs. They have no cgroups, so that each process must be read."""
    script = f"for i in $(seq {children}); do sleep 3600 & done; echo; sleep 3600"
    workloads = [subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True) for _ in range(8)]
    try:
        for workload in workloads:
            assert workload.stdout is not None and workload.stdout.readline()
        gpus = {index: {"processes": [{"pid": workload.pid}]} for index, workload in enumerate(workloads)}
        scenario = scratch / "scenario.json"
        scenario.write_text(json.dumps({"fixed": True, "gpus": gpus}))
        with agent(scratch, env={**WITH_STAND_INS, "GPUWARD_SCENARIO": str(scenario)}) as server:
            time.sleep(15)
            yield server
    finally:
        for workload in workloads:
            os.killpg(workload.pid, signal.SIGKILL)
            workload.wait()


def jobs_command(scratch: Path, *options: str) -> list[str]:
    return [GPUWARD, "jobs", "--state-dir", str(scratch / "state"), *options]


def crowd(scratch: Path) -> list[Figure]:
    """Six minutes with 5,000 processes in eight workloads, beside node-exporter with its collector of processes."""
    peer_command = ["prometheus-node-exporter", "--collector.processes"]
    with busy_agent(scratch, children=623) as ours, serving(peer_command, "--web.listen-address") as peer:
        figures = footprint(ours, peer, minutes=6)
        listed = json.loads(subprocess.check_output(jobs_command(scratch, "--json")))["jobs"]
        detail = json.loads(subprocess.check_output(jobs_command(scratch, "--json", listed[0]["id"])))["job"]
        if len(listed) != 8 or (detail["peak_rss_mib"] or 0) < 100:
            raise SystemExit("the workloads' processes were not accounted for")
        return figures


def report(scratch: Path) -> list[Figure]:
    """A million records of 500 users, beside the sqlite3 shell on the same file. They lack their details, which no list reads."""
    with busy_agent(scratch, children=0):
        pass
    path = scratch / "state/jobs.db"
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(
            f"""WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {RECORDS})
            INSERT INTO jobs SELECT NULL, 0, 3600000 + i % 9973 * 1000, i * 7919 % 3600000, i % 104729 * 10, 1000 + i % 500,
              'user' || (i % 500), 'account' || (i % 40), 'slurm', started_ms - ({RECORDS} - i) * 7000,
              started_ms - ({RECORDS} - i) * 7000 + 6000, 'gpu', 'train-resnet-' || (i % 5000), 10000000 + i, NULL, NULL, 0, 6000, 2,
              i % 1000000, i % 700000, 20000, 40000, 0, 0, 'mostly-idle', 1, NULL, NULL, NULL, NULL
              FROM n, (SELECT min(started_ms) AS started_ms FROM jobs)"""
        )
    (scratch / "state/agent.sock").unlink(missing_ok=True)
    total = json.loads(subprocess.check_output(jobs_command(scratch, "--json", "--limit", "1"), stderr=subprocess.DEVNULL))["total"]
    if total["jobs"] != RECORDS + 8:
        raise SystemExit("the records were not all read")

    def quietly(*options: str) -> list[str]:
        return ["sh", "-c", 'exec "$@" 2>/dev/null', "-", *jobs_command(scratch, *options)]

    by_user_sql = "SELECT user, count(*), sum(gpu_ms), sum(wasted_ms) AS w, sum(energy_j) FROM jobs GROUP BY user ORDER BY w DESC"
    worst, by_user, filtered, one, peer = median_costs(
        quietly(), quietly("--by", "user"), quietly("--user", "user7", "--since", "30d"), quietly("10500000"), ["sqlite3", str(path), by_user_sql]
    )
    (export,) = median_costs(quietly("--csv"), runs=1)
    return [
        Figure("the 50 most wasteful, with totals", worst.wall_s, "s", at_most=1),
        Figure("grouped by user", by_user.wall_s, "s", at_most=1),
        Figure("sqlite3, grouped by user", peer.wall_s, "s"),
        Figure("one user's last 30 days", filtered.wall_s, "s", at_most=1),
        Figure("finding one job", one.wall_s, "s", at_most=1),
        Figure("all of them as CSV, sorted", export.wall_s, "s"),
        Figure("memory for that", peak_mib(quietly("--csv")), "MiB"),
    ]
