"""Nodes and pods as a dump has them, and `why pod` on such a dump."""

import json

from support import run

GPU = "nvidia.com/gpu"
ZONE = "topology.kubernetes.io/zone"
HOST = "kubernetes.io/hostname"
PRODUCT = "nvidia.com/gpu.product"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def node(name, gpus=8, labels=None, offers=None, annotations=None, ready="True", capacity=None, **spec):
    """With `gpus` None it lists no GPUs."""
    allocatable = {"cpu": "64", "memory": "512Gi", "pods": "110", **({} if gpus is None else {GPU: str(gpus)}), **(offers or {})}
    return {
        "apiVersion": "v1", "kind": "Node", "spec": spec,
        "metadata": {"name": name, "labels": {HOST: name, **(labels or {})}, "annotations": annotations or {}},
        "status": {"allocatable": allocatable, "capacity": {**allocatable, **(capacity or {})}, "conditions": [{"type": "Ready", "status": ready}]},
    }


def container(name="main", asks=None, **fields):
    return {"name": name, "image": "trainer", "resources": {"limits": asks or {}}, **fields}


def pod(name="subject", gpus=1, asks=None, on=None, labels=None, metadata=None, status=None, **spec):
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"name": name, "namespace": "default", "labels": labels or {}, **(metadata or {})},
        "spec": {"containers": [container(asks={**({GPU: str(gpus)} if gpus else {}), **(asks or {})})], **({"nodeName": on} if on else {}), **spec},
        "status": {"phase": "Running" if on else "Pending"} if status is None else status,
    }


def taint(key, value="", effect="NoSchedule"):
    return {"key": key, "value": value, "effect": effect}


def owned_by(kind, name):
    return {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": name, "controller": True, "uid": "1"}]}


def requires(*terms):
    """Each term is a list of key, operator and values."""
    written = [{"matchExpressions": [{"key": key, "operator": op, "values": values} for key, op, *values in term]} for term in terms]
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": written}}}


def near(app, key=HOST, kind="podAffinity", **fields):
    return {kind: {REQUIRED: [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key, **fields}]}}


def apart_from(app, key=HOST, **fields):
    return near(app, key, "podAntiAffinity", **fields)


def spread(app, key=ZONE, **fields):
    return {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": app}}, **fields}


CONTROL_PLANE = node("cp", None, taints=[taint("node-role.kubernetes.io/control-plane")])
SYSTEM_POD = pod("dns", 0, on="cp", metadata={"namespace": "kube-system"})


def listed(*objects):
    return {"apiVersion": "v1", "items": list(objects), "kind": "List", "metadata": {"resourceVersion": ""}}


def dump(*objects):
    """With a control plane, which is never the cause."""
    return json.dumps(listed(CONTROL_PLANE, SYSTEM_POD, *objects), indent=4)


class Answer(dict):
    def __init__(self, done):
        super().__init__(json.loads(done.stdout))
        self.status, self.err = done.returncode, done.err

    @property
    def words(self):
        parts = [self, *self["also"], *self["elsewhere"]]
        return "\n".join(text for part in parts for text in (part["summary"], *part["details"], part["fix"] or ""))

    @property
    def fitting(self):
        return {name for group in self["nodes"] if group["cause"] == "fits" for name in group["names"]}

    @property
    def gaps(self):
        return {gap["what"]: gap["why"] for gap in self["unchecked"]}


def why(text, *arguments):
    return Answer(run("why", "pod", *(arguments or ["subject"]), "--json", "--from", "-", stdin=text.encode() if isinstance(text, str) else text))
