"""`why pod` on the dump of a very large cluster."""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from measure import GPUWARD, Figure, cost_of, median_costs, peak_mib

NODES, PODS = 5_000, 100_000
TIME = "2026-03-02T10:00:00Z"


def conditions(**states: str) -> list[dict[str, Any]]:
    return [{"lastProbeTime": None, "lastTransitionTime": TIME, "status": status, "type": kind} for kind, status in states.items()]


def node() -> dict[str, Any]:
    """@N@ stands for its number."""
    resources = {"cpu": "128", "ephemeral-storage": "1700Gi", "hugepages-2Mi": "0", "memory": "1056462848Ki", "nvidia.com/gpu": "8", "pods": "110"}
    labels = {f"feature.node.kubernetes.io/cpu-cpuid.FEATURE{i}": "true" for i in range(50)}
    labels |= {"kubernetes.io/hostname": "gpu-@N@", "nvidia.com/gpu.count": "8", "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}
    images = [{"names": [f"registry.example.com/image-{i}@sha256:{i:064x}", f"registry.example.com/image-{i}:v1"], "sizeBytes": 10**9} for i in range(20)]
    return {
        "apiVersion": "v1", "kind": "Node", "metadata": {"creationTimestamp": TIME, "labels": labels, "name": "gpu-@N@", "uid": "uid-@N@"},
        "spec": {"podCIDR": "10.0.0.0/24"},
        "status": {"allocatable": resources, "capacity": resources, "conditions": conditions(DiskPressure="False", MemoryPressure="False", Ready="True"), "images": images},
    }


def pod(gpus: int, is_bound: bool = True) -> dict[str, Any]:
    """A Deployment's pod as the API server has it. @P@ stands for its number, and @A@ for its application's."""
    asks = {"cpu": "2", "memory": "16Gi", **({"nvidia.com/gpu": str(gpus)} if gpus else {})}
    image, mount = "registry.example.com/team/app-@A@:v1", {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": "kube-api-access-@P@", "readOnly": True}
    container = {
        "args": ["--port=8080", "--model=/models/app-@A@"], "env": [{"name": f"SETTING_{i}", "value": f"value-{i}"} for i in range(3)], "image": image,
        "imagePullPolicy": "IfNotPresent", "name": "main", "ports": [{"containerPort": 8080, "protocol": "TCP"}], "resources": {"limits": asks, "requests": asks},
        "terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File", "volumeMounts": [mount],
    }
    sources = [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}, {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}}]
    state = {"containerID": f"containerd://{'f' * 58}@P@", "image": image, "imageID": f"{image}@sha256:{'e' * 64}", "lastState": {}, "name": "main", "ready": True, "restartCount": 0, "state": {"running": {"startedAt": TIME}}}
    running = {
        "conditions": conditions(PodReadyToStartContainers="True", Initialized="True", Ready="True", ContainersReady="True", PodScheduled="True"),
        "containerStatuses": [state], "hostIP": "10.0.0.1", "phase": "Running", "podIP": "10.1.0.1", "podIPs": [{"ip": "10.1.0.1"}], "qosClass": "Guaranteed", "startTime": TIME,
    }
    return {
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {
            "creationTimestamp": TIME, "generateName": "app-@A@-", "labels": {"app": "app-@A@", "pod-template-hash": "h@A@", "team": "research"},
            "name": "app-@A@-@P@" if is_bound else "subject", "namespace": "team-@A@", "resourceVersion": "v@P@", "uid": "uid-@P@",
            "ownerReferences": [{"apiVersion": "apps/v1", "controller": True, "kind": "ReplicaSet", "name": "app-@A@", "uid": "uid-@A@"}],
        },
        "spec": {
            "containers": [container], "dnsPolicy": "ClusterFirst", **({"nodeName": "gpu-@N@"} if is_bound else {}), "preemptionPolicy": "PreemptLowerPriority", "priority": 0,
            "restartPolicy": "Always", "schedulerName": "default-scheduler", "securityContext": {}, "serviceAccountName": "default", "terminationGracePeriodSeconds": 30,
            "tolerations": [{"effect": "NoExecute", "key": f"node.kubernetes.io/{key}", "operator": "Exists", "tolerationSeconds": 300} for key in ("not-ready", "unreachable")],
            "volumes": [{"name": "kube-api-access-@P@", "projected": {"defaultMode": 420, "sources": sources}}],
        },
        "status": running if is_bound else {"phase": "Pending"},
    }


def yaml_lines(value: Any) -> list[str]:
    """In kubectl's style."""
    if isinstance(value, list) and value:
        return [("  " if i else "- ") + line for item in value for i, line in enumerate(yaml_lines(item))]
    if not (isinstance(value, dict) and value):
        is_plain = isinstance(value, str) and not re.match(r"\d+$|\d{4}-|true|True|False", value)
        return [str(value) if is_plain else json.dumps(value)]
    lines = []
    for key, inner in value.items():
        if inner and isinstance(inner, (dict, list)):
            lines += [f"{key}:", *(("  " if isinstance(inner, dict) else "") + line for line in yaml_lines(inner))]
        else:
            lines.append(f"{key}: {yaml_lines(inner)[0]}")
    return lines


def write_dump(path: Path) -> None:
    """Twenty pods on each node hold seven of its GPUs, and one more pod wants two."""
    is_json = path.suffix == ".json"

    def item(value: Any) -> str:
        return "\n".join([" " * 8 + line for line in json.dumps(value, indent=4).split("\n")] if is_json else yaml_lines([value]))

    a_node, with_gpu, without, subject = item(node()), item(pod(1)), item(pod(0)), item(pod(2, is_bound=False))
    between = ",\n" if is_json else "\n"
    with open(path, "w") as dump:
        dump.write('{\n    "apiVersion": "v1",\n    "items": [\n' if is_json else "apiVersion: v1\nitems:\n")
        for i in range(NODES):
            dump.write(a_node.replace("@N@", str(i)) + between)
        for i in range(PODS):
            text = subject if i == PODS - 1 else with_gpu if i < 7 * NODES else without
            dump.write(text.replace("@N@", str(i % NODES)).replace("@P@", f"{i:06}").replace("@A@", str(i // 50)) + ("" if i == PODS - 1 else between))
        dump.write('\n    ],\n    "kind": "List"\n}\n' if is_json else "\nkind: List\n")


def large_dump(scratch: Path) -> list[Figure]:
    """A dump of 5,000 nodes and 100,000 pods as kubectl prints it, beside only loading it in Python."""
    figures = []
    for form in ("JSON", "YAML"):
        path = scratch / f"cluster.{form.lower()}"
        write_dump(path)
        command = [GPUWARD, "why", "pod", "subject", "--json", "--from", str(path)]
        if json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["cause"] != "fragmented":
            raise SystemExit("the answer is wrong")
        (cost,) = median_costs(command, runs=3)
        figures += [
            Figure(f"{form}, size", path.stat().st_size / 1e6, "MB"),
            Figure(f"gpuward on {form}", cost.wall_s, "s", at_most=3),
            Figure(f"gpuward on {form}, memory", peak_mib(command), "MiB", at_most=300),
        ]
    peer = [sys.executable, "-c", "import json, sys; json.load(open(sys.argv[1]))", str(scratch / "cluster.json")]
    return [*figures, Figure("Python's json.load", cost_of(peer, None).wall_s, "s"), Figure("Python's json.load, memory", peak_mib(peer), "MiB")]
