"""What a real API server adds to the kubelet's word of pods, under a role that may only list pods and ResourceSlices."""

import re
import time

import pytest

from agents import eventually, parse_metrics
from kubelet_rig import container, in_pod, kubelet  # noqa: F401
from kubernetes_rig import control_plane, k8s, pod  # noqa: F401
from support import UUID
from workloads import QUICK_JOBS, Jobs, Loads, as_json, process

MIG = "MIG-57a2d100-0000-4000-0002-000000000006"
RBAC = "/apis/rbac.authorization.k8s.io/v1"


def stamp(seconds):
    return time.strftime("%FT%TZ", time.gmtime(seconds))


def allow(k8s, *resources):
    rules = [{"apiGroups": ["", "resource.k8s.io"], "resources": resources, "verbs": ["list"]}]
    k8s.call("PUT", f"{RBAC}/clusterroles/accountant", {"metadata": {"name": "accountant"}, "rules": rules})


@pytest.fixture
def jobs(agent, k8s):
    allow(k8s, "pods", "resourceslices")
    subject = {"kind": "ServiceAccount", "name": "default", "namespace": "default"}
    binding = {"metadata": {"name": "accountant"}, "subjects": [subject], "roleRef": {"kind": "ClusterRole", "name": "accountant"}}
    k8s.call("PUT", f"{RBAC}/clusterrolebindings/accountant", binding)
    token = k8s.call("POST", "/api/v1/namespaces/default/serviceaccounts/default/token", {"spec": {}})["status"]["token"]
    eventually(lambda: k8s.request("GET", "/api/v1/pods", token=token)[0] == 200)
    kubeconfig = k8s.write_kubeconfig("accountant", {"token": token})
    agent.configure(QUICK_JOBS + f'pod_labels = ["team", "^pod$", "^instance$"]\n[kubernetes]\nnode = "gpu07"\nkubeconfig = "{kubeconfig}"\n')
    return Jobs(agent.run)


def set_status(k8s, name, **status):
    k8s.call("PATCH", f"/api/v1/namespaces/default/pods/{name}/status", {"status": status})


def lists_of(k8s, resource):
    page = k8s.call("GET", "/metrics").decode()
    return sum(map(int, re.findall(rf'^apiserver_request_total{{.*resource="{resource}".*verb="LIST".*}} (\d+)', page, re.M)))


def labels_of(agent, name):
    return [labels for series, labels, _ in parse_metrics(agent.page()) if series == "DCGM_FI_DEV_GPU_TEMP" and labels.get("pod") == name]


def test_a_pod_gets_its_owner_times_and_outcome_from_few_requests(agent, node, k8s, kubelet, jobs):
    began = int(time.time()) - 300
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-5d4f", "uid": "1", "controller": True}
    labels = {"pod-template-hash": "5d4f", "example.com/team": "vision", "pod": "clash", "instance": "other"}
    uid = k8s.add_pod(pod("web", node="gpu07", metadata={"ownerReferences": [owner], "labels": labels}))["metadata"]["uid"]
    set_status(k8s, "web", startTime=stamp(began))
    k8s.add_pod(pod("notebook", node="gpu07"))
    kubelet.add("default/web", container(UUID[0]), has_logs=False)
    kubelet.add("default/notebook", container(UUID[1]), has_logs=False)
    Loads(node).work(0, process(node, 100, cgroup=in_pod(uid)))
    agent.start()

    web = jobs.one("web", lambda job: job["utilization_percent"])
    assert (web["pod_uid"], web["owner"], web["image"], web["started_at"]) == (uid, "Deployment/web", "trainer", stamp(began))
    (series,) = labels_of(agent, "web")
    assert series["example_com_team"] == "vision" and not {"pod_template_hash", "instance"} & set(series)
    lists, calls = lists_of(k8s, "pods"), kubelet.calls
    eventually(lambda: kubelet.calls > calls + 3)
    assert lists_of(k8s, "pods") == lists

    Loads(node).work(0)
    ended = int(time.time())
    end = {"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": stamp(ended)}}
    set_status(k8s, "web", phase="Failed", containerStatuses=[{"name": "main", "image": "trainer", "imageID": "", "ready": False, "restartCount": 0, "state": end}])
    k8s.remove_pod("notebook")
    kubelet.pods = {}
    web = jobs.finished("web")
    assert (web["outcome"], web["ended_at"], web["end_is_estimate"]) == ("OOMKilled (exit code 137)", stamp(ended), False)
    assert jobs.finished("notebook")["outcome"] == "Deleted" and "OOMKilled" in jobs.text("web")
    assert [group["owner"] for group in as_json(jobs.run("--by", "owner", "--sort", "gpu-hours", "--json"))["groups"]] == ["default/Deployment/web", None]


def test_gpus_that_the_kubelet_does_not_list_are_not_called_unrequested(agent, node, k8s, kubelet, jobs):
    asks = {
        "init": {"initContainers": [{"name": "warm-up", "image": "trainer", "resources": {"limits": {"nvidia.com/gpu": 1}}}]},
        "claim": {"resourceClaims": [{"name": "gpu", "resourceClaimName": "one"}]},
        "stowaway": {},
    }
    loads = Loads(node)
    for index, (name, spec) in enumerate(asks.items()):
        wanted = pod(name, gpus=0, node="gpu07")
        wanted["spec"].update(spec)
        uid = kubelet.add(f"default/{name}", container(), uid=k8s.add_pod(wanted)["metadata"]["uid"])
        loads.work(index, process(node, 100 + index, cgroup=in_pod(uid)))
    agent.start()
    jobs.one("stowaway", lambda job: "unrequested-gpu" in job["diagnoses"])
    calls = kubelet.calls
    eventually(lambda: kubelet.calls > calls + 2)
    for name in ("init", "claim"):
        job = jobs.one(name, lambda job: job["devices"])
        assert job["state"] == "running" and "unrequested-gpu" not in job["diagnoses"]
        assert [labels["container"] for labels in labels_of(agent, name)] == [""]


def test_dra_devices_resolve_once_the_slices_may_be_read_and_stay_so(agent, node, k8s, kubelet, jobs):
    node.scenario({6: {"mig": [{"profile": "3g.40gb"}, {"profile": "2g.20gb"}]}})
    for name, uuids in {"gpu07": {"gpu-0": UUID[3], "gpu-6-mig": MIG}, "gpu08": {"gpu-0": UUID[4]}}.items():
        devices = [{"name": device, "attributes": {"uuid": {"string": uuid}}} for device, uuid in uuids.items()]
        spec = {"driver": "gpu.nvidia.com", "nodeName": name, "pool": {"name": name, "generation": 1, "resourceSliceCount": 1}, "devices": devices}
        k8s.call("POST", "/apis/resource.k8s.io/v1/resourceslices", {"metadata": {"name": name}, "spec": spec})
    for name, device in {"first": "gpu-0", "second": "gpu-0", "small": "gpu-6-mig"}.items():
        made = k8s.add_pod(pod(name, gpus=0, node="gpu07"))
        kubelet.add(f"default/{name}", container(claims=[(f"claim-{device}", device)]), uid=made["metadata"]["uid"])
    allow(k8s, "pods")
    agent.start()
    eventually(lambda: re.search("DRA devices: .*list resourceslices", agent.log))
    allow(k8s, "pods", "resourceslices")

    def are_labelled():
        found = [labels_of(agent, name) for name in ("first", "second", "small")]
        return all(len(each) == 1 for each in found) and [each[0] for each in found]

    first, second, small = eventually(are_labelled)
    assert (first["UUID"], second["UUID"], small["UUID"], small["GPU_I_ID"]) == (UUID[3], UUID[3], UUID[6], "2")
    assert {key: value for key, value in small.items() if key.startswith("dra_")} == {
        "dra_claim_name": "claim-gpu-6-mig", "dra_claim_namespace": "default", "dra_driver_name": "gpu.nvidia.com", "dra_pool_name": "gpu07",
        "dra_device_name": "gpu-6-mig", "dra_mig_profile": "2g.20gb", "dra_mig_device_uuid": MIG,
    }
    assert jobs.one("small")["grants"] == [{"container": "main", "uuid": MIG, "replica": None, "claim": "claim-gpu-6-mig"}]
    assert agent.log.count("DRA devices") == 1

    agent.stop()
    allow(k8s, "events")
    agent.start()
    eventually(lambda: "list pods" in agent.log)
    assert eventually(are_labelled) == [first, second, small]
