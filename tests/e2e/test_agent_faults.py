"""The agent when the driver, the disk or its clients misbehave."""

import os
import resource
import signal
import socket
from pathlib import Path

import pytest

from agents import eventually
from support import PCI, xid


def drivers_held(agent):
    def holds(pid):
        try:
            return "libnvidia-ml" in Path(f"/proc/{pid}/maps").read_text()
        except OSError:
            return False

    return sum(map(holds, [agent.process.pid, *agent.children()]))


@pytest.mark.parametrize("error, said", [("hang", "had not returned"), ("crash", "died of signal")])
@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_hung_or_crashing_driver(agent, node, error, said, from_the_start):
    agent.configure(timeout="1s")
    if not from_the_start:
        agent.start().wait_for("healthy")
    node.scenario(errors={"*": error}, all={"errors": {"*": error}})
    if from_the_start:
        agent.start()
    eventually(lambda: said in str(agent.status()["unchecked"]) and agent.values("gpuward_driver_restarts_total")[0] >= 2)
    agent.wait_for("unknown")
    assert agent.request("/healthz")[0] == 200 and drivers_held(agent) <= 1
    eventually(lambda: agent.values("DCGM_FI_DEV_GPU_TEMP") == [] and agent.values("gpuward_driver_up") == [0])

    node.scenario()
    agent.wait_for("healthy")
    assert agent.incidents() == []


def test_one_hung_gpu_is_named_while_the_others_go_on(agent, node):
    agent.configure(timeout="1s")
    agent.start()
    node.scenario({2: {"errors": {"nvmlDeviceGetPowerUsage": "hang"}}})
    assert agent.wait_for("drain", "gpu-unresponsive")["findings"][0]["pci"] == PCI[2]
    eventually(lambda: agent.values("gpuward_driver_restarts_total")[0] >= 1)
    eventually(lambda: len(agent.values("DCGM_FI_DEV_GPU_TEMP")) == 7)
    node.scenario()
    agent.wait_for("healthy")
    assert len(agent.incidents()) == 1


def test_one_crashing_gpu_does_not_blind_the_others(agent, node):
    agent.start()
    node.scenario({2: {"errors": {"nvmlDeviceGetEccMode": "crash"}}, 5: {"remap_pending": 1}})
    agent.wait_for("drain", "memory-repair-pending")
    eventually(lambda: agent.status()["gpus"][2]["verdict"] == "unknown")
    node.scenario()
    agent.wait_for("healthy")


def test_an_incident_does_not_clear_while_the_driver_is_blind(agent, node):
    node.scenario({1: {"remap_pending": 1}})
    agent.start().wait_for("drain", "memory-repair-pending")
    node.scenario(errors={"*": "crash"}, all={"errors": {"*": "crash"}})
    eventually(lambda: agent.values("gpuward_driver_restarts_total")[0] >= 3)
    assert agent.status()["verdict"] == "drain" and agent.incidents() == [("memory-repair-pending", None)]


def test_pause_releases_the_driver_and_the_log_is_still_watched(agent, node):
    agent.start().wait_for("healthy")
    assert drivers_held(agent) == 1
    assert agent.run("agent", "pause").returncode == 0 and drivers_held(agent) == 0
    assert agent.wait_for("unknown")["agent"]["paused"] and agent.values("DCGM_FI_DEV_GPU_TEMP") == []
    assert "paused" in agent.run("check").out and agent.run("node", "accept").returncode == 3
    node.log(xid(79))
    agent.wait_for("drain", "gpu-off-bus")
    assert agent.run("agent", "resume").returncode == 0
    eventually(lambda: len(agent.values("DCGM_FI_DEV_GPU_TEMP")) == 8)

    agent.run("agent", "pause", "--for", "300ms")
    eventually(lambda: drivers_held(agent) == 1)


def test_commands_without_an_agent(agent):
    for command in (["agent", "pause"], ["node", "accept"], ["history"]):
        done = agent.run(*command)
        assert done.returncode == 3 and str(agent.state) in done.err


def test_check_reads_the_node_when_the_agent_is_stuck(agent):
    agent.start().process.send_signal(signal.SIGSTOP)
    try:
        assert agent.run("check").returncode == 0
    finally:
        agent.process.send_signal(signal.SIGCONT)


def test_a_second_agent_is_refused(agent):
    done = agent.start().run("agent", "--listen", "127.0.0.1:0")
    assert done.returncode == 3 and "another agent" in done.err
    done = agent.node.run("agent", "--listen", f"127.0.0.1:{agent.port}", "--state-dir", agent.state / "other")
    assert done.returncode == 3 and "in use" in done.err


@pytest.mark.parametrize("damage", ["garbage", "middle"])
def test_a_corrupt_database_is_kept_and_replaced(agent, node, damage):
    agent.start().stop()
    path = agent.state / "node.db"
    content = path.read_bytes()
    content = b"not a database " * 500 if damage == "garbage" else content[:4096] + b"\xa5" * (len(content) - 4096)
    path.write_bytes(content)
    node.log(xid(79))
    assert agent.start().wait_for("drain", "gpu-off-bus")["agent"]["storage_up"]
    (kept,) = agent.state.glob("node.db.damaged-*Z")
    assert kept.read_bytes() == content and str(kept) in agent.log
    assert agent.incidents() == [("gpu-off-bus", None)]


def test_a_full_disk_does_not_stop_monitoring_and_is_caught_up_with(agent, node):
    agent.start().wait_for("healthy")
    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (2048, resource.RLIM_INFINITY))
    node.scenario({1: {"remap_pending": 1}})
    assert not agent.wait_for("drain", "memory-repair-pending")["agent"]["storage_up"]
    node.scenario()
    agent.wait_for("healthy")

    resource.prlimit(agent.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    eventually(lambda: agent.status()["agent"]["storage_up"])
    assert agent.incidents() == [("memory-repair-pending", "the fault going away")]
    assert list(agent.state.glob("*damaged*")) == []


def test_slow_oversized_and_numerous_clients(agent, node):
    agent.start()
    idle = [socket.create_connection(("127.0.0.1", agent.port)) for _ in range(600)]
    for client in idle[-100:-50]:
        client.sendall(b"GET /metrics HTTP/1.1\r\nX-Slow: ")
    for client in idle[-50:]:
        client.sendall(b"GET /metrics HTTP/1.1\r\n\r\n" * 200)  # and never reads
    node.log(xid(79))
    agent.wait_for("drain", "gpu-off-bus")
    agent.wait_rounds()
    assert len(os.listdir(f"/proc/{agent.process.pid}/fd")) < 200

    for request, status in [
        (b"GET / HTTP/1.1\r\nX: " + b"a" * 9000 + b"\r\n\r\n", b"431"),
        (b"POST /metrics HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n", b"413"),
        (b"\x16\x03\x01 hello\r\n\r\n", b"400"),
    ]:
        with socket.create_connection(("127.0.0.1", agent.port)) as client:
            client.sendall(request)
            assert client.recv(100).split()[1] == status
    for client in idle:
        client.close()


def test_a_storm_is_one_incident(agent, node):
    agent.start()
    node.log(*[xid(95, f"pid={line}, name=a, x") for line in range(30_000)])
    eventually(lambda: agent.values("gpuward_xid_total", code="95") == [30_000], seconds=120)
    assert agent.incidents() == [("ecc-uncontained", None)]


def test_sighup_reloads_and_refuses_what_is_broken(agent, node):
    node.scenario({1: {"remap_pending": 1}})
    agent.start().wait_for("drain", "memory-repair-pending")
    agent.configure('[[silence]]\nfinding = "memory-repair-pending"\nreason = "known"\n')
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for("healthy")
    assert agent.incidents() == [("memory-repair-pending", "the configuration")]

    for broken, said in [({"more": "[[silense]]"}, "unknown key 'silense'"), ({"agent": 'token_file = "/absent"'}, "/absent: No such file")]:
        agent.configure(**broken)
        agent.process.send_signal(signal.SIGHUP)
        eventually(lambda: said in agent.log)
        assert agent.wait_rounds(3)["verdict"] == "healthy" and agent.values("gpuward_config_last_reload_successful") == [0]


def test_readiness_and_the_watchdog_go_on_while_the_driver_hangs(agent, node):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("")
        systemd.settimeout(20)
        node.env.update(NOTIFY_SOCKET="@" + systemd.getsockname()[1:].decode(), WATCHDOG_USEC="300000")
        node.scenario(errors={"*": "hang"})
        agent.start()
        assert [systemd.recv(100) for _ in range(4)] == [b"STATUS=unknown", b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]


def test_an_upgrade_during_a_pause_opens_no_incident(agent, node):
    node.nvswitches(fabric_manager_runs=True)
    agent.start().wait_for("healthy")
    agent.run("agent", "pause", "--for", "2s")
    (node.root / "proc/4100/comm").unlink()
    eventually(lambda: agent.status()["agent"]["last_sample_age_seconds"] > 1.2)
    node.nvswitches(fabric_manager_runs=True)
    agent.wait_for("healthy")
    assert agent.incidents() == []


@pytest.mark.parametrize("call", ["nvmlGpmSampleGet", "nvmlDeviceRegisterEvents", "nvmlDeviceGetGridLicensableFeatures_v4"])
def test_telemetry_that_is_slow_to_start_is_no_hang(agent, node, call):
    agent.configure(timeout="1s")
    node.scenario({2: {"errors": {call: "hang"}}})
    status = agent.start().wait_rounds(20)
    assert (status["verdict"], status["gpus"][2]["temperature_c"], agent.incidents()) == ("healthy", 34, [])
    node.scenario()
    eventually(lambda: len(agent.values("DCGM_FI_PROF_SM_ACTIVE")) == 8)
