"""What `why pod` answers. The forms of its input are in test_why_pod_input.py."""

import json
import re
import shlex

import pytest
import yaml

from pending_pods import GPU, PRODUCT, ZONE, apart_from, container, dump, listed, near, node, owned_by, pod, requires, spread, taint, why
from support import PROJECT, SHARED, needs_shared, run, shared_table

H100, A100 = {PRODUCT: "NVIDIA-H100-80GB-HBM3"}, {PRODUCT: "NVIDIA-A100-SXM4-80GB"}
SLICES = {"nvidia.com/mig-1g.10gb": "4", "nvidia.com/mig-3g.40gb": "2"}
INFERENCE = [taint("dedicated", "inference")]
LEAVING = {"deletionTimestamp": "2026-03-02T10:00:00Z"}
PORT = [container(asks={GPU: "1"}, ports=[{"containerPort": 80, "hostPort": 8080}])]
WEB = {"app": "web"}


def waiting(reason, key="containerStatuses", name="main"):
    return {"phase": "Pending", "startTime": "2026-03-02T10:00:00Z", key: [{"name": name, "state": {"waiting": {"reason": reason}}}]}


# The cause, the exit status, what the answer must say, and the objects.
CASES = {
    "cordoned by hand": ("cordoned", 2, "kubectl uncordon a", [node("a", unschedulable=True, taints=[taint("node.kubernetes.io/unschedulable")]), pod()]),
    "cordoned by gpuward": ("cordoned", 1, "gpuward cordoned a: GPU 3 fell off", [node("a", unschedulable=True, annotations={"gpuward.io/reason": "GPU 3 fell off the bus"}), pod()]),
    "cordoned, with a GPU lost": ("cordoned", 2, "only 7 as healthy", [node("a", 7, capacity={GPU: "8"}, unschedulable=True), pod(gpus=8)]),
    "only the large node is cordoned": ("cordoned", 2, "uncordon large", [node("small", 4), node("large", unschedulable=True), pod(gpus=8)]),
    "the selected nodes are cordoned": ("cordoned", 2, "uncordon h", [node("a", labels=A100), node("h", labels=H100, unschedulable=True), pod(nodeSelector=H100)]),
    "unreachable": ("node-not-ready", 1, "describe node a", [node("a", 0, ready="Unknown", taints=[taint("node.kubernetes.io/unreachable")]), pod()]),
    "toleration of another value": ("taint", 2, "It tolerates dedicated=training", [node("a", taints=INFERENCE), pod(tolerations=[{"key": "dedicated", "value": "training"}])]),
    "one change beats two": ("taint", 2, "r could run it", [node("a", unschedulable=True), node("r", taints=INFERENCE), pod("x", 8, on="a"), pod()]),
    "disk pressure": ("taint", 1, "describe node a", [node("a", taints=[taint("node.kubernetes.io/disk-pressure")]), pod()]),
    "a taint that only prefers": ("fits", 1, "fits on a", [node("a", taints=[taint("x", effect="PreferNoSchedule")]), pod()]),
    "short product name": ("affinity", 2, '"NVIDIA-A100-SXM4-80GB"', [node("a", labels=A100), node("t", labels={PRODUCT: "Tesla-T4"}), pod(nodeSelector={PRODUCT: "A100"})]),
    "selects CPU nodes": ("affinity", 2, "leaves c, where", [node("a"), node("c", None, {"pool": "batch"}), pod(nodeSelector={"pool": "batch"})]),
    "too little GPU memory": ("affinity", 2, "gpu.memory>80000", [node("a", labels={"nvidia.com/gpu.memory": "40960"}), pod(affinity=requires([("nvidia.com/gpu.memory", "Gt", "80000")]))]),
    "template of a Deployment": ("affinity", 2, "template of Deployment web:", [node("a", labels=A100), pod(nodeSelector=H100, labels={"pod-template-hash": "5d9"}, metadata=owned_by("ReplicaSet", "web-5d9"))]),
    "labels but no resource": ("gpu-not-advertised", 2, "a has GPUs, but advertises no", [node("a", None, H100), node("c", None), pod()]),
    "the labels went with the driver": ("gpu-not-advertised", 2, "advertises no", [node("a", 0), pod(nodeSelector=H100)]),
    "only the labels are gone": ("affinity", 2, "gpuward k8s lint", [node("a"), node("dead", 0), pod(nodeSelector=H100)]),
    "NICs named after GPUs": ("gpu-not-advertised", 2, "advertises no", [node("a", 0, offers={"rdma/gpu_rdma": "8", "nvidia.com/p0": "8", "nvidia.com/hostdev": "8"}), pod()]),
    "an integrated GPU beside dead ones": ("gpu-not-advertised", 2, "advertises no", [node("a", 0, offers={"gpu.intel.com/i915": "1"}), pod()]),
    "GPUs taken out": ("taint", 2, "a could run it", [node("a", taints=INFERENCE), node("old", 0, {"nvidia.com/gpu.present": "false"}), pod()]),
    "named after the model": ("resource-name", 2, "nvidia.com/a100: 1", [node("a", None, A100, {"nvidia.com/a100": "8"}), pod()]),
    "asks by the model": ("resource-name", 2, "nvidia.com/gpu: 1", [node("a"), pod(gpus=0, asks={"nvidia.com/H100": "1"})]),
    "shared slices under single": ("mig-mismatch", 2, "strategy is single", [node("m", 56, {PRODUCT: "H100-MIG-1g.10gb-SHARED"}), pod(gpus=0, asks={"nvidia.com/mig-1g.10gb": "1"})]),
    "a bare pod is in the way": ("gpus-in-use", 1, "No controller would start default/x again", [node("a"), pod("x", 8, on="a"), pod()]),
    "an unhealthy GPU": ("gpu-not-advertised", 2, "only 7 as healthy", [node("a", 7, capacity={GPU: "8"}), pod(gpus=8)]),
    "no GPU node": ("gpu-not-advertised", 2, "No node offers", [node("c", None), pod()]),
    "whole GPU among slices": ("mig-mismatch", 2, "nvidia.com/mig-3g.40gb: 1", [node("m", 0, offers=SLICES), pod()]),
    "slice among whole GPUs": ("mig-mismatch", 2, "nvidia.com/gpu: 1", [node("a"), pod(gpus=0, asks={"nvidia.com/mig-1g.10gb": "1"})]),
    "next larger slice": ("mig-mismatch", 2, "nvidia.com/mig-3g.40gb: 1", [node("a"), node("m", 0, offers=SLICES), pod(gpus=0, asks={"nvidia.com/mig-2g.20gb": "1"})]),
    "strategy single": ("mig-mismatch", 2, "strategy is single", [node("m", 56, {PRODUCT: "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"}), pod(gpus=0, asks={"nvidia.com/mig-1g.10gb": "1"})]),
    "lands on a slice": ("not-pending", 0, "is a MIG slice of 1g.10gb", [node("m", 56, {PRODUCT: "NVIDIA-H100-80GB-HBM3-MIG-1g.10gb"}), pod(on="m")]),
    "misspelt, beside a dead node": ("resource-name", 2, "nvidia.com/gpu: 1", [node("a"), node("dead", 0), pod(gpus=0, asks={"nvidia.com/gpus": "1"})]),
    "renamed slice": ("resource-name", 2, "mig-1g.10gb.shared: 1", [node("m", 0, offers={"nvidia.com/mig-1g.10gb.shared": "8"}), pod(gpus=0, asks={"nvidia.com/mig-1g.10gb": "1"})]),
    "no RDMA plugin": ("resource-name", 2, "plugin that offers rdma/hca", [node("a"), pod(asks={"rdma/hca": "1"})]),
    "too large, beside MIG": ("request-too-large", 2, "over 2 pods", [node("a"), node("m", 0, offers=SLICES), pod(gpus=16)]),
    "too much memory": ("request-too-large", 2, "memory: 512Gi", [node("a"), pod(asks={"memory": "1Ti"})]),
    "full, beside a reserved pool": ("gpus-in-use", 1, "dedicated=inference", [node("a"), node("r", taints=INFERENCE), pod("x", 8, on="a"), pod()]),
    "full, for half are cordoned": ("cordoned", 1, "other pods leave none", [node("a"), node("b", unschedulable=True), pod("x", 8, on="a"), pod()]),
    "full, for half are dead": ("gpu-not-advertised", 1, "other pods leave none", [node("a"), node("b", 0), pod("x", 8, on="a"), pod()]),
    "full, and one of many is cordoned": ("gpus-in-use", 1, "uncordon d", [*map(node, "abc"), node("d", unschedulable=True), *(pod(f"x-{on}", 8, on=on) for on in "abc"), pod()]),
    "full, and so is the cordoned node": ("gpus-in-use", 1, "default/x (8)", [node("a"), node("b", unschedulable=True), pod("x", 8, on="a"), pod("y", 8, on="b"), pod()]),
    "preempts, beside a cordoned node": ("gpus-in-use", 1, "will evict", [node("a"), node("b", unschedulable=True), pod("x", 8, on="a"), pod(priority=5)]),
    "slices in use": ("gpus-in-use", 1, "default/x (2)", [node("a"), node("m", 0, offers=SLICES), pod("x", 0, {"nvidia.com/mig-3g.40gb": "2"}, "m"), pod(gpus=0, asks={"nvidia.com/mig-3g.40gb": "1"})]),
    "too few free in all": ("gpus-in-use", 1, "at most 1", [node("a"), node("b"), pod("x", 7, on="a"), pod("y", 7, on="b"), pod(gpus=4)]),
    "terminating pods hold": ("gpus-in-use", 1, "default/x to finish terminating", [node("a"), pod("x", 8, on="a", metadata=LEAVING), pod()]),
    "finished pods do not": ("fits", 1, "fits on a", [node("a"), pod("x", 8, on="a", status={"phase": "Failed"}), pod()]),
    "a higher class exists": ("gpus-in-use", 1, 'priorityClassName: "urgent"', [node("a"), pod("x", 8, on="a"), pod(), {"kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 10}]),
    "will preempt": ("gpus-in-use", 1, "will evict default/x from a", [node("a"), pod("x", 8, on="a"), pod(priority=5)]),
    "may not preempt": ("gpus-in-use", 1, "preemptionPolicy is Never", [node("a"), pod("x", 8, on="a"), pod(priority=5, preemptionPolicy="Never")]),
    "has preempted": ("preempting", 1, "default/x to terminate", [node("a"), pod("x", 8, on="a", metadata=LEAVING), pod(priority=5, status={"nominatedNodeName": "a"})]),
    "kept for another": ("gpus-in-use", 1, "default/x (nominated)", [node("a"), pod("x", 8, priority=5, status={"nominatedNodeName": "a"}), pod()]),
    "fragmented": ("fragmented", 1, "Move default/y off b", [node("a"), node("b"), pod("x", 5, on="a"), pod("y", 2, on="b"), pod(gpus=8)]),
    "CPU held": ("cpu-memory", 1, "default/x (62, no GPU)", [node("a"), pod("x", 0, {"cpu": "62"}, "a"), pod(asks={"cpu": "4"})]),
    "CPU held by a DaemonSet": ("cpu-memory", 2, "do not end", [node("a"), pod("x", 0, {"cpu": "100m"}, "a", metadata=owned_by("DaemonSet", "d")), pod(asks={"cpu": "64"})]),
    "disk held": ("resources-in-use", 1, "ephemeral-storage", [node("a", offers={"ephemeral-storage": "1Ti"}), pod("x", 0, {"ephemeral-storage": "1000Gi"}, "a"), pod(asks={"ephemeral-storage": "100Gi"})]),
    "pod count": ("pod-limit", 1, "maxPods", [node("a", offers={"pods": "1"}), pod("x", 0, on="a"), pod()]),
    "port": ("host-port", 1, "8080/TCP", [node("a"), pod("x", on="a", containers=PORT), pod(containers=PORT)]),
    "avoids": ("pod-anti-affinity", 1, "The pod's anti-affinity", [node("a"), pod("x", on="a", labels=WEB), pod(affinity=apart_from("web"))]),
    "is avoided": ("pod-anti-affinity", 1, "podAntiAffinity of default/x", [node("a"), pod("x", on="a", affinity=apart_from("web")), pod(labels=WEB)]),
    "nobody to join": ("pod-affinity", 1, "matches app=web", [node("a"), pod(affinity=near("web"))]),
    "skew": ("topology-spread", 1, "skew of 2", [node("a", labels={ZONE: "1"}), node("c", None, {ZONE: "2"}), pod("x", on="a", labels=WEB), pod(labels=WEB, topologySpreadConstraints=[spread("web")])]),
    "no zones": ("topology-spread", 2, "which a lacks", [node("a"), pod(topologySpreadConstraints=[spread("web")])]),
    "Kueue": ("scheduling-gated", 1, "describe workloads", [node("a"), pod(schedulingGates=[{"name": "kueue.x-k8s.io/admission"}])]),
    "gated and too large": ("scheduling-gated", 2, "largest node", [node("a"), pod(gpus=9, schedulingGates=[{"name": "x"}])]),
    "Volcano": ("other-scheduler", 3, "for volcano to place", [node("a"), pod(schedulerName="volcano")]),
    "volume": ("not-modelled", 3, "describe pvc", [node("a"), pod(volumes=[{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}])]),
    "DRA": ("not-modelled", 3, "describe resourceclaims", [node("a"), pod(gpus=0, resourceClaims=[{"name": "gpu"}])]),
    "image": ("image-pull", 2, "cannot pull trainer", [node("a"), pod(on="a", status=waiting("ImagePullBackOff"))]),
    "init container": ("container-error", 2, "logs subject -c init --previous", [node("a"), pod(on="a", initContainers=[container("init")], status=waiting("CrashLoopBackOff", "initContainerStatuses", "init"))]),
    "mount": ("starting", 1, "FailedMount: no secret", [node("a"), pod(on="a", status=waiting("ContainerCreating")), {"kind": "Event", "type": "Warning", "reason": "FailedMount", "message": "no secret", "involvedObject": {"kind": "Pod", "name": "subject"}}]),
    "just bound": ("starting", 1, "has its node, a", [node("a"), pod(gpus=8, on="a", status={"phase": "Pending"})]),
    "nodeName of a full node": ("rejected-by-node", 2, "drop nodeName", [node("a"), pod("x", 8, on="a"), pod(on="a", status={})]),
    "nodeName of no node": ("node-not-ready", 1, "not among the nodes", [pod(on="gone", status={})]),
    "admission failed": ("rejected-by-node", 2, "no healthy devices", [node("a"), pod(on="a", status={"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": "no healthy devices"})]),
    "forgot its GPU": ("not-pending", 0, "nvidia.com/gpu: 1", [node("c", None), pod(on="c", containers=[container(image="nvcr.io/nvidia/pytorch:24.05-py3")])]),
}

SHARED_FIXES = {
    "p01.json": "kubectl uncordon gpu-", "p02.json": "/spec/tolerations/-", "p03.json": "operator: In, values:", "p04.json": "the driver",
    "p05.json": "delete pod infer-", "p06.json": "nvidia.com/mig-1g.10gb: 1", "p07.json": "nvidia.com/gpu: 8", "p08.json": "Move default/nb-",
    "p09.json": "delete pod prep-", "p10.json": "nvidia.com/gpu.shared: 1",
}


@needs_shared
@pytest.mark.parametrize("row", shared_table("cases/pending/EXPECTED.tsv"), ids=lambda row: row["file"])
def test_cases_of_the_real_scheduler(row):
    text = (SHARED / "cases/pending" / row["file"]).read_text()
    answer = why(text)
    assert (answer["cause"], answer["fits"], answer["scheduler_said"]) == (row["cause"], False, row["scheduler_said"])
    assert SHARED_FIXES.get(row["file"], "") in answer.words

    whole = json.loads(text)
    assert why(yaml.safe_dump(whole)) == answer
    bare = [{**item, "status": None} if item["metadata"]["name"] == "subject" else item for item in whole["items"] if item["kind"] != "Event"]
    assert why(json.dumps(listed(*bare))) == {**answer, "scheduler_said": None}


@pytest.mark.parametrize("name", CASES)
def test_written_cases(name):
    cause, status, words, objects = CASES[name]
    answer = why(dump(*objects))
    assert (answer["cause"], answer.status) == (cause, status), answer.words
    assert words in answer.words
    for fix in answer["fixes"]:
        assert fix["manifest"] is None or isinstance(yaml.safe_load(fix["manifest"]), (dict, list))

    done = run("why", "pod", "subject", "--from", "-", stdin=dump(*objects).encode())
    assert done.returncode == status
    assert answer["summary"] in " ".join(done.out.split())
    assert f"`{cause}`" in (PROJECT / "docs/why-pod.md").read_text()


@pytest.mark.parametrize("spec, cpu", [
    ({"containers": [container(asks={"cpu": "1"}), container("b", {"cpu": "500m"})]}, "1500m"),
    ({"containers": [container(resources={"requests": {"cpu": 0.25}, "limits": {"cpu": 9}})]}, "250m"),
    ({"initContainers": [container("i", {"cpu": "5"}), container("j", {"cpu": "3"})]}, "5"),
    ({"initContainers": [container("s", {"cpu": "1"}, restartPolicy="Always"), container("i", {"cpu": "5"})]}, "6"),
    ({"initContainers": [container("i", {"cpu": "2"}), container("s", {"cpu": "1"}, restartPolicy="Always")]}, "3"),
    ({"overhead": {"cpu": "250m"}}, "2250m"),
    ({"resources": {"requests": {"cpu": "7"}}}, "7"),
    ({"resources": {"limits": {"cpu": "7"}}}, "2"),
    ({"resources": {"limits": {"cpu": "7"}}, "containers": [container()]}, "7"),
    ({"status": {"containerStatuses": [{"name": "main", "resources": {"requests": {"cpu": "4"}}}]}}, "4"),
])
def test_requests_are_reckoned_as_the_scheduler_does(spec, cpu):
    assert why(dump(node("a"), pod(asks={"cpu": "2"}, **spec)))["request"]["cpu"] == cpu


def test_nodes_are_grouped_by_what_rules_them_out():
    answer = why(dump(node("a", taints=INFERENCE), node("b", taints=INFERENCE), node("c", None), node("d", 2), pod("x", 6, on="a"), pod("y", 6, on="b"), pod(gpus=4)))
    assert [(group["names"], group["reasons"], group["could_never_run_it"]) for group in answer["nodes"]] == [
        (["a", "b"], ["taint dedicated=inference:NoSchedule", "2 of 8 nvidia.com/gpu free"], False),
        (["d"], ["only 2 nvidia.com/gpu in all"], False),
        (["c", "cp"], ["no GPUs"], True),
    ]
    assert [answer["cause"]] + [each["cause"] for each in answer["also"]] == ["taint", "fragmented"]


def test_preemption_spares_a_disruption_budget():
    budget = {"kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": WEB}}, "status": {"disruptionsAllowed": 0}}
    objects = [node("a"), node("b"), pod("x", 8, on="a", labels=WEB), pod("y", 8, on="b", priority=1), pod(priority=5)]
    assert why(dump(*objects))["preemption"] == {"node": "a", "victims": ["default/x"]}
    assert why(dump(*objects, budget))["preemption"] == {"node": "b", "victims": ["default/y"]}


def test_a_fix_that_would_break_a_budget_says_so():
    budget = {"kind": "PodDisruptionBudget", "metadata": {"name": "web"}, "spec": {"selector": {"matchLabels": WEB}}, "status": {"disruptionsAllowed": 0}}
    assert "would break a disruption budget" in why(dump(node("a"), pod("x", 8, on="a", labels=WEB), pod(), budget))["fix"]


def test_a_node_trimmed_to_its_gpus_is_not_too_small():
    trimmed = {"kind": "Node", "metadata": {"name": "a"}, "status": {"allocatable": {GPU: "8"}}}
    subject = pod(asks={"cpu": "4", "memory": "16Gi"})
    assert why(dump(trimmed, pod("x", 8, on="a"), subject))["cause"] == "gpus-in-use"
    answer = why(dump(trimmed, subject))
    assert (answer["cause"], answer["certain"], sorted(answer.gaps)) == ("fits", False, ["cpu", "memory"])


def test_what_was_not_seen_or_is_not_modelled_is_said():
    alone = why(json.dumps(listed(node("a"), pod())))
    assert not alone["certain"] and "kubectl get nodes,pods" in alone.gaps["other pods"]
    assert why(dump(node("a"), pod()))["certain"]
    other = why(dump(node("a"), pod(gpus=9, schedulerName="runai-scheduler", resourceClaims=[{"name": "nic"}])))
    assert (other["cause"], other["certain"], list(other.gaps)) == ("request-too-large", False, ["scheduler", "resource claims"])
    assert "namespaces" in why(dump(node("a"), pod(affinity=near("web", namespaceSelector={"matchLabels": {"team": "a"}})))).gaps


def test_text_from_the_cluster_stays_text():
    odd = "x'; reboot #\x1b[2J"
    text = dump(node(odd, taints=[taint(odd, odd)]), pod())
    patch, removal = (shlex.split(fix["commands"][0]) for fix in why(text)["fixes"])
    assert json.loads(patch[-1])[-1]["value"]["key"] == odd
    assert removal == ["kubectl", "taint", "node", odd, f"{odd}={odd}:NoSchedule-"]
    assert "\x1b" not in run("why", "pod", "--from", "-", stdin=text.encode()).out


def test_the_documented_example_and_fields():
    page = (PROJECT / "docs/why-pod.md").read_text()
    command, output = re.search(r"```\n\$ gpuward (.*?)\n(.*?)```", page, re.S).groups()
    assert run(*command.split(), cwd=PROJECT).out == output
    assert [field for field in why(dump(node("a"), pod())) if f"`{field}`" not in page] == []
