"""What only the fleet can see, from played nodes through a real hub."""

import itertools
import time

import pytest
from agents import eventually
from hub_rig import PlayedNode, gpu_uuid, incident

QUICK = 'analyse_every = "100ms"\nsilent_after = "1h"'


@pytest.fixture
def start(hub):
    def start_with(count, settings=QUICK):
        hub.configure(settings)
        token = hub.add_token("join")
        hub.start()
        nodes = [PlayedNode(hub, f"gpu{number:02}", token) for number in range(1, count + 1)]
        for node in nodes:
            node.report()
        return nodes

    return start_with


def incidents(hub, finding, query="open=true"):
    return [each for each in hub.get(f"incidents?{query}")["incidents"] if each["finding"]["id"] == finding]


def wait_for_passes(hub, count):
    for _ in range(count):
        last = hub.get("peers")["as_of"]
        eventually(lambda last=last: hub.get("peers")["as_of"] != last)


def job(number, user, ended_at, outcome, clock=1980, strikes=()):
    totals = {"utilization": [0.9, 600], "sm_clock_mhz": [clock, 600]}
    use = {"held_s": 600, "gpu_s": 600, "observed_s": 600, "occupied_s": 600, "peak_utilization": 1, "totals": totals}
    devices = [{"device": {"uuid": f"GPU-{i}", "gpu": f"GPU-{i}", "index": i}, **use} for i in range(1 if clock < 1980 else 4)]
    workload = {"ref": {"kind": "slurm", "id": str(number)}, "user": user, "outcome": outcome}
    return {"job": {"workload": workload, "started_at": ended_at - 600, "ended_at": ended_at, "accounted_to": ended_at, "devices": devices, "strikes": list(strikes)}}


def test_a_job_of_several_nodes_has_its_slowest_gpu_and_the_fault_that_ended_it(hub, start):
    nodes = start(3)
    end = int(time.time()) - 60
    strike = {"at": end - 20, "finding": "gpu-off-bus", "severity": "critical", "blame": "hardware", "summary": "GPU 2 fell off the PCIe bus"}
    nodes[0].report(job(7, "ada", end, "FAILED"))
    nodes[1].report(job(7, "ada", end, "FAILED", clock=1400))
    nodes[2].report(job(7, "ada", end, "FAILED", strikes=[strike]))
    (row,) = hub.get("jobs?id=7")["jobs"]
    whole = hub.get(f"jobs/{row['number']}")
    assert (whole["slowest_gpu"]["node"], whole["slowest_gpu"]["stands_out"]) == ("gpu02", True)
    assert whole["ended_by"]["summary"] == "A hardware fault on gpu03 ended it: GPU 2 fell off the PCIe bus"
    assert [place["node"] for place in whole["places"]] == ["gpu01"] * 4 + ["gpu02"] + ["gpu03"] * 4


def test_a_slow_gpu_is_one_incident_through_the_end_of_its_job_and_a_restart(hub, start):
    nodes = start(3)

    def report_in(job_id):
        for node in nodes:
            for gpu in node.readings:
                gpu["job"] = job_id
            node.report()

    nodes[1].readings[5]["readings"]["sm_clock_mhz"] = 1400
    for _ in range(6):
        report_in("7")
    (slow,) = eventually(lambda: incidents(hub, "peer-slow"))
    assert (slow["node"], slow["finding"]["uuid"], slow["finding"]["severity"]) == ("gpu02", gpu_uuid("gpu02", 5), "warning")
    peers = hub.get("peers")
    assert (peers["gpus"], peers["compared_gpus"], [each["job"] for each in peers["outliers"]]) == (24, 24, ["7"])

    report_in(None)
    hub.stop()
    hub.start()
    wait_for_passes(hub, 13)
    assert incidents(hub, "peer-slow", "") == [slow]

    nodes[1].readings[5]["readings"]["sm_clock_mhz"] = 1980
    for _ in range(6):
        report_in("8")
    eventually(lambda: not incidents(hub, "peer-slow"))


def test_a_node_that_fails_the_jobs_of_several_users_is_named_and_a_crash_loop_is_not(hub, start):
    nodes = start(4)
    now, numbers, users = int(time.time()), itertools.count(100), ["ada", "ben", "cai", "dev"]
    for node in nodes[:3]:
        node.report(*(job(next(numbers), users[i % 4], now - 3600 * i, "COMPLETED") for i in range(24)))
    nodes[0].report(*(job(next(numbers), "eve", now - 700 * i, "FAILED") for i in range(50)))
    nodes[3].report(*(job(next(numbers), users[i % 4], now - 3600 * i, "FAILED") for i in range(12)))
    (found,) = eventually(lambda: incidents(hub, "node-fails-jobs"))
    assert (found["node"], found["finding"]["summary"]) == ("gpu04", "12 of its 12 jobs in 7 days failed, those of 4 users")


def test_a_fault_follows_a_gpu_to_another_node(hub, start):
    first, second = start(2)
    moved = first.profile["gpus"][0]
    first.fail(incident(1, uuid=moved["uuid"]))
    first.recover()
    first.profile["gpus"][0], second.profile["gpus"][0] = second.profile["gpus"][0], moved
    first.report()
    second.report()
    wait_for_passes(hub, 3)
    assert not incidents(hub, "fault-follows-gpu")
    second.fail(incident(1, uuid=moved["uuid"]))
    (found,) = eventually(lambda: incidents(hub, "fault-follows-gpu"))
    assert (found["node"], found["finding"]["uuid"]) == ("gpu02", moved["uuid"])
    assert [line["source"] for line in found["finding"]["evidence"]] == ["gpu01", "gpu02"]

    second.profile["gpus"][0] = moved | {"uuid": gpu_uuid("spare", 0), "serial": "1"}
    second.recover()
    eventually(lambda: not incidents(hub, "fault-follows-gpu"))


def test_nodes_that_differ_from_their_like_are_named_until_they_match(hub, start):
    nodes = start(8)
    nodes[0].profile["driver"] = nodes[1].profile["driver"] = "570.86.15"
    nodes[2].profile["gpus"][1]["vbios"] = "96.00.30.00.01"
    nodes[3].profile["gpus"][1]["nvlinks_up"] = 12
    for node in nodes[:4]:
        node.report()
    eventually(lambda: [each["nodes"] for each in incidents(hub, "driver-differs")] == [["gpu01", "gpu02"]])
    assert [each["node"] for each in eventually(lambda: incidents(hub, "firmware-differs"))] == ["gpu03"]
    assert [each["node"] for each in eventually(lambda: incidents(hub, "nvlinks-differ"))] == ["gpu04"]

    # With nothing new, nothing is written.
    cursor = hub.get("overview")["cursor"]
    wait_for_passes(hub, 5)
    assert hub.get("overview")["cursor"] == cursor

    for node in nodes[:2]:
        node.profile["driver"] = nodes[7].profile["driver"]
        node.report()
    eventually(lambda: not incidents(hub, "driver-differs"))
    assert len(incidents(hub, "driver-differs", "")) == 1


def test_a_silent_node_keeps_its_incident_through_a_restart_until_it_reports(hub, start):
    quiet, patient = start(2, 'analyse_every = "100ms"\nsilent_after = "500ms"')
    for interval, node in ((60, patient), (0.1, quiet)):
        node.profile["interval_s"] = interval
        node.report()
    (silent,) = eventually(lambda: incidents(hub, "node-silent"))
    assert silent["node"] == "gpu01"
    hub.stop()
    hub.start()
    wait_for_passes(hub, 10)
    assert [(each["id"], each["cleared_at"]) for each in incidents(hub, "node-silent", "")] == [(silent["id"], None)]
    quiet.profile["interval_s"] = 60
    quiet.report()
    eventually(lambda: not incidents(hub, "node-silent"))


def test_many_nodes_that_fail_at_once_are_one_incident_until_most_have_recovered(hub, start):
    nodes = start(6, 'analyse_every = "1h"\nsilent_after = "1h"')
    for node in nodes[:3]:
        node.fail(incident(1, code="xid:79"))
    (whole,) = eventually(lambda: incidents(hub, "many-nodes-failing"))
    assert (whole["finding"]["severity"], whole["nodes"]) == ("critical", ["gpu01", "gpu02", "gpu03"])

    nodes[4].fail(incident(1, code="xid:154"))
    nodes[3].fail(incident(1, code="xid:79"))
    eventually(lambda: len(hub.get(f"incidents/{whole['id']}")["parts"]) == 4)
    assert hub.get("overview")["attention_count"] == 2

    for node in nodes[:3]:
        node.recover()
    eventually(lambda: not incidents(hub, "many-nodes-failing"))
    assert [each["id"] for each in incidents(hub, "many-nodes-failing", "")] == [whole["id"]]
    assert [each["part_of"] for each in incidents(hub, "gpu-off-bus")] == [None, None]


def test_a_finding_that_passes_to_other_nodes_leaves_none_of_them_marked(hub, start):
    nodes = start(8)
    usual = nodes[0].profile["driver"]
    for odd in (["gpu01"], ["gpu01", "gpu02"], ["gpu02"], []):
        for node in nodes[:2]:
            node.profile["driver"] = "570.86.15" if node.name in odd else usual
            node.report()
        eventually(lambda odd=odd: [name for each in incidents(hub, "driver-differs") for name in each["nodes"] or [each["node"]]] == odd)
    wait_for_passes(hub, 3)
    assert hub.get("overview")["nodes"]["healthy"] == 8
    assert not any(row["open_incidents"] for row in hub.get("nodes")["nodes"])
