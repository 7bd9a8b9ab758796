"""The operator's questions about use, on one node on which all these jobs run at once."""

import threading
import time

import pytest
from pytest import approx

from agents import Agent
from support import Node
from workloads import QUICK_JOBS, Jobs, Loads, as_json, process, replace, slurm_cgroup

GIB = 1 << 30
GOOD, THIN, STORAGE, CPU, HOT, SMALL, BEFORE, AFTER = map(str, range(1, 9))


def cgroup_counters(node, job, seconds, cpus=1.0, stalled=0.0, read_per_s=0):
    for folder in f"job_{job}", f"job_{job}/step_0":
        files = {
            "cpu.stat": f"usage_usec {int(seconds * cpus * 1e6)}\nuser_usec 0\n",
            "memory.stat": f"anon {2 * GIB}\nfile {50 * GIB}\nfile_mapped 0\n",
            "io.stat": f"259:0 rbytes={int(seconds * read_per_s)} wbytes=0 rios=1 wios=0\n",
            "io.pressure": f"some avg10=0.00 avg60=0.00 avg300=0.00 total={int(seconds * stalled * 1e6)}\nfull avg10=0.00 total=0\n",
        }
        for name, text in files.items():
            replace(node.root / "sys/fs/cgroup/system.slice/slurmstepd.scope" / folder / name, text)


def keep_counting(node, stop):
    start = time.monotonic()
    while not stop.wait(0.02):
        seconds = time.monotonic() - start
        cgroup_counters(node, GOOD, seconds, cpus=2.5)
        cgroup_counters(node, STORAGE, seconds, cpus=0.2, stalled=0.7, read_per_s=GIB / 2)
        process(node, int(CPU) + 100, cgroup=slurm_cgroup(CPU), cpu_ticks=seconds * 400)
        ticks, sectors, busy = int(seconds * 1000), int(seconds * GIB / 1024), int(seconds * 950)
        replace(node.root / "proc/stat", f"cpu  {ticks} 0 0 {2 * ticks} {ticks} 0 0 0 0 0\n")
        disks = [f"259 0 {name} 1 0 {sectors} 0 0 0 0 0 0 {busy} 0\n" for name in ("nvme0n1", "nvme0n1p1")]
        replace(node.root / "proc/diskstats", "".join(disks) + "8 0 sda 1 0 0 0 0 0 0 0 0 0 0\n")


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    node = Node(tmp_path_factory.mktemp("use"))
    agent = Agent(node)
    agent.configure(QUICK_JOBS)
    loads = Loads(node, count=14, memory_mib=81559)
    full = {"percent": 98, "memory_used_mib": 70000, "power_w": 680}
    plans = [
        (GOOD, full),
        (THIN, {**full, "sm_percent": 12, "power_w": 200}),
        (STORAGE, {**full, "percent": 20}),
        (CPU, {**full, "percent": 35}),
        (HOT, {**full, "clock_reasons": 0x20, "sm_clock": 1100, "temperature": 86}),
        (SMALL, {"percent": 40, "sm_percent": 10, "memory_used_mib": 6000}),
        *[(BEFORE, {**full, "nvlink_mib_per_s": 10_000})] * 4,
        *[(AFTER, {**full, "nvlink_mib_per_s": rate}) for rate in (6_000, 6_000, 1_000, 6_000)],
    ]
    for gpu, (job, load) in enumerate(plans):
        loads.work(gpu, process(node, int(job) + 100, cgroup=slurm_cgroup(job)), **load)
    stop = threading.Event()
    counter = threading.Thread(target=keep_counting, args=(node, stop))
    counter.start()
    try:
        agent.start()
        jobs = Jobs(agent.run)
        jobs.watched(AFTER, 10)
        yield jobs
    finally:
        stop.set()
        counter.join()
        agent.stop()


def test_nodes_look_busy_and_throughput_is_low(jobs):
    listed = jobs.all()
    assert [job["id"] for job in listed[:4]] == [SMALL, THIN, STORAGE, CPU]
    thin = listed[1]
    assert (thin["utilization_percent"], thin["sm_activity_percent"], thin["peak_memory_mib"]) == (approx(98), approx(12), 70000)
    assert thin["energy_joules"] == approx(200 * thin["gpu_seconds"], rel=0.02) and thin["wasted_gpu_hours"] == approx(0.88 * thin["gpu_hours"], rel=0.01)
    assert thin["diagnoses"] == ["low-sm-activity"] and "low-sm-activity" in jobs.text()


def test_a_run_is_slower_than_before_while_sm_and_power_read_full(jobs):
    changes = {entry["id"]: entry for entry in as_json(jobs.run(AFTER, "--compare", BEFORE, "--json"))["comparison"] if entry["change"]}
    assert list(changes) == ["nvlink_bytes_per_second", "least_nvlink_bytes_per_second"]
    assert changes["nvlink_bytes_per_second"]["value"] / changes["nvlink_bytes_per_second"]["other_value"] == approx(0.475, rel=0.02)
    assert "NVLink throughput per GPU fell from 19." in jobs.text(AFTER, "--compare", BEFORE)
    assert "\nnvlink_bytes_per_second," in jobs.text(AFTER, "--compare", BEFORE, "--csv")
    (diagnosis,) = jobs.one(AFTER)["diagnosis"]
    assert diagnosis["id"] == "nvlink-uneven" and diagnosis["evidence"][0].startswith("GPU 12: ") and jobs.one(BEFORE)["diagnosis"] == []


def test_storage_may_be_starving_the_gpus(jobs):
    job = jobs.one(STORAGE)
    then = job["host_while_idle"]
    assert job["diagnoses"] == ["storage-starved"] and then["io_wait_percent"] == approx(25, abs=1)
    assert then["disk_utilization_percent"] == approx(95, abs=10) and then["disk_bytes_per_second"] == approx(GIB / 2, rel=0.2)
    assert then["read_bytes_per_second"] == approx(GIB / 2, rel=0.1) and then["io_stall_percent"] == approx(70, abs=7)
    assert "while the GPUs were idle, the busiest disk was" in jobs.text(STORAGE)


def test_how_is_my_running_job_doing(jobs):
    for name in GOOD, f"{GOOD}.0":
        job, text = jobs.one(name), jobs.text(name)
        assert (job["state"], job["diagnoses"], job["peak_rss_mib"]) == ("running", [], 2048) and job["host"]["cpus"] == approx(2.5, rel=0.1)
        assert "of 4 CPUs busy, RSS 2.00 GiB" in text and "utilisation 98%" in text and "|@@@@" in text and "Nothing that was measured" in text


def test_a_job_that_is_short_of_cpus_throttled_or_small_is_told_so(jobs):
    assert [jobs.one(job)["diagnoses"] for job in (CPU, HOT, SMALL)] == [["cpu-starved"], ["throttled"], ["fits-mig"]]
    hot = jobs.one(HOT)["devices"][0]
    assert hot["throttled_seconds"] == approx(hot["observed_seconds"]) and "1g.10gb" in jobs.text(SMALL)
