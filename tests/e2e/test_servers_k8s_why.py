"""`why pod` against a real API server and scheduler."""

import itertools
import json
import os
import random
import shlex
import time
from collections import Counter

import pytest

from agents import eventually, free_port
from pending_pods import GPU, HOST, Answer, listed, pod, taint, why
from random_clusters import PRIORITIES, Dice
from support import run

CLUSTERS = int(os.environ.get("GPUWARD_RANDOM_CLUSTERS", 12))
PROBES = 15
serial = itertools.count()


def path_of(manifest):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**manifest["metadata"])


def ask(k8s, *arguments):
    return Answer(k8s.gpuward("why", "pod", "--json", *arguments))


def verdict_on(k8s, manifest):
    """The node that the scheduler gives the pod, by preemption or not, or None if it refuses it."""
    nominated = None
    for attempt in range(1, 6000):
        now = k8s.call("GET", path_of(manifest))
        nominated = nominated or now["status"].get("nominatedNodeName")
        if "nodeName" in now["spec"] or ("conditions" in now["status"] and not nominated):
            return nominated or now["spec"].get("nodeName")
        # When victims vanish at once, the scheduler now and then forgets to try the pod again.
        if nominated and attempt % 400 == 0:
            k8s.call("DELETE", path_of(manifest))
            k8s.add_pod(manifest)
        time.sleep(0.01)
    raise AssertionError(f"the scheduler did not decide: {now['status']}")


def let_the_scheduler_catch_up(k8s):
    """It learns of nodes in order, so it knows them all once it has used the last."""
    name = f"last-{next(serial)}"
    k8s.add_node(name, 0, resources={"pods": "1"})
    k8s.add_pod(pod(name, 0, nodeSelector={HOST: name}, priorityClassName="system-node-critical"))
    eventually(lambda: k8s.pod(name)["spec"].get("nodeName"))


def start(k8s, manifest, phase="Running"):
    """Each at another time, which settles ties between victims."""
    started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + next(serial)))
    k8s.call("PATCH", path_of(manifest) + "/status", {"status": {"phase": phase, "startTime": started}})


def build_cluster(k8s, dice):
    names = [f"n{i}" for i in range(dice.pick([3, 4, 6]))]
    for name in names:
        k8s.add_node(name, **dice.node())
    for i in range(len(names) * 2):
        resident, fate = dice.pod(f"resident-{i}", dice.pick(names)), dice.pick(["Running"] * 6 + ["Succeeded", "terminating"])
        if fate == "terminating":  # and no victim, since no kubelet would end it
            resident["spec"].update(terminationGracePeriodSeconds=3600, priorityClassName="why-high")
        k8s.add_pod(resident)
        if fate == "terminating":
            k8s.call("DELETE", path_of(resident))
        else:
            start(k8s, resident, fate)
    let_the_scheduler_catch_up(k8s)


def pods_in(k8s):
    return {"{namespace}/{name}".format(**each["metadata"]): each for each in k8s.call("GET", "/api/v1/pods")["items"]}


def test_random_clusters_get_the_schedulers_own_verdict(k8s):
    k8s.namespace("research")
    for name, value in PRIORITIES.items():
        k8s.request("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", {"metadata": {"name": name}, "value": value})
    classes = k8s.call("GET", "/apis/scheduling.k8s.io/v1/priorityclasses")
    seen = Counter()
    for seed in range(CLUSTERS):
        k8s.reset()
        dice = Dice(random.Random(seed))
        build_cluster(k8s, dice)
        nodes = k8s.call("GET", "/api/v1/nodes")
        for i in range(PROBES):
            probe, before = dice.pod(f"probe-{i}"), pods_in(k8s)
            answer = why(json.dumps(listed(nodes, classes, *before.values(), probe)), f"probe-{i}")
            k8s.add_pod(probe)
            chosen = verdict_on(k8s, probe)
            victims = set(before) - set(pods_in(k8s))
            context = f"seed {seed}, probe {i}, {chosen=}, {victims=}: {json.dumps(answer)}"
            assert answer["fits"] == (chosen is not None and not victims), context
            if answer["fits"]:
                assert chosen in answer.fitting, context
            else:
                foreseen = answer["preemption"] or {"node": None, "victims": []}
                assert (foreseen["node"], set(foreseen["victims"])) == (chosen, victims), context
            seen["preemption" if victims else answer["cause"]] += 1
            if chosen:
                start(k8s, probe)
            else:
                k8s.remove_pod(probe["metadata"]["name"], probe["metadata"]["namespace"])
    print(seen)
    assert seen["fits"] > CLUSTERS and seen["preemption"] > 0 and len(seen) >= 9, seen


# The cause, the node, another pod, the pod, and the fix to try.
FIXES = [
    ("cordoned", {"unschedulable": True}, None, pod(), 0),
    ("taint", {"taints": [taint("dedicated", "inference"), taint(GPU)]}, None, pod(), 0),
    ("taint", {"taints": [taint("dedicated", "inference"), taint(GPU)]}, None, pod(), 1),
    ("affinity", {}, None, pod(nodeSelector={"pool": "train"}), 0),
    ("gpus-in-use", {}, pod("holder", 8, on="a", terminationGracePeriodSeconds=0), pod(), 0),
    ("scheduling-gated", {}, None, pod(schedulingGates=[{"name": "example.com/hold"}]), 0),
]


@pytest.mark.parametrize("cause, node, other, subject, choice", FIXES, ids=[row[0] for row in FIXES])
def test_the_printed_commands_start_the_pod(k8s, cause, node, other, subject, choice):
    k8s.add_node("a", **node)
    if other:
        k8s.add_pod(other)
    let_the_scheduler_catch_up(k8s)
    k8s.add_pod(subject)
    assert verdict_on(k8s, subject) is None
    answer = ask(k8s, "subject")
    assert (answer["cause"], answer["unchecked"]) == (cause, [])
    for command in answer["fixes"][choice]["commands"]:
        k8s.kubectl(*shlex.split(command)[1:])
    eventually(lambda: k8s.pod("subject")["spec"].get("nodeName") == "a")
    assert ask(k8s, "subject")["cause"] == "starting"


def test_live_and_saved_answers_agree(k8s):
    k8s.namespace("research")
    for name in "ab":
        k8s.add_node(name)
        k8s.add_pod(pod(f"on-{name}", 6, on=name))
    let_the_scheduler_catch_up(k8s)
    subject = pod(gpus=4, metadata={"namespace": "research"})
    k8s.kubectl("apply", "-f", "-", stdin=json.dumps(subject))
    assert verdict_on(k8s, subject) is None
    live = ask(k8s, "subject", "-n", "research")
    assert live["cause"] == "fragmented" and "Insufficient nvidia.com/gpu" in live["scheduler_said"]

    advised = shlex.split(why(json.dumps(listed())).err.split("dump with: kubectl")[-1])[:-1]
    for form in (["json"], ["yaml"], ["yaml", "--show-managed-fields"], ["kyaml"]):
        k8s.env["KUBECTL_KYAML"] = "true"
        assert why(k8s.kubectl(*advised, *form)) == live, form
    assert ask(k8s, "on-a").status == 0


def test_what_the_server_refuses_is_named(k8s):
    k8s.add_node("a", unschedulable=True)
    k8s.add_pod(pod())
    missing = ask(k8s, "nobody")
    assert missing.status == 3 and "no pod nobody in namespace default" in missing.err

    k8s.kubectl("create", "serviceaccount", "asker")
    token = k8s.kubectl("create", "token", "asker").strip()

    def ask_with(name, user, **cluster):
        return Answer(run("why", "pod", "subject", "--json", "--timeout", "5s", "--kubeconfig", k8s.write_kubeconfig(name, user, **cluster)))

    def allow(verb, resource):
        k8s.kubectl("create", "clusterrole", f"asker-{resource}", "--verb", verb, "--resource", resource)
        k8s.kubectl("create", "clusterrolebinding", f"asker-{resource}", "--clusterrole", f"asker-{resource}", "--serviceaccount", "default:asker")

    assert "get pods" in ask_with("asker", {"token": token}).err
    allow("get", "pods")
    eventually(lambda: "list nodes" in ask_with("asker", {"token": token}).err)
    allow("list", "nodes")
    eventually(lambda: ask_with("asker", {"token": token})["cause"] == "cordoned")
    assert "list pods" in ask_with("asker", {"token": token}).gaps["pods"]

    for answer in (ask_with("stale", {"token": "expired"}), ask_with("away", {"token": token}, server=f"https://127.0.0.1:{free_port()}")):
        assert (answer["cause"], answer.status) == ("unknown", 3) and "get pods" in answer.err
