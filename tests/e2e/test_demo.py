"""gpuward demo, seen through its hub's API. One hurried demo serves all the scenarios."""

import contextlib
import os
import re
import signal
import socket
import subprocess
import time

import pytest

from agents import eventually
from hub_rig import Hub
from support import GPUWARD, run, write

NODES = [f"sim-{number:02}" for number in range(1, 41)]


@contextlib.contextmanager
def running_demo(folder, *arguments):
    hub = Hub(folder)
    hub.scratch = folder / "tmp"
    hub.scratch.mkdir()
    hub.log_file = folder / "demo.log"
    with open(hub.log_file, "w") as log:
        hub.process = subprocess.Popen([GPUWARD, "demo", "--listen", "127.0.0.1:0", *arguments], stdout=log, stderr=log, env={**os.environ, "TMPDIR": str(hub.scratch)})
    try:
        ready = eventually(lambda: re.search(r"Open (http://127.0.0.1:(\d+))", hub.log) or hub.process.poll() is not None, seconds=300)
        assert ready is not True, hub.log
        hub.url, hub.port = ready[1], int(ready[2])
        hub.ready_at = time.time()
        yield hub
    finally:
        hub.stop()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with running_demo(tmp_path_factory.mktemp("demo"), "--speed", "12") as hub:
        yield hub
        assert "cannot report" not in hub.log


def soon(condition):
    return eventually(lambda: condition() or time.sleep(0.2), seconds=240)


def incidents(demo, query=""):
    return demo.get(f"incidents?limit=1000&{query}")["incidents"]


def incident(demo, finding, node=None):
    """The first of its kind, open or not."""
    return soon(lambda: [each for each in incidents(demo, f"node={node}" if node else "") if each["finding"]["id"] == finding])[-1]


def steps(demo, node):
    return [each["step"] for each in reversed(demo.get(f"steps?node={node}&limit=1000")["steps"])]


def first_way_back(demo, node):
    """The causes of its steps, up to its first return."""
    causes = soon(lambda: "back in service" in (causes := [step["cause"] for step in steps(demo, node)]) and causes)
    return " | ".join(causes[: causes.index("back in service") + 1])


def jobs(demo, query=""):
    return demo.get(f"jobs?limit=2000&{query}")["jobs"]


def job_with(demo, node, diagnosis):
    row = soon(lambda: [row for row in jobs(demo, f"node={node}&sort=start") if diagnosis in row["job"]["diagnoses"]])[0]
    return demo.get(f"jobs/{row['number']}")


def phase(demo, node):
    return demo.get(f"nodes/{node}")["row"]["life_cycle"]["phase"]


def order(demo, node, **request):
    answer = demo.request(f"nodes/{node}/orders", request)
    assert answer.status == 200, answer.text
    (ended,) = soon(lambda: [each for each in demo.get(f"nodes/{node}")["orders"] if each["id"] == answer.json["id"] and each["end"]])
    return ended["end"]


def test_it_is_marked_as_simulated_and_has_forty_nodes_of_several_models(demo):
    assert "simulated" in demo.log
    assert demo.get("session")["is_simulated"] and demo.get("overview")["is_simulated"]
    nodes = demo.get("nodes")["nodes"]
    assert sorted(node["name"] for node in nodes) == NODES
    assert len({node["model"] for node in nodes}) == 3
    soon(lambda: demo.get("overview")["nodes"]["healthy"] > 20)


def test_xid_79_ends_a_job_of_four_nodes_and_the_node_is_rebooted_tested_and_returned(demo):
    fault = incident(demo, "gpu-off-bus", "sim-07")
    assert (fault["finding"]["code"], fault["cleared_by"]) == ("xid:79", "a reboot")
    assert "NVRM: Xid (PCI:0000:5d:00): 79" in fault["finding"]["evidence"][0]["text"]
    assert re.search("xid:79 GPU3.*reboot for.*it has rebooted.*test passed.*back in service", first_way_back(demo, "sim-07"))
    job = soon(lambda: [job for row in jobs(demo, f"node=sim-07&until={fault['opened_at']}") if (job := demo.get(f"jobs/{row['number']}"))["ended_by"]])[0]
    assert (job["ended_by"]["node"], job["row"]["node_count"], job["row"]["has_failed"]) == ("sim-07", 4, True)
    assert all(span["util"] for span in job["record"]["timeline"]["spans"])
    assert "it has rebooted" in first_way_back(demo, "sim-02")


def test_a_double_bit_error_is_cured_by_a_reset(demo):
    assert incident(demo, "ecc-uncorrectable", "sim-12")["cleared_at"]
    way = first_way_back(demo, "sim-12")
    assert re.search("xid:48 GPU5.*reset-gpu is done.*test passed", way) and "reboot" not in way


def test_a_failed_remap_is_held_and_its_ticket_has_the_failed_test(demo):
    (held,) = soon(lambda: [each for each in demo.get("overview")["attention"] if each["incident"]["finding"]["id"] == "row-remap-failed"])
    assert (held["incident"]["node"], held["needs_a_person"], phase(demo, "sim-23")) == ("sim-23", True, "held")
    gpu = demo.get("nodes/sim-23")["gpus"][4]["gpu"]
    ticket = demo.get(f"gpus/{gpu['uuid']}/ticket")["text"]
    assert gpu["serial"] in ticket and "Row Remapper Error" in ticket and "moving inversions" in ticket


@pytest.mark.parametrize(
    "node, finding",
    [
        ("sim-26", "ecc-correctable-growing"),
        ("sim-33", "driver-differs"),
        ("sim-18", "firmware-differs"),
        ("sim-24", "nvlinks-differ"),
        ("sim-31", "node-fails-jobs"),
        ("sim-19", "peer-power"),
        ("sim-22", "thermal-slowdown"),
        ("sim-38", "node-silent"),
    ],
)
def test_a_warning_names_its_node_and_drains_nothing(demo, node, finding):
    assert incident(demo, finding, node)["node"] == node
    assert steps(demo, node) == []


def test_persistence_mode_and_a_programs_xid_drain_nothing(demo):
    strikes = job_with(demo, "sim-36", "application-fault")["record"]["strikes"]
    assert [(strike["code"], strike["blame"]) for strike in strikes] == [("xid:31", "program")]
    for node in ("sim-35", "sim-36"):
        assert [each for each in incidents(demo, f"node={node}") if not each["is_found_by_hub"]] == []
        assert (steps(demo, node), phase(demo, node)) == ([], "in-service")


def test_the_hot_gpu_is_its_jobs_slowest(demo):
    slowest = job_with(demo, "sim-22", "throttled")["slowest_gpu"]
    assert (slowest["node"], slowest["device"]["index"], slowest["stands_out"]) == ("sim-22", 6, True)


def test_nvlink_errors_rise_and_are_only_a_warning(demo):
    finding = incident(demo, "nvlink-errors")["finding"]
    assert finding["severity"] == "warning" and "link 7 to NVSwitch" in finding["evidence"][0]["text"]


def test_a_driver_upgrade_without_fabric_manager_is_one_incident_and_its_nodes_return(demo):
    part = soon(lambda: [each for each in incidents(demo) if each["finding"]["id"] == "fabric-manager-mismatch" and each["part_of"]])[-1]
    whole = demo.get(f"incidents/{part['part_of']}")["attention"]["incident"]
    assert whole["finding"]["id"] == "many-nodes-failing" and len(whole["nodes"]) >= 3
    soon(lambda: any(re.search("fabric-manager-mismatch.*back in service", str(steps(demo, node))) for node in whole["nodes"]))


def test_a_fault_follows_a_moved_gpu(demo):
    uuid = incident(demo, "fault-follows-gpu", "sim-29")["finding"]["uuid"]
    assert [stay["node"] for stay in demo.get(f"gpus/{uuid}")["stays"]] == ["sim-29", "sim-28"]


def test_jobs_of_many_users_show_each_kind_of_waste(demo):
    rows = [row["job"] for row in jobs(demo)]
    assert {"gpus-unused", "some-gpus-unused", "storage-starved", "cpu-starved", "fits-mig"} <= {each for row in rows for each in row["diagnoses"].split()}
    assert sum(not row["diagnoses"] for row in rows) > len(rows) / 2
    assert len({row["workload"]["user"] for row in rows}) > 8 and len({row["workload"]["account"] for row in rows}) > 4
    assert all(row["gap_s"] < row["elapsed_s"] / 10 for row in rows if not row["diagnoses"] and row["elapsed_s"] > 600)
    soon(lambda: len(set(demo.get("nodes/sim-17/samples")["gpus"][0]["power_w"])) > 3)


def test_two_lab_servers_have_groups_that_own_their_gpus(demo):
    labs = demo.get("labs")["labs"]
    assert [(lab["node"], len(lab["groups"])) for lab in labs] == [("sim-39", 2), ("sim-40", 2)]
    assert all(gpu["lab_group"] for lab in labs for gpu in lab["gpus"])
    assert "robotics" in [group["key"] for group in demo.get("jobs?by=group")["groups"]]


def test_an_operator_drains_tests_and_resumes_a_node(demo):
    def holds_jobs():
        return any(gpu["now"]["job"] for gpu in demo.get("nodes/sim-25")["gpus"])

    def is_out():
        return next(node["is_out"] for node in demo.get("map")["nodes"] if node["name"] == "sim-25")

    soon(holds_jobs)
    assert order(demo, "sim-25", kind="drain", reason="a new fan") == "done"
    soon(lambda: not holds_jobs())
    assert is_out() and demo.get("nodes/sim-25")["row"]["drain"]["by"] == "person"
    assert order(demo, "sim-25", kind="test", level=1) == "done"
    assert order(demo, "sim-25", kind="resume") == "done"
    soon(holds_jobs)
    assert order(demo, "sim-25", kind="resume") == "unchanged"
    assert order(demo, "sim-25", kind="test", level=3) == "done"
    assert "the level 3 test passed" in first_way_back(demo, "sim-25")
    runs = [test["run"] for test in demo.get("tests?node=sim-25")["tests"]]
    assert sorted((each["level"], each["verdict"]) for each in runs) == [(1, "healthy"), (3, "healthy")]
    soon(lambda: not is_out())


def test_the_node_that_is_cut_off_tells_nothing_of_jobs_that_end_meanwhile(demo):
    assert all((row["job"]["ended_at"] or 0) < demo.ready_at for row in jobs(demo, "node=sim-38"))


def test_it_ignores_the_configuration_and_leaves_nothing_behind_at_ctrl_c(tmp_path):
    broken = write(tmp_path / "broken.toml", "no such = = key")
    with running_demo(tmp_path, "--config", broken, "--state-dir", tmp_path / "real") as hub:
        assert len(list(hub.scratch.glob("*/hub.db"))) == 1
        hub.process.send_signal(signal.SIGINT)
        assert hub.process.wait(60) == 0, hub.log
    assert list(hub.scratch.iterdir()) == [] and not (tmp_path / "real").exists()


@pytest.mark.parametrize("option, value", [("--listen", "0.0.0.0:0"), ("--listen", ":0"), ("--listen", "nonsense"), ("--speed", "0"), ("--speed", "31"), ("--speed", "fast")])
def test_a_bad_option_is_refused(option, value):
    done = run("demo", option, value)
    assert done.returncode == 64 and option in done.err


def test_a_port_that_is_taken_is_an_error_and_leaves_nothing_behind(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        done = run("demo", "--listen", address, env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 3 and address in done.err
    assert list(tmp_path.iterdir()) == []
