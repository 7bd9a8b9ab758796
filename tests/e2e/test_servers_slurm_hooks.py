"""The prolog, epilog and health check, and the lines that set them up, on a real Slurm."""

import json

import pytest

from agents import eventually
from slurm_rig import cluster
from support import xid

GSP_HANG = xid(119, "Timeout waiting for RPC from GSP", gpu=1)
JOB = {"SLURM_JOB_ID": "7", "SLURM_JOB_UID": "1000", "SLURM_JOB_GPUS": "1", "CUDA_VISIBLE_DEVICES": "1"}


def hook(member, name, *arguments, **variables):
    """With no more than Slurm gives it."""
    env = {**member.node.env, **JOB, "SLURMD_NODENAME": member.name, "PATH": "", "SLURM_CONF": "", **variables}
    return member.slurm.gpuward("slurm", name, "--root", member.node.root, *arguments, env=env)


def test_jobs_that_would_fail_on_one_node_are_kept_off_it_and_requeued(fleet):
    slurm, bad = fleet.slurm, fleet.start(agents=False, mode="drain", slurm="prolog_test = 1")
    bad.faults({0: {"skips": {"sweep": 1}}})
    job = slurm.submit("--gres=gpu:1", script="true")
    eventually(lambda: slurm.job(job, "%T") == "COMPLETED", 90)
    assert slurm.job(job, "%N") != bad.name and "Restarts=1" in slurm.output("scontrol", "show", "job", job)
    assert bad.reason == "gpuward: test-wrong-result GPU0, action service-hardware [draining]"


def test_a_job_that_spans_nodes_outlives_a_fault_before_its_first_step(fleet):
    slurm, (_, bad) = fleet.slurm, fleet.start(2, mode="drain")
    job = slurm.submit("--gres=gpu:1", "-w", "node-[40-41]", script="touch begun; until [ -e go ]; do sleep .1; done; srun true")
    eventually((slurm.folder / "begun").exists)
    bad.logs(GSP_HANG)
    bad.wait_for_reason("[draining]")
    (slurm.folder / "go").touch()
    eventually(lambda: slurm.job(job, "%T") == "COMPLETED")
    assert "Restarts=0" in slurm.output("scontrol", "show", "job", job)


def test_the_prolog_tests_the_gpus_that_slurm_means(fleet):
    member = fleet.start(agents=False, mode="drain", slurm="prolog_test = 1")
    member.faults({1: {"skips": {"sweep": 1}}})
    fleet.slurm.conf.with_name("gres.conf").write_text("Name=gpu Type=v100 File=/dev/nvidia[0,2-4]\n")
    assert hook(member, "prolog").returncode == 0
    (run,) = json.loads(member.run("history", "--tests", "--json").out)["tests"]
    assert [result["index"] for result in run["results"]] == [2]


def test_the_prolog_refuses_a_job_that_slipped_in_before_the_drain(fleet):
    bad = fleet.start(mode="drain")
    assert hook(bad, "prolog").returncode == 0
    bad.logs(GSP_HANG)
    bad.wait_for_reason("[held]")
    assert hook(bad, "prolog").returncode == 1
    assert hook(bad, "prolog", "--dry-run").returncode == hook(bad, "prolog", SLURM_JOB_GPUS="", CUDA_VISIBLE_DEVICES="").returncode == 0
    fleet.node("freeze")
    assert hook(bad, "prolog").returncode == 0


@pytest.mark.parametrize("name", ["prolog", "epilog", "healthcheck"])
def test_a_failure_of_gpuward_itself_never_drains(fleet, name):
    member = fleet.start(agents=False, mode="drain", slurm="prolog_test = 1")
    for trouble in {"errors": {"nvmlInit_v2": "crash"}}, {"errors": {"cuInit": 999}}:
        member.faults({}, **trouble)
        assert hook(member, name).returncode == 0
    member.node.configure("[remedy]\nmood = 1\n")
    done = hook(member, name)
    assert done.returncode == 0 and "gpuward.toml:2: unknown key 'mood'" in done.stderr
    assert not member.is_drained


@pytest.mark.parametrize("name", ["epilog", "healthcheck"])
def test_with_no_agent_the_other_hooks_find_a_fault_themselves(fleet, name):
    bad = fleet.start(agents=False, mode="drain")
    bad.logs(GSP_HANG)
    assert (hook(bad, "prolog").returncode, bad.is_drained) == (0, False)
    assert (hook(bad, name).returncode, bad.reason) == (0, "gpuward: xid:119 GPU1 firmware-fault, action reset-gpu [draining]")
    fleet.node("resume", bad.name)
    for _ in range(2):
        assert (hook(bad, name).returncode, bad.is_drained) == (0, False)


@pytest.mark.parametrize(
    "files, is_left_over",
    [
        ({"cgroup": "0::/system.slice/slurmstepd.scope/job_7/step_0/user/task_0\n"}, True),
        ({"cgroup": "0::/system.slice/slurmstepd.scope/sAFDMAP1DAP700/step_0/user/task_0\n"}, True),
        ({"cgroup": "0::/user.slice\n", "status": "Name:\tx\nUid:\t1000\t1000\n", "environ": "A=b\0SLURM_JOB_ID=7\0"}, True),
        ({"cgroup": "0::/system.slice/slurmstepd.scope/job_77/step_0\n", "status": "Name:\tx\nUid:\t1000\n", "environ": "SLURM_JOB_ID=7\0"}, False),
        ({"cgroup": "0::/user.slice\n", "status": "Name:\tx\nUid:\t1001\n", "environ": "SLURM_JOB_ID=7\0"}, False),
    ],
    ids=["cgroup", "sluid", "environment", "another-job", "another-user"],
)
def test_a_process_that_outlives_its_job_drains_the_node_until_it_ends(fleet, files, is_left_over):
    fleet.members[0].faults({1: {"processes": [{"pid": 900, "memory_mib": 3}]}})
    member = fleet.start(slurm='leftover_wait = "300ms"', stable_for="2s", patience="1s", hold_at=1)
    for name, content in files.items():
        member.node.file(f"proc/900/{name}", content)
    assert (hook(member, "epilog", SLURM_JOB_SLUID="sAFDMAP1DAP700").returncode, member.is_drained) == (0, is_left_over)
    if is_left_over:
        assert member.reason.startswith("gpuward: leftover-process GPU1")
        assert "process 900 of job 7" in eventually(lambda: member.check()["findings"])[0]["summary"]
        member.wait_for_step("idle: ")
        for _ in range(3):  # well past its patience
            member.lets_turns_pass()
        member.faults({})
        member.wait_for_step("back in service")
        assert "testing: level 1" in member.steps()


def test_what_setup_prints_works_in_slurm_and_passes_lint(tmp_path):
    with cluster(tmp_path) as slurm:
        scripts = tmp_path / "it's here"
        scripts.mkdir()
        setup = ["slurm", "setup", "--dir", tmp_path, "--state-dir", scripts]
        assert {"PrologFlags=Alloc", "SchedulerParameters=nohold_on_prolog_fail"} <= set(slurm.gpuward(*setup).stdout.splitlines()) and not list(tmp_path.glob("gpuward-*"))
        slurm.configure(slurm.gpuward(*setup, "--write").stdout).start()
        assert slurm.output("srun", "--gres=gpu:1", "echo", "ran") == "ran"
        eventually(lambda: set(slurm.states().values()) == {"idle"})
        assert slurm.run(tmp_path / "gpuward-healthcheck").returncode == 0 and (scripts / "healthcheck.lock").exists()
        assert "nohold" not in slurm.gpuward("slurm", "lint", slurm.conf.parent, "--node", "node-40").stdout

        prolog = tmp_path / "gpuward-prolog"
        prolog.write_text(prolog.read_text().replace("/gpuward slurm", "/uninstalled slurm"))
        assert slurm.output("srun", "--gres=gpu:1", "echo", "ran") == "ran"
