"""gpuward jobs, on made-up processes and cgroups."""

import csv
import io
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from pytest import approx

from agents import eventually, parse_metrics
from support import GPUWARD, UUID, write, xid
from workloads import QUICK_JOBS, Jobs, Loads, as_json, process, slurm_cgroup

CONTAINER = "3f2a9c1b77d0" + "e" * 52
SLUID = "sAFDMAP1DAP700"


@pytest.fixture
def jobs(agent):
    agent.configure(QUICK_JOBS)
    return Jobs(agent.run)


@pytest.fixture
def loads(node):
    return Loads(node)


def test_processes_are_traced_to_their_workloads_through_each_layout_of_cgroups(agent, node, loads, jobs):
    cgroups = [
        "5:devices:/slurm/uid_0/job_11/step_batch/task_0\n4:cpu,cpuacct:/slurm/uid_0/job_11/step_batch\n0::/system.slice/slurmd.service\n",
        "6:freezer:/slurm_gpu07/uid_0/job_12/step_0\n",
        "0::/system.slice/gpu07_slurmstepd.scope/job_13/step_2/user/task_0\n",
        f"0::/hpc.slice/slurmstepd.scope/{SLUID}/step_0/user/task_0\n",
        f"0::/system.slice/docker-{CONTAINER}.scope\n",
        "0::/user.slice/user-7.slice/user@7.service/slurmstepd.scope/job_11/step_0\n",
    ]
    for gpu, cgroup in enumerate(cgroups):
        loads.work(gpu, process(node, 100 + gpu, cgroup=cgroup))
    process(node, 50, "slurmstepd")
    node.file("proc/50/cmdline", "slurmstepd: [14.3]\0")
    loads.work(6, process(node, 106, parent=process(node, 60, "bash", parent=50)))
    process(node, 51, "slurmstepd", uid=1000)
    node.file("proc/51/cmdline", "slurmstepd: [14.4]\0")
    loads.work(7, process(node, 107, uid=1000, parent=51), process(node, 108, "Xorg"))
    agent.start()

    jobs.watched("107", 1)
    expected = [("slurm", "11"), ("slurm", "12"), ("slurm", "13"), ("slurm", SLUID), ("docker", CONTAINER[:12]), ("process", "105"), ("slurm", "14"), ("process", "107")]
    assert sorted((job["kind"], job["id"]) for job in jobs.all()) == sorted(expected)
    for gpu, (_, name) in enumerate(expected):
        job = jobs.one(name)
        assert [device["uuid"] for device in job["devices"]] == [UUID[gpu]] and not job["is_estimate"]
    assert [jobs.one(job)["steps"][0]["id"] for job in ("11", "13", "14")] == ["11.batch", "13.2", "14.3"]


def scripted_slurm(node, job, gres, more=""):
    """A Slurm that knows one job, with a step running."""
    write(node.folder / "spool/gpu07_31.0", "")
    node.file("etc/slurm/slurm.conf", f"SlurmdSpoolDir={node.folder}/spool\n")
    record = f"""JobId=31 JobName=late
   {more}
   UserId=root(0) GroupId=root(0) MCS_label=N/A
   Priority=1 Nice=0 Account=vision QOS=normal
   JobState=RUNNING Reason=None Dependency=(null)
   Requeue=1 Restarts=0 BatchFlag=1
   RunTime=00:00:06 TimeLimit=00:30:00
   SubmitTime=1 EligibleTime=1
   StartTime={int(time.time()) - 100} EndTime=9999999999 Deadline=N/A
   Partition=gpu AllocNode:Sid=head:1
   ReqNodeList=(null) ExcNodeList=(null)
   NodeList=gpu[06-07]
   NumNodes=2 NumCPUs=12
   JOB_GRES=gpu:4
     Nodes=gpu06 CPU_IDs=0-3 Mem=0 GRES=gpu:2(IDX:0-1)
     Nodes=gpu07 CPU_IDs=0-3,8-11 Mem=0 GRES={gres}
   MinCPUsNode=1 MinMemoryNode=0
   Features=(null) DelayBoot=00:00:00
   OverSubscribe=OK Contiguous=0 Licenses=(null)
   Command=(null)
   WorkDir=/tmp""".replace("\n   \n", "\n")
    node.program("scontrol", f"""case "$*" in *"job 31"|*"job {SLUID}") echo '{record}';; listpids*) echo 'PID JOBID STEPID\n{job} 31 0';; esac""")
    node.program("sinfo", "exit 1")


def test_a_job_that_its_cgroup_names_by_sluid_gets_its_number(agent, node, loads, jobs):
    cgroup = f"system.slice/slurmstepd.scope/{SLUID}"
    loads.work(5, process(node, 100, cgroup=f"0::/{cgroup}/step_0/user/task_0\n"))
    node.file(f"sys/fs/cgroup/{cgroup}/memory.stat", f"anon {3 << 30}\nfile {9 << 30}\nfile_mapped {1 << 30}\n")
    scripted_slurm(node, 100, "nic:1(IDX:0),gpu:h100:2(IDX:2,5)", f"SLUID={SLUID}")
    agent.start()

    job = jobs.watched(SLUID, 3)
    assert [each["id"] for each in jobs.all()] == ["31"] and job["steps"][0]["id"] == "31.0"
    assert [device["uuid"] for device in job["devices"]] == [UUID[2], UUID[5]]
    assert (job["cpus_given"], job["nodes"], job["peak_rss_mib"]) == (8, 2, 4096)
    # It ran before the agent did: that time counts as held, and as nothing else.
    assert job["gpu_seconds"] == approx(2 * job["elapsed_seconds"], abs=0.1) and job["gaps"][0]["seconds"] >= 99
    assert job["energy_joules"] < 2 * 80 * (job["elapsed_seconds"] - 99)
    assert len(agent.values("DCGM_FI_DEV_GPU_TEMP", hpc_job="31")) == 2


def test_mig_devices_are_accounted_one_by_one(agent, node, loads, jobs):
    slices = [{"profile": "3g.40gb", "graphics_percent": 80, "sm_percent": 60}, {"profile": "1g.10gb"}]
    loads.set(0, mig=slices, power_w=400, processes=[{"pid": process(node, 100), "gpu_instance": 1}])
    second = "MIG-57a2d100-0000-4000-0002-000000000000"
    node.file(f"proc/{process(node, 200, cgroup=slurm_cgroup(31))}/environ", f"A=1\0CUDA_VISIBLE_DEVICES={second}\0")
    scripted_slurm(node, 200, "gpu:1g.10gb:1(IDX:0)")
    agent.start()

    busy, idle = jobs.watched("100")["devices"][0], jobs.watched("31")["devices"][0]
    assert (busy["mig_profile"], busy["gpu"], idle["uuid"]) == ("3g.40gb", UUID[0], second)
    assert (busy["utilization_percent"], busy["sm_activity_percent"]) == (approx(80), approx(60))
    assert busy["gpu_seconds"] == approx(busy["held_seconds"] * 3 / 7, rel=0.001)
    assert (busy["power_w"], idle["power_w"]) == (approx(300, rel=0.05), approx(100, rel=0.05)) and busy["is_estimate"]
    assert agent.values("DCGM_FI_DEV_FB_USED", hpc_job="31", GPU_I_ID="2") and "share of its GPU's" in jobs.text("31")


def test_a_shared_gpu_is_divided_as_an_estimate_and_a_programs_fault_goes_to_its_owner(agent, node, loads, jobs):
    users = [{"pid": process(node, 100), "memory_mib": 10, "utilization": 60}, {"pid": process(node, 101), "memory_mib": 30, "utilization": 20}]
    loads.set(0, processes=users, utilization=80, sm_percent="unsupported", power_w=400)
    agent.start()
    jobs.watched("100", 3)
    node.log(xid(31, "pid=101, name=python, Ch 00000008"))

    second, first = jobs.one("101", lambda job: job["faults"]), jobs.one("100")
    assert [(job["utilization_percent"], job["peak_memory_mib"]) for job in (first, second)] == [(approx(60), 10), (approx(20), 30)]
    assert first["devices"][0]["power_w"] == approx(300, rel=0.05) and first["is_estimate"] and "estimate" in jobs.text("100")
    assert first["gpu_seconds"] == approx(first["elapsed_seconds"] / 2, rel=0.01)
    assert first["sm_activity_percent"] is None and first["wasted_gpu_hours"] == approx(0.2 * first["gpu_hours"], rel=0.02)
    assert second["diagnoses"][0] == "application-fault" and second["faults"][0]["is_certain"] and first["faults"] == []


def test_only_a_fault_that_is_surely_the_programs_is_laid_at_its_door(agent, node, loads, jobs):
    for gpu in 0, 1:
        loads.work(gpu, process(node, 100 + gpu))
    agent.start()
    jobs.watched("100", 1)
    node.log(xid(109, "pid=100, name=python, Ch 00000008, errorString CTX SWITCH TIMEOUT"), xid(31, "pid=999, name=other, Ch 00000008", gpu=1))
    disputed, bystander = (jobs.one(pid, lambda job: job["faults"]) for pid in ("100", "101"))
    assert disputed["faults"][0]["blame"] == "none" and "context-switch-timeout" in jobs.text("100")
    assert not bystander["faults"][0]["is_certain"] and "may have been another" in bystander["diagnosis"][0]["advice"]


def test_a_pid_that_is_used_again_is_another_workload(agent, node, loads, jobs):
    loads.work(0, process(node, 100, "first"))
    agent.start()
    jobs.watched("100", 2)
    process(node, 100, "second", uid=65534, started=86400 * 100)
    runs = jobs.one("100", lambda job: job["name"] == "second" and job["gpu_seconds"] > 0)["runs"]
    assert [(run["name"], run["user"], run["state"]) for run in runs] == [("first", "root", "finished"), ("second", "nobody", "running")]


def test_a_pause_is_a_gap_and_a_reboot_ends_what_was_running(agent, node, loads, jobs):
    loads.work(0, process(node, 100), percent=50)
    agent.start()
    jobs.watched("100", 2)
    assert agent.run("agent", "pause").returncode == 0
    time.sleep(3)
    assert agent.run("agent", "resume").returncode == 0
    job = jobs.watched("100", 4)
    assert len(job["runs"]) == 1 and job["gaps"] and job["gap_seconds"] >= 3 and job["utilization_percent"] == approx(50)
    assert "Not watched for" in jobs.text("100") and "*" in jobs.text()

    agent.kill()
    assert "no agent" in (done := jobs.run()).err or "does not answer" in done.err
    assert "pid 100" in done.out
    loads.work(0)
    agent.reboot("second")
    assert jobs.finished("100")["end_is_estimate"]


def test_lists_are_filtered_grouped_and_sorted(agent, node, loads, jobs):
    for gpu, (uid, percent) in enumerate([(0, 90), (65534, 10), (65534, 50)]):
        loads.work(gpu, process(node, 100 + gpu, uid=uid), percent=percent, power_w=700 - 200 * gpu)
    agent.start()
    jobs.watched("100", 2)
    loads.work(2)
    jobs.finished("102")

    def ids(*options):
        return [job["id"] for job in jobs.all(*options)]

    assert ids() == ["101", "102", "100"] and ids("--sort", "energy", "--limit", "2") == ["100", "101"]
    assert ids("--user", "nobody") == ids("-u", "65534") == ["101", "102"] and ids("--finished") == ["102"] and ids("--running") == ["101", "100"]
    assert ids("--since", "1h") == ids("--since", "2020-01-01", "--until", "2200-01-01T12:00+02:00") == ids()
    assert ids("--until", "1h") == ids("--account", "x' OR 1=1 --") == ids("--kind", "slurm") == []
    assert ids("--since", "2200-01-01") == ["101", "100"]
    grouped = as_json(jobs.run("--by", "user", "--json"))
    assert [(group["user"], group["jobs"]) for group in grouped["groups"]] == [("nobody", 2), ("root", 1)]
    assert grouped["total"]["gpu_seconds"] == approx(sum(group["gpu_seconds"] for group in grouped["groups"]))
    assert "The first 1 of 3" in jobs.text("--limit", "1") and "(none)" in jobs.text("--by", "account")
    assert [row["id"] for row in csv.DictReader(io.StringIO(jobs.text("--csv")))] == ids()
    assert [row["uuid"] for row in csv.DictReader(io.StringIO(jobs.text("101", "--csv")))] == [UUID[1]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--since", "yesterday"], "--since must be"),
        (["--until", "2026-02-30"], "--until must be"),
        (["--limit", "many"], "--limit must be"),
        (["--compare", "7"], "needs two runs"),
        (["7", "--by", "user"], "with an ID"),
        (["--json", "--csv"], "exclude each other"),
        (["--by", "colour"], "colour"),
    ],
)
def test_a_wrong_option_is_a_usage_error(jobs, arguments, words):
    done = jobs.run(*arguments)
    assert done.returncode == 64 and words in done.err and done.out == ""


def test_names_stay_text(agent, node, loads, jobs):
    names = ['=1+1,"x"', "a\x1b[2J\nb) (", "\udcff\udcfe"]
    for gpu, name in enumerate(names):
        loads.work(gpu, process(node, 100 + gpu, name), percent=10 * gpu)
    agent.start()
    jobs.watched("100", 1)
    for arguments in [], ["101"], ["--by", "name"], ["--csv"], ["--json"], ["101", "--compare", "102"]:
        assert "\x1b" not in jobs.text(*arguments)
    assert [row["name"] for row in csv.DictReader(io.StringIO(jobs.text("--csv")))] == ["'=1+1,\"x\"", "a\\x1b[2J b) (", "\\xff\\xfe"]
    assert [job["name"] for job in jobs.all()][:2] == [names[0], "a\x1b[2J b) ("]


def test_the_job_mapping_folder_labels_each_series_once_for_each_job(agent, node, loads, jobs):
    folder = node.folder / "mapping"
    write(folder / "0", '\ufeff51\r\n"52"\n\n51\n')
    write(folder / "2.2", "53")
    write(folder / "notes", "54")
    os.mkfifo(folder / "3")
    (folder / "4").symlink_to(write(node.folder / "secret", "55"))
    loads.set(2, mig=[{"profile": "1g.10gb"}, {"profile": "1g.10gb"}])
    loads.work(1, process(node, 100, cgroup=slurm_cgroup(56)))
    agent.start("--hpc-job-mapping-dir", folder)

    def labelled():
        series = [labels for name, labels, _ in parse_metrics(agent.page()) if name == "DCGM_FI_DEV_GPU_TEMP"]
        return [(labels["gpu"], labels.get("GPU_I_ID"), labels["hpc_job"]) for labels in series if "hpc_job" in labels]

    eventually(lambda: len(labelled()) == 4)
    assert labelled() == [("0", None, "51"), ("0", None, '\\"52\\"'), ("1", None, "56"), ("2", "2", "53")]
    (folder / "0").unlink()
    loads.work(1)
    eventually(lambda: labelled() == [("2", "2", "53")])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_an_ordinary_user_sees_only_their_own_workloads(agent, node, loads, jobs):
    loads.work(0, process(node, 100, uid=65534, cgroup=slurm_cgroup(61)))
    loads.work(1, process(node, 101, uid=1, cgroup=slurm_cgroup(62)))
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        agent.state = Path(name) / "state"
        program = shutil.copy(GPUWARD, name)
        agent.start()
        jobs.watched("62", 1)

        def as_nobody(*command):
            return subprocess.run(command, user=65534, group=65534, extra_groups=[], cwd="/", capture_output=True, text=True, timeout=60)

        def ask(request):
            script = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); s.sendall(sys.argv[2].encode()); print(s.makefile().read())"
            return as_nobody("/usr/bin/python3", "-c", script, agent.state / "agent.sock", request).stdout

        theirs = Jobs(lambda *arguments: as_nobody(program, *arguments, "--state-dir", agent.state))
        assert [job["id"] for job in theirs.all()] == ["61"] and theirs.one("61")["steps"] and theirs.all("--user", "1") == []
        assert as_json(theirs.run("--by", "user", "--json"))["total"]["jobs"] == 1
        for arguments in ["62"], ["62.0"], ["61", "--compare", "62"]:
            assert (done := theirs.run(*arguments)).returncode == 3 and "only root sees" in done.stderr
        body = json.dumps({"owner": 1, "id": "62"})
        answer = ask(f"POST /local/jobs HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n{body}")
        assert " 200 " in answer and '"62"' not in answer
        page = ask("GET /metrics HTTP/1.0\r\n\r\n")
        assert 'hpc_job="61"' in page and 'hpc_job="62"' not in page
        eventually(lambda: '"61"' in (peers := ask("GET /local/peers HTTP/1.0\r\n\r\n")) and '"other-' in peers)
        assert '"62"' not in ask("GET /local/peers HTTP/1.0\r\n\r\n")
        assert all(as_nobody("cat", file).returncode != 0 for file in agent.state.glob("jobs.db*")) and (agent.state / "jobs.db").exists()

        # More than one answer of the agent holds.
        with sqlite3.connect(agent.state / "jobs.db") as database:
            rows = [(index, index, index) for index in range(4500)]
            columns = "is_step, gpu_ms, wasted_ms, uid, kind, started_ms, ended_ms, id, elapsed_ms, gpus, gap_ms, is_estimate, diagnoses, is_closed"
            database.executemany(f"INSERT INTO jobs ({columns}) VALUES (0, 1, ?, 65534, 'process', ?, 9e12, ?, 1, 1, 0, 0, '', 1)", rows)
        database.close()
        assert len({(job["kind"], job["id"]) for job in theirs.all()}) == 4501 and len(theirs.all("--limit", "2001")) == 2001


def test_a_damaged_database_is_set_aside_and_one_from_a_later_version_is_left_alone(agent, node, loads, jobs):
    path = write(agent.state / "jobs.db", "not a database" * 1000)
    assert (done := jobs.run()).returncode == 3 and str(path) in done.err
    loads.work(0, process(node, 100))
    agent.start()
    assert jobs.one("100") and len(list(agent.state.glob("jobs.db.damaged-*"))) == 1
    agent.stop()

    database = sqlite3.connect(path)
    database.execute("PRAGMA user_version = 99")
    database.close()
    before = path.read_bytes()
    agent.start().wait_rounds(15)
    assert "schema version 99" in jobs.run().err and agent.status()["verdict"] == "healthy"
    agent.stop()
    assert path.read_bytes() == before
