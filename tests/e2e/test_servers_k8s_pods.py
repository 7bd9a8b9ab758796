"""Pods in `jobs` and in the metrics, from a gRPC server that plays the kubelet, with no API server."""

import time

import pytest
from pytest import approx

from agents import eventually, parse_metrics
from kubelet_rig import container, in_pod, kubelet, pod_cgroup  # noqa: F401
from support import UUID, Report, xid
from test_peers import LOADED, ODD_ONES
from workloads import QUICK_JOBS, Jobs, Loads, as_json, process


@pytest.fixture
def jobs(agent):
    agent.configure(QUICK_JOBS, timeout="2s")
    return Jobs(agent.run)


@pytest.fixture
def loads(node):
    return Loads(node)


def pods_in(agent, field="DCGM_FI_DEV_GPU_TEMP", keys=("gpu", "GPU_I_ID", "namespace", "pod", "container", "vgpu")):
    return sorted(tuple(labels.get(key) or "" for key in keys) for name, labels, _ in parse_metrics(agent.page()) if name == field and "pod" in labels)


def wait_for_calls(kubelet, more=2):
    target = kubelet.calls + more
    eventually(lambda: kubelet.calls >= target)


def test_each_form_of_device_id_labels_its_gpu(agent, node, kubelet, jobs):
    mig = {"mig": [{"profile": "3g.40gb"}, {"profile": "2g.20gb"}, {"profile": "1g.10gb"}]}
    node.scenario({4: {"minor": 5}, 5: {"minor": 4}, 6: mig})
    for number in range(2000):  # more than one window of HTTP/2
        kubelet.add(f"web/front-{number}", container("0000:3b:00.2", resource="nvidia.com/hostdev"), has_logs=False)
    kubelet.add("a/whole", container(UUID[0], UUID[1]), container(name="sidecar"), container(UUID[2], name="second", resource="nvidia.com/h100"))
    kubelet.add("a/sliced-1", container(UUID[3] + "::0", UUID[3] + "::1", resource="nvidia.com/gpu.shared"))
    kubelet.add("b/sliced-2", container(UUID[3] + "::2", resource="nvidia.com/gpu.shared"))
    kubelet.add("gke/by-minor", container("nvidia5/vgpu1"))
    kubelet.add("gke/instance", container("nvidia6/gi1"))
    kubelet.add("mig/by-uuid", container("MIG-57a2d100-0000-4000-0002-000000000006::3", resource="nvidia.com/mig-2g.20gb"))
    kubelet.add("mig/by-place", container(f"MIG-{UUID[6]}/3/0"))
    kubelet.add("a/elsewhere", container("GPU-00000000-0000-4000-8000-000000000000"))
    agent.start()

    expected = [
        ("0", "", "a", "whole", "main", ""),
        ("1", "", "a", "whole", "main", ""),
        ("2", "", "a", "whole", "second", ""),
        ("3", "", "a", "sliced-1", "main", "0"),
        ("3", "", "b", "sliced-2", "main", "2"),
        ("4", "", "gke", "by-minor", "main", "1"),
        ("6", "1", "gke", "instance", "main", ""),
        ("6", "2", "mig", "by-uuid", "main", "3"),
        ("6", "3", "mig", "by-place", "main", ""),
    ]
    eventually(lambda: pods_in(agent) == expected and "a/elsewhere" in agent.log)
    series = [(name, str(labels)) for name, labels, _ in parse_metrics(agent.page())]
    assert len(series) == len(set(series)) and len(agent.values("DCGM_FI_DEV_GPU_TEMP")) == len(expected) + 2
    whole = jobs.one("whole")
    assert (whole["id"], whole["kind"], whole["namespace"], whole["containers"], whole["gpus"]) == ("a/whole", "pod", "a", ["main", "second"], 3)
    eventually(lambda: len(jobs.all()) == 7)
    assert sorted(job["name"] for job in jobs.all("-n", "mig")) == ["by-place", "by-uuid"]
    assert {group["namespace"]: group["jobs"] for group in as_json(jobs.run("--by", "namespace", "--json"))["groups"]} == {"a": 2, "b": 1, "gke": 2, "mig": 2}
    assert agent.log.count("cannot tell which GPUs pod a/elsewhere was given") == 1


def test_pods_on_a_shared_gpu_get_their_own_load_and_faults(agent, node, kubelet, loads, jobs):
    busy = kubelet.add("a/busy.v2", container(UUID[0] + "::0"))
    light = kubelet.add("a/busy", container(UUID[0] + "::1"))
    squatter = kubelet.add("b/squatter", container(name="shell"))
    kubelet.add("gpu-operator/mps", container(), uid="1" * 32)
    node.file(f"sys/fs/cgroup/{pod_cgroup(busy)}/memory.stat", f"anon {300 << 20}\n")
    node.file(f"sys/fs/cgroup/{pod_cgroup(busy)}/cpu.max", "250000 100000\n")
    node.file(f"sys/fs/cgroup/{pod_cgroup(squatter)}/cgroup.events", "populated 1\n")
    process(node, 100, uid=1000, cgroup=in_pod(busy))
    process(node, 101, cgroup=f"4:memory:/kubepods/besteffort/pod{light}/{'d' * 64}\n")
    loads.set(0, utilization=80, processes=[{"pid": 100, "memory_mib": 30, "utilization": 60}, {"pid": 101, "memory_mib": 10, "utilization": 20}])
    loads.work(1, process(node, 102, cgroup=in_pod(squatter)), process(node, 103, "nvidia-cuda-mps", cgroup=in_pod("1" * 32)))
    agent.start("-k", "--kubernetes-virtual-gpus")

    assert "unrequested-gpu" in jobs.watched("b/squatter")["diagnoses"]
    node.log(xid(13, "pid=100, name=python, Graphics Exception"))
    first = jobs.one("a/busy.v2", lambda job: job["faults"])
    second = jobs.one("a/busy")
    assert sorted(job["id"] for job in jobs.all()) == ["a/busy", "a/busy.v2", "b/squatter"]
    assert first["utilization_percent"] == approx(60, abs=8) and second["utilization_percent"] == approx(20, abs=8)
    assert first["gpu_seconds"] < 0.8 * first["elapsed_seconds"] and first["is_estimate"]
    assert (first["pod_uid"], first["uid"], first["cpus_given"], first["peak_rss_mib"]) == (busy, None, 2.5, 300)
    assert first["faults"][0]["is_certain"] and not second["faults"] and not second["steps"]
    assert f"Pod a/busy.v2 ({busy})" in jobs.text(busy)

    assert ("1", "", "b", "squatter", "shell", "") in pods_in(agent)
    assert sorted(agent.values("DCGM_FI_DEV_GPU_UTIL", gpu="0")) == [20, 60, 80]
    assert agent.values("DCGM_FI_DEV_FB_USED", pod="busy", pod_uid=light) == [10]
    assert agent.values("gpuward_pod_gpu_memory_bytes", namespace="a", pod="busy.v2") == [30 << 20]


def test_a_record_outlives_a_failing_kubelet_and_the_agent(agent, node, kubelet, jobs):
    kubelet.add("a/train-0", container(UUID[2]), started=time.time() - 600)
    agent.start()
    began = jobs.one("a/train-0")
    assert began["elapsed_seconds"] >= 600

    def is_unharmed():
        return [(job["state"], job["started_at"]) for job in jobs.all()] == [("running", began["started_at"])] and len(pods_in(agent)) == 1

    kubelet.answers.clear()
    eventually(lambda: "gave no answer in 2" in agent.log)
    assert is_unharmed() and agent.wait_rounds(2)["verdict"] == "healthy"
    assert "kubelet" in as_json(jobs.run("--json"))["source"]["problem"]
    pods, kubelet.pods = kubelet.pods, {}
    kubelet.refusal = "too many"
    kubelet.stop()
    assert is_unharmed()
    kubelet.refusal = None
    wait_for_calls(kubelet.start(), 3)  # it has not heard of its pods yet
    assert is_unharmed() and agent.log.count("workloads may be missed") == 1 and "the kubelet tells" in agent.log

    kubelet.pods = pods
    for fault, words in (("refusal", "gRPC status 8: too many"), ("raw", "no list of pods")):
        setattr(kubelet, fault, {"refusal": "too many", "raw": b"\x0a\x7fcut"}[fault])
        eventually(lambda: words in agent.log)
        assert is_unharmed()
        setattr(kubelet, fault, None)
        wait_for_calls(kubelet)

    agent.kill()
    agent.start()
    eventually(is_unharmed)
    kubelet.add("a/train-0", container())  # as old kubelets list one that is over
    assert jobs.finished("a/train-0")["end_is_estimate"] and not pods_in(agent)


def test_pods_of_one_name_are_told_apart(agent, node, kubelet, loads, jobs):
    kubelet.add("other/db-0", container(UUID[1]))
    uids = [kubelet.add("a/db-0", container(UUID[0]))]
    agent.start()
    jobs.watched("a/db-0", 1)
    uids.append(kubelet.add("a/db-0", container(UUID[0])))
    jobs.one("a/db-0", lambda job: job["run"] == 2)
    runs = jobs.one("a/db-0@1", lambda job: job["state"] == "finished")["runs"]
    assert [run["pod_uid"] for run in runs] == uids and runs[0]["ended_at"] <= runs[1]["started_at"]
    assert len(as_json(jobs.run("db-0", "--json"))["jobs"]) == 3
    assert as_json(jobs.run("db-0", "-n", "other", "--json"))["job"]["id"] == "other/db-0"


def test_without_log_folders_a_process_gives_its_pods_uid_and_without_a_kubelet_the_uid_is_all(agent, node, kubelet, loads, jobs):
    uid = kubelet.add("a/train", container(UUID[0]), has_logs=False)
    kubelet.stop()
    loads.work(0, process(node, 100, cgroup=in_pod(uid)))
    agent.start()
    assert jobs.watched(uid, 1)["kind"] == "pod"
    assert agent.log.count("there is no") == 1 and "kubernetes.pod_resources" in agent.log
    kubelet.start()
    assert jobs.one("a/train")["pod_uid"] == uid
    assert [job["id"] for job in jobs.all()] == ["a/train"]


def test_the_pods_of_one_job_are_peers(agent, node, kubelet, jobs):
    for gpu in range(8):
        kubelet.add(f"a/llama-worker-{gpu}", container(UUID[gpu]))
    node.scenario(ODD_ONES, all=LOADED)
    agent.start()
    eventually(lambda: {finding["job"] for finding in Report(agent.run("peers", "--json"))["findings"]} == {"a/llama"})


def test_a_bad_pattern_for_pod_labels_is_refused(agent):
    done = agent.run("agent", "--kubernetes-enable-pod-labels", "--kubernetes-pod-label-allowlist-regex", "app,(")
    assert done.returncode == 64 and "pod labels" in done.err
