"""Orders from a hub, and jobs of several nodes, on a real Slurm."""

import json
import re

from agents import eventually
from hub_rig import Hub
from uplink_rig import uplink_table
from workloads import QUICK_JOBS, use_real_processes

ASK = """
import sys, urllib.request
url, token, body = sys.argv[1:]
headers = {"Authorization": "Bearer " + token, "Content-Type": "application/json"}
print(urllib.request.urlopen(urllib.request.Request(url, body.encode() or None, headers)).read().decode())
"""


class InsideHub(Hub):
    """Runs in the cluster's own network, with agents on the first `count` nodes."""

    def __init__(self, fleet, count, more=""):
        super().__init__(fleet.slurm.folder / "hub")
        self.slurm = fleet.slurm
        self.token, self.join_token = self.add_token("operator", name="ada"), self.add_token("join")
        self.slurm.start_daemon("hub", *self.command("--listen", "127.0.0.1:0"))
        self.url = eventually(lambda: re.search(r"listening on (http://[\d.:]+)", self.slurm.log("hub")))[1]
        fleet.start(agents=False, mode="report", more=more + QUICK_JOBS + uplink_table(self.folder, self, allow=["drain", "test", "resume"]))
        for member in fleet.members[:count]:
            use_real_processes(member.node)
            member.start_agent()
        eventually(lambda: [node["verdict"] for node in self.get("nodes")["nodes"]] == ["healthy"] * count)

    def get(self, path, body=None):
        return json.loads(self.slurm.output("/usr/bin/python3", "-c", ASK, f"{self.url}/api/v1/{path}", self.token, json.dumps(body) if body else ""))

    def order(self, kind, meanwhile=lambda: None, **more):
        """How it ended on node-40."""
        number = self.get("nodes/node-40/orders", {"kind": kind, **more})["id"]
        meanwhile()
        order = eventually(lambda: next((order for order in self.get("nodes/node-40")["orders"] if order["id"] == number and order["end"]), None), 60)
        return f"{order['end']}: {order['detail']}"

    def wait_for_drain(self, drain):
        eventually(lambda: self.get("nodes/node-40")["row"]["drain"] == drain, 40)
        assert self.get("overview")["nodes_out_of_service"] == (1 if drain else 0)


def test_a_node_is_drained_tested_and_resumed_from_the_hub_and_anothers_drain_is_left(fleet):
    hub, member = InsideHub(fleet, 1), fleet.members[0]
    job = fleet.occupy(member)
    assert hub.order("drain", reason="new cables") == "done: drained"
    hub.wait_for_drain({"by": "person", "reason": "new cables (ada, from the hub)"})
    by_hand = "gpuward: new cables (ada, from the hub) [manual]"
    assert member.reason == by_hand and "still waiting" in hub.order("test", level=1)
    fleet.slurm.output("scancel", job)
    eventually(lambda: fleet.slurm.states()["node-40"] == "drained")
    assert hub.order("test", level=1) == "done: passed a level 1 test; it stays out, since a person drained it"
    assert member.reason == by_hand and hub.order("resume") == "done: resumed" and not member.is_drained
    hub.wait_for_drain(None)

    assert hub.order("test", level=1).startswith("done: drained; once idle")
    member.wait_for_step("back in service")
    node = eventually(lambda: len((node := hub.get("nodes/node-40"))["tests"]) == 2 and "back in service" in str(node["steps"]) and node)
    assert len(node["steps"]) == len(member.steps()) and not member.is_drained

    fleet.slurm.output("scontrol", "update", "NodeName=node-40", "State=DRAIN", "Reason=bad fan")
    hub.wait_for_drain({"by": "another", "reason": "bad fan"})
    for kind in "drain", "test", "resume":
        assert hub.order(kind, reason="x") == "skipped: someone else has taken it out: bad fan"
    assert member.reason == "bad fan" and member.is_drained
    fleet.slurm.output("scontrol", "update", "NodeName=node-40", "State=RESUME")
    hub.wait_for_drain(None)


def test_an_ordered_test_of_a_drained_node_stops_when_another_takes_the_node_over(fleet):
    started = fleet.slurm.folder / "started"
    hub = InsideHub(fleet, 1, f'[[test.command]]\nname = "burn"\nlevel = 1\nrun = ["/bin/sh", "-c", "echo > {started}; exec /bin/sleep 600"]\n')

    def take_over():
        eventually(started.exists, 60)
        fleet.slurm.output("scontrol", "update", "NodeName=node-40", "State=DRAIN", "Reason=firmware")

    assert hub.order("drain", reason="new cables") == "done: drained"
    assert hub.order("test", take_over, level=1) == "skipped: someone resumed it or took it over during the test"


def test_a_job_of_two_nodes_is_one_record_with_its_outcome(fleet):
    fleet.script("epilog", "/bin/sleep 3")  # so that each is first seen as COMPLETING
    hub, slurm = InsideHub(fleet, 2), fleet.slurm
    wait = "until test -e end; do sleep 0.2; done"
    scripts = {"FAILED": f"{wait}; exit 3", "COMPLETED": wait, "CANCELLED": "sleep 600"}
    ids = {outcome: slurm.submit("-w", "node-[40-41]", "-N2", "--gres=gpu:1", script=f"srun sh -c '{script}'") for outcome, script in scripts.items()}

    def rows(query):
        return {row["job"]["workload"]["ref"]["id"]: row for row in hub.get(f"jobs?{query}")["jobs"] if row["node_count"] == 2}

    eventually(lambda: rows("running=true").keys() == set(ids.values()), 60)
    (slurm.folder / "end").touch()
    slurm.output("scancel", ids["CANCELLED"])
    ended = eventually(lambda: len(ended := rows("running=false")) == 3 and all(row["job"]["workload"]["outcome"] for row in ended.values()) and ended, 60)
    assert {ended[job]["job"]["workload"]["outcome"]: job for job in ended} == ids and len(hub.get("jobs")["jobs"]) == 3
    assert [ended[job]["has_failed"] for job in ids.values()] == [True, False, None]
    assert all((row["nodes"], row["job"]["gpus"]) == ("node-[40-41]", 2) for row in ended.values())
