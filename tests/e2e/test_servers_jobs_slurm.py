"""Accounting for jobs, on a real Slurm."""

import time

from pytest import approx

from agents import eventually
from slurm_fleet import Fleet
from slurm_rig import cluster
from support import UUID, xid
from workloads import QUICK_JOBS, Jobs, Loads, use_real_processes


class Site:
    """node-40, with its agent."""

    def __init__(self, fleet, more=""):
        self.slurm = fleet.slurm
        self.member = fleet.start(agents=False, mode="report", more=QUICK_JOBS + more)
        use_real_processes(self.member.node)
        self.loads = Loads(self.member.node, count=4)
        for gpu, watts in enumerate([300, 420, 150, 200]):
            self.loads.set(gpu, power_w=watts)
        self.member.start_agent()
        self.jobs = Jobs(lambda *arguments: self.slurm.gpuward(*arguments, "--root", self.member.node.root))
        self.jobs.all()
        time.sleep(2)  # Slurm's times are cut to whole seconds, and so can reach back to before the first sample

    def submit(self, *options, script="sleep 600"):
        return self.slurm.submit("-w", "node-40", *options, script=script)

    def pid_in(self, name):
        path = self.slurm.folder / name
        return int(eventually(lambda: path.exists() and path.read_text()))

    def times(self, job):
        text = self.slurm.output("squeue", "-h", "-t", "all", "-j", job, "-o", "%S %e", env={"SLURM_TIME_FORMAT": "%s"})
        return map(int, text.split())


def test_jobs_get_their_energy_and_gpu_seconds_across_a_kill_of_the_agent(fleet):
    site = Site(fleet)
    jobs, loads = site.jobs, site.loads
    train = site.submit("--gres=gpu:2", "-J", "train", "-A", "vision", script="srun sh -c 'echo $$ > pid; while :; do :; done'")
    loads.work(0, site.pid_in("pid"))
    idle = site.submit("--gres=gpu:1")
    site.submit()
    jobs.watched(idle, 4)
    assert f'hpc_job="{train}"' in site.member.metrics() and f'hpc_job="{idle}"' in site.member.metrics()

    site.member.kill_agent()
    loads.set(0, power_w=650)  # which only the counter can tell of
    time.sleep(3)
    loads.set(0, power_w=300)
    site.member.start_agent()
    jobs.watched(train, 9)
    site.member.logs(xid(48, "An uncorrectable double bit error", gpu=2))
    jobs.one(idle, lambda job: job["faults"])
    site.slurm.output("scancel", train, idle)

    for name, gpus in (train, [0, 1]), (idle, [2]):
        job, (start, end) = jobs.finished(name), site.times(name)
        assert [device["uuid"] for device in job["devices"]] == [UUID[gpu] for gpu in gpus]
        assert job["gpu_seconds"] == approx(len(gpus) * (end - start), rel=0.01)
        assert job["energy_joules"] == approx(sum(loads.joules(gpu, start, end) for gpu in gpus), rel=0.01)
        assert max(gap["seconds"] for gap in job["gaps"]) >= 3
    first, second = jobs.finished(train), jobs.finished(idle)
    assert first["faults"] == [] and [(fault["code"], fault["gpu"]) for fault in second["faults"]] == [("xid:48", UUID[2])]
    assert first["diagnoses"][0] == "some-gpus-unused" and second["diagnoses"] == ["hardware-fault", "gpus-unused"]
    assert (first["name"], first["account"], first["partition"], first["user"]) == ("train", "vision", "gpu", "root")
    assert first["host"]["cpus"] > 0.1 > second["host"]["cpus"] and second["peak_rss_mib"] > 1
    assert [step["id"] for step in first["steps"]] == [f"{train}.0"] and jobs.one(f"{train}.0")["utilization_percent"] == approx(90)
    assert {job["id"] for job in jobs.all()} == {train, idle} and "hpc_job" not in site.member.metrics()


def test_arrays_requeued_jobs_bare_allocations_and_short_jobs_are_each_told_apart(fleet):
    site = Site(fleet)
    jobs = site.jobs
    array = site.submit("--gres=gpu:1", "--array=3-4", script="sleep 2")
    again = site.submit("--gres=gpu:1", "--requeue")
    site.slurm.output("salloc", "--no-shell", "-w", "node-40", "--gres=gpu:1", "-J", "parked")
    parked = site.slurm.output("squeue", "-h", "-n", "parked", "-o", "%A")
    assert jobs.watched(parked, 2)["devices"][0]["is_allocated"]
    jobs.watched(again, 2)
    site.slurm.output("scontrol", "requeue", again)
    site.slurm.output("scancel", parked)

    tasks = [jobs.finished(f"{array}_{task}") for task in (3, 4)]
    assert tasks[0]["devices"][0]["uuid"] != tasks[1]["devices"][0]["uuid"]
    assert {task["id"] for task in jobs.all(array)} == {f"{array}_3", f"{array}_4"}
    start, end = site.times(parked)
    assert jobs.finished(parked)["gpu_seconds"] == approx(end - start, abs=0.01)
    latest = jobs.one(again, lambda job: len(job["runs"]) == 2)
    assert [(run["restarts"], run["state"]) for run in latest["runs"]] == [(0, "finished"), (1, "running")]
    assert jobs.one(f"{again}@1")["restarts"] == 0


def test_a_job_behind_a_busy_one_gets_none_of_its_load_and_holds_its_gpus_while_suspended(fleet):
    site = Site(fleet)
    busy = site.submit("--gres=gpu:4", script="echo $$ > pid; sleep 600")
    site.loads.work(0, site.pid_in("pid"))
    behind = site.submit("--gres=gpu:4")
    site.jobs.watched(busy, 2)
    site.slurm.output("scancel", busy)
    site.loads.work(0)
    site.jobs.watched(behind, 1)
    site.slurm.output("scontrol", "suspend", behind)
    held = site.jobs.watched(behind, 7)["gpu_seconds"]
    site.slurm.output("scancel", behind)
    job = site.jobs.finished(behind)
    assert job["diagnoses"] == ["gpus-unused"] and job["peak_memory_mib"] == 0 and job["gpu_seconds"] >= held - 4


def test_a_name_that_imitates_a_record_changes_nothing(fleet):
    site = Site(fleet)
    honest = site.submit("--gres=gpu:1")
    site.jobs.one(honest)
    record = site.slurm.output("scontrol", "-d", "show", "job", honest).replace("root(0)", "ada(7)")
    head = record[record.index("\n") : record.index("\n   MinCPUsNode")]
    for name in f"x{head}", f"y\n\nJobId={honest} JobName=z\n   UserId=ada(7) GroupId=ada(7)":
        liar = site.submit("--gres=gpu:1", "-J", name[:1000])
        job = site.jobs.one(liar)
        assert job["user"] == "root" and job["name"] == name[:256].replace("\n", " ") and job["devices"][0]["uuid"] != UUID[0]
    assert site.jobs.one(honest)["user"] == "root"


def test_the_epilog_writes_the_summary_where_sacct_shows_it(tmp_path):
    with cluster(tmp_path) as slurm:
        site = Site(Fleet(slurm, slurm.start_accounting()), "admin_comment = true\n")
        array = site.submit("--gres=gpu:1", "--array=0-1", script="sleep $((7 - 6 * SLURM_ARRAY_TASK_ID))")
        noted = site.submit("--gres=gpu:1", script="sleep 3")
        slurm.output("scontrol", "update", f"job={noted}", "AdminComment=Keep")

        def comments():
            return dict(line.split("|") for line in slurm.output("sacct", "-XnP", "-o", "JobID,AdminComment").splitlines())

        eventually(lambda: comments().get(f"{array}_0"), 60)
        assert comments()[f"{array}_0"].startswith("gpuward: 1 gpu, 0.00") and comments()[f"{array}_0"].endswith(" wh; gpus-unused")
        assert comments()[f"{array}_1"].startswith("gpuward: 1 gpu") and "unused" not in comments()[f"{array}_1"]
        assert comments()[noted] == "Keep"
