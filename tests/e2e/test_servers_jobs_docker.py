"""Accounting for containers, on a real Docker."""

import os
import subprocess
import time

import pytest
from pytest import approx

from agents import eventually
from support import UUID, xid
from workloads import QUICK_JOBS, Jobs, Loads, use_real_processes


@pytest.fixture
def jobs(agent, node, docker):
    agent.configure(f'{QUICK_JOBS}docker_socket = "{docker.socket}"\n')
    use_real_processes(node)
    return Jobs(agent.run)


def test_containers_get_their_energy_and_gpu_seconds_across_a_kill_of_the_agent(agent, node, docker, jobs):
    loads = Loads(node)
    for gpu, watts in enumerate([300, 420, 150]):
        loads.set(gpu, power_w=watts)
    agent.start().wait_rounds(15)
    docker.run("train", "--gpus", '"device=0,1"', "--cpus", "1", command=("sh", "-c", "while :; do :; done"))
    docker.run("idle", "--gpus", f"device={UUID[2]}")
    docker.run("no-gpu")
    loads.work(0, docker.state("train")["Pid"])
    owner = jobs.watched("idle", 4)["uid"]

    agent.kill()
    loads.set(0, power_w=650)  # which only the counter can tell of
    time.sleep(3)
    loads.set(0, power_w=300)
    agent.start().wait_rounds(15)
    node.log(xid(48, "An uncorrectable double bit error", gpu=1))
    jobs.watched("train", 10)
    docker("kill", "train", "idle")

    for name, gpus in ("train", [0, 1]), ("idle", [2]):
        job, (start, end) = jobs.finished(name), docker.times(name)
        assert [device["uuid"] for device in job["devices"]] == [UUID[gpu] for gpu in gpus]
        assert job["gpu_seconds"] == approx(len(gpus) * (end - start), rel=0.01)
        assert job["energy_joules"] == approx(sum(loads.joules(gpu, start, end) for gpu in gpus), rel=0.01)
        assert max(gap["seconds"] for gap in job["gaps"]) >= 3 and not job["is_estimate"]
    train, idle = jobs.finished("train"), jobs.finished("idle")
    assert [(fault["code"], fault["gpu"]) for fault in train["faults"]] == [("xid:48", UUID[1])] and idle["faults"] == []
    assert train["diagnoses"][:2] == ["hardware-fault", "some-gpus-unused"] and idle["diagnoses"] == ["gpus-unused"]
    assert train["outcome"] == "exit code 137"
    assert train["host"]["cpus"] > 0.1 > idle["host"]["cpus"] and train["cpus_given"] == 1 and train["image"] == "rig:1"
    assert {job["name"] for job in jobs.all()} == {"train", "idle"} and idle["uid"] == owner == docker.socket.stat().st_uid


def test_a_container_that_removes_itself_or_is_restarted_has_its_true_times(agent, docker, jobs):
    agent.start().wait_rounds(15)
    docker.run("again", "--gpus", "device=1")
    gone = docker.run("gone", "--rm", "--gpus", "device=0")
    started, _ = docker.times("gone")
    jobs.watched("gone", 2)
    agent.kill()
    before = time.time()
    docker("kill", "gone")
    after = time.time()
    docker("restart", "-t", "0", "again")
    eventually(lambda: docker.call("inspect", "gone").returncode != 0)
    time.sleep(2)
    agent.start()

    job = jobs.finished(gone[:6])
    assert before - started <= job["gpu_seconds"] <= after - started + 0.1 and not job["end_is_estimate"]
    assert job["outcome"] == "exit code 137"
    assert job["devices"][0]["energy_measured_seconds"] < job["gpu_seconds"]
    assert [run["state"] for run in jobs.one("again", lambda job: len(job["runs"]) == 2)["runs"]] == ["finished", "running"]


def test_all_gpus_are_held_only_where_nobody_else_is_and_an_unrequested_one_is_told(agent, node, docker, jobs):
    loads = Loads(node, count=3)
    loads.set(0)
    agent.start()
    docker.run("named", "--gpus", "device=0")
    docker.run("sneak", "-e", "NVIDIA_VISIBLE_DEVICES=all")
    mark = 1000 + os.getpid()
    docker("exec", "-d", "sneak", "sleep", mark)
    (guest,) = eventually(lambda: subprocess.run(["pgrep", "-xf", f"sleep {mark}"], capture_output=True).stdout.split())
    loads.work(1, int(guest))
    jobs.one("sneak")
    docker.run("notebook", "--gpus", "all")

    assert "unrequested-gpu" in jobs.watched("sneak")["diagnoses"]
    assert {job["name"]: job["gpus"] for job in jobs.all()} == {"named": 1, "sneak": 1, "notebook": 1}
    assert not any(job["is_estimate"] for job in jobs.all())
    assert agent.values("gpuward_container_gpu", name="notebook", uuid=UUID[2]) == [1]
    assert agent.values("gpuward_container_gpu_utilization_ratio", name="sneak") == [0.9]
    assert agent.values("gpuward_container_gpu_power_watts", name="named") == [approx(72, rel=0.2)]

    docker("rm", "-f", "named")
    eventually(lambda: 'name="named"' not in agent.page())
    eventually(lambda: agent.values("gpuward_container_gpus", name="notebook") == [2])


def test_a_daemon_that_is_down_is_told_and_heard_again(agent, docker, jobs):
    agent.start()
    docker.stop()
    eventually(lambda: "does not answer" in jobs.run().err)
    assert agent.status()["verdict"] == "healthy"
    docker.start()
    docker.run("late", "--gpus", "1")
    assert jobs.one("late")["devices"][0]["uuid"] == UUID[0] and jobs.run().err == ""
