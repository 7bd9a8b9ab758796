"""`gpuward node drain`, `resume`, `maintain` and `list`, on a real Slurm."""

import json
import subprocess

import pytest

from agents import eventually
from support import GPUWARD

STUCK_BIT = {"stuck": {"offset": 1 << 20, "bit": 3, "value": 1}}


def results(done):
    return [node["result"] for node in json.loads(done.stdout)["nodes"]]


def test_nodes_are_drained_listed_and_resumed_by_host_list(fleet):
    first = fleet.start()
    assert fleet.node("drain", "node-[40-41]", "--dry-run").stdout == "node-[40-41]: would be drained\n"
    assert not first.is_drained
    reason = "it's \"$(reboot)\"; a=b | c\n\x1b[2J"
    assert fleet.node("drain", "node-[40-41],node-40", "--reason", reason, "--wait").stdout == "node-[40-41]: drained, and has no job\n"
    first.lets_turns_pass()
    listed = json.loads(fleet.node("list", "node-[40,42]", "--json").stdout)
    assert [(node["in_service"], node["out_by"], node["step"]) for node in listed["nodes"]] == [(False, "request", "manual"), (True, None, None)]
    assert listed["nodes"][0]["reason"] == "gpuward: it's \"$(reboot)\"; a=b | c\\x0a\\x1b[2J [manual]"
    assert fleet.node("resume", "node-[40-42]").stdout == "node-[40-41]: resumed\nnode-42: in service already\n"
    assert not first.is_drained


@pytest.mark.parametrize("nodes, message", [("node-[40-44]", "no such node in any partition: node-[43-44]"), ("node-[40", "has no ']'"), ("ALL", "no such node")])
def test_a_wrong_name_changes_nothing(fleet, nodes, message):
    done = fleet.node("drain", nodes)
    assert (done.returncode, message in done.stderr, set(fleet.slurm.states().values())) == (64, True, {"idle"})


def test_a_user_without_the_right_is_told_so(fleet):
    as_nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    fleet.slurm.output("cp", fleet.slurm.conf, "/run/slurm.conf")
    done = fleet.slurm.run(*as_nobody, GPUWARD, "node", "drain", "node-[40-41]", env={"SLURM_CONF": "/run/slurm.conf"})
    assert done.returncode == 3 and "this takes root, SlurmUser or a Slurm administrator" in done.stdout and "not tried" in done.stdout


def test_a_repaired_node_returns_only_after_its_test(fleet):
    member = fleet.start(mode="report")
    member.faults({1: STUCK_BIT})
    fleet.node("drain", member.name)
    assert fleet.node("resume", member.name, "--test", "2").returncode == 0
    assert "GPU 1 has faulty memory" in member.wait_for_reason("[test-failed]")
    member.faults({1: {"uuid": "GPU-11111111-2222-3333-4444-555555555555"}})
    member.kill_agent()
    member.start_agent()
    fleet.node("resume", member.name, "--test", "3")
    member.wait_for_step("back in service")
    assert "testing: the level 3 test passed" in member.steps()


def test_maintenance_rolls_a_node_at_a_time_and_waits_for_jobs(fleet):
    slurm = fleet.slurm
    members = fleet.start(3, mode="report")
    job = fleet.occupy(members[0])
    script = fleet.script("update", f'echo "$1 $2 $(sinfo -h -t drain -o %N)" >> {slurm.folder}/updated')
    command = slurm.inside(GPUWARD, "node", "maintain", "node-[40-42]", "--root", members[2].node.root, "--json", "--", script, "on-{}", "[a,b]")
    rolling = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=slurm.env)
    assert any("waiting for its jobs to end" in line for line in rolling.stderr)
    members[0].lets_turns_pass()
    assert not (slurm.folder / "updated").exists() and slurm.job(job, "%T") == "RUNNING"
    assert results(fleet.node("maintain", "node-40", "--json", "--level", "0", "--", "true")) == ["skipped"]  # it is another run's
    slurm.output("scancel", job)
    done = subprocess.CompletedProcess([], 0, *rolling.communicate(timeout=120))
    assert (rolling.returncode, results(done)) == (0, ["done"] * 3), done.stderr
    assert (slurm.folder / "updated").read_text().splitlines() == [f"on-{member.name} [a,b] {member.name}" for member in members]
    assert all("testing: the level 2 test passed" in member.steps() and not member.is_drained for member in members)


@pytest.mark.parametrize("failure", ["command", "test", "no-agent"])
def test_maintenance_stops_at_the_first_failure(fleet, failure):
    first, second = fleet.start(2, mode="report")
    if failure == "test":
        second.faults({0: STUCK_BIT})
    if failure == "no-agent":
        second.kill_agent()
    command = ["test", "{}", "!=", second.name] if failure == "command" else ["true"]
    done = fleet.node("maintain", "node-[40-42]", "--json", "--timeout", "8s" if failure == "no-agent" else "2m", "--", *command)
    assert (done.returncode, results(done)) == (2, ["done", "failed", "skipped"]), done.stderr
    assert [member.is_drained for member in fleet.members] == [False, True, False]
    assert {"command": "exited with status 1", "test": "faulty memory", "no-agent": "no gpuward agent"}[failure] in done.stdout
    again = fleet.node("maintain", second.name, "--json", "--level", "0", "--", "true")
    assert results(again) == ["skipped" if failure == "test" else "done"]


@pytest.mark.parametrize("is_slow", [False, True])
def test_maintenance_passes_over_an_administrators_drain_and_can_reboot(fleet, is_slow):
    if is_slow:
        fleet.reconfigure("ReturnToService=1", "ResumeTimeout=1")
    member = fleet.start(mode="report")
    fleet.slurm.output("scontrol", "update", "nodename=node-41", "state=drain", "reason=mine")
    arguments = ["node-[40-41]", "--at-once", "2", "--reboot", "--level", "1", "--json"]
    assert results(fleet.node("maintain", *arguments, "--dry-run", "--", "true")) == ["unchanged", "skipped"]
    rolling = subprocess.Popen(fleet.slurm.inside(GPUWARD, "node", "maintain", *arguments, "--", "true"), stdout=subprocess.PIPE, env=fleet.slurm.env)
    member.reboot_when_asked(lambda: not is_slow or eventually(lambda: "reboot" not in fleet.slurm.output("sinfo", "-h", "-n", member.name, "-O", "StateComplete:")))
    done = subprocess.CompletedProcess([], 0, rolling.communicate(timeout=120)[0])
    assert (rolling.returncode, results(done), fleet.slurm.reason("node-41")) == (1, ["done", "skipped"], "mine")
