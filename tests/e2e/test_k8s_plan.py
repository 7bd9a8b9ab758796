"""gpuward k8s plan on saved clusters. test_servers_k8s_plans.py applies the plans."""

import gzip
import json
import subprocess

import pytest

from k8s_sites import GPU, H100, PRODUCT, config_map, jobs_json, listing, meta, node, operator, policy, workload
from support import SHARED, needs_shared, run, write

L40S = {PRODUCT: "NVIDIA-L40S", "nvidia.com/gpu.memory": "46068"}


def attempt(objects, *arguments):
    return run("k8s", "plan", *arguments, "--from", "-", stdin=listing(*objects))


def plan(objects, *arguments):
    done = attempt(objects, *arguments, "--json")
    assert done.returncode == 0, done.err
    return json.loads(done.stdout)


def commands(made):
    return [" ".join(step["kubectl"]) for step in made["steps"] if step["kubectl"]]


def notebooks(waiting=0, **options):
    return [node("gpu-1", 4, L40S), policy(), workload("notebook", *["gpu-1"] * 4, *[None] * waiting, namespace="lab", **options)]


@pytest.mark.parametrize(("memory", "load", "waiting", "replicas"), [
    (4000, 5, 0, 10),    # memory limits it: a tenth of 46,068 MiB stays free
    (4000, 30, 0, 3),    # time does
    (500, 1, 0, 16),
    (4000, 5, 4, 2),     # no more than the waiting pods need
    (13000, 5, 20, 3),   # and no more than fit
])
def test_time_slicing_is_sized_from_measured_use(tmp_path, memory, load, waiting, replicas):
    use = write(tmp_path / "use.json", jobs_json(("lab/notebook-0", memory, 1), ("lab/notebook-1", 100, load)))
    made = plan(notebooks(waiting), "time-slicing", "--use", use)
    assert made["offers"] == [{"node": "gpu-1", "resource": GPU, "count": 4 * replicas}] and f"replicas: {replicas}" in made["steps"][0]["yaml"]
    assert sum(1 for each in made["placements"] if each["node"]) == min(waiting, 4 * replicas - 4)
    assert "no isolation" in " ".join(made["notes"]) and made["cautions"] == []


def test_heavy_work_is_not_time_sliced(tmp_path):
    use = write(tmp_path / "use.json", jobs_json(("lab/notebook-0", 4000, 20), ("lab/fit-0", 40000, 97)))
    site = [*notebooks(), workload("fit", None, kind="Job", namespace="lab", gpus=2)]
    done = attempt(site, "time-slicing", "--use", use)
    assert (done.returncode, done.out) == (3, "") and "lab/fit-0 peaked at 39.1 GiB" in done.err
    chosen = plan(site, "time-slicing", "--use", use, "--workload", "lab/notebook")
    assert "Job lab/fit can land on these nodes too" in chosen["cautions"][0] and "failRequestsGreaterThanOne: false" in chosen["steps"][0]["yaml"]
    assert "allows 1 pod" in plan(site, "time-slicing", "--use", use, "--replicas", 4)["cautions"][0]


def test_workloads_that_were_not_measured_are_listed(tmp_path):
    use = write(tmp_path / "use.json", jobs_json(("lab/notebook-0", 4000, 20)))
    assert [gap["what"] for gap in plan([*notebooks(), workload("llm", None)], "time-slicing", "--use", use)["unchecked"]] == ["Deployment shop/llm"]


def scrape(load, memory):
    busy, idle = (f'gpu="{index}",UUID="GPU-0000000{index}-0000-4000-8000-000000000000",Hostname="gpu-1"' for index in (0, 1))
    busy += ',namespace="lab",pod="notebook-0"'
    return (f"DCGM_FI_DEV_GPU_UTIL{{{busy}}} {load}\nDCGM_FI_DEV_GPU_UTIL{{{idle}}} 0\n"
            f"DCGM_FI_DEV_FB_USED{{{busy}}} {memory}\nDCGM_FI_DEV_FB_USED{{{idle}}} 0\n")


def test_scrapes_give_the_mean_load_and_the_peak_memory(tmp_path):
    for number, text in enumerate([scrape(0, 2000), scrape(60, 6000), scrape(0, 3000)]):
        write(tmp_path / f"scrapes/{number}.txt", text)
    made = plan(notebooks(), "time-slicing", "--use", tmp_path / "scrapes", "--workload", "lab")
    assert made["offers"][0]["count"] == 4 * 5 and "5.86 GiB" in made["notes"][0] and made["cautions"] == []
    assert "only one moment" in plan(notebooks(), "time-slicing", "--use", tmp_path / "scrapes/0.txt")["cautions"][0]


def test_measurements_as_people_save_them(tmp_path):
    text = jobs_json(("lab/notebook-0", 4000, 20))
    forms = [text.encode(), gzip.compress(text.encode()), text.replace("\n", "\r\n").encode("utf-16"), f"$ gpuward jobs --json\n{text}\n$ ".encode()]
    assert {plan(notebooks(), "time-slicing", "--use", write(tmp_path / "use", form))["offers"][0]["count"] for form in forms} == {20}
    for content, cause in [(text[:-40], "use: line"), (text.replace("4000", "-1"), "peak_memory_mib"), ("hello\n", "not recognised"), (jobs_json(), "no use of any GPU")]:
        done = attempt(notebooks(), "time-slicing", "--use", write(tmp_path / "use", content))
        assert (done.returncode, done.out) == (3, "") and cause in done.err


def test_time_slicing_keeps_the_plugins_other_settings():
    site = [node("gpu-1"), policy(devicePlugin={"config": {"name": "plugin", "default": "any"}}),
            config_map("plugin", {"any": "version: v1\nflags: {failOnInitError: false}\n", "time-slicing-2": "version: v1\n"})]
    patch, label = commands(plan(site, "time-slicing", "--replicas", 2))
    assert patch.startswith("patch configmap/plugin -n gpu-operator") and "failOnInitError: false" in patch
    assert label.endswith("device-plugin.config=time-slicing-2-2")


def test_without_the_operator_the_plugins_chart_is_changed():
    plain = node("gpu-1", 0, {PRODUCT: H100}, offers={GPU: 8})
    made = plan([plain, operator("gpu-1")[3]], "time-slicing", "--replicas", 2)
    assert "clusterpolicies" not in " ".join(commands(made)) and "fallbackStrategies" in made["steps"][1]["yaml"]


def test_a_pool_says_who_would_lose_by_it():
    site = [node("gpu-1"), node("gpu-2"), workload("llm", "gpu-2"), workload("fit", "gpu-1", kind="Job", nodeSelector={"kubernetes.io/hostname": "gpu-1"})]
    made = plan(site, "pool", "inference", "--nodes", "gpu-1", "--workload", "shop/llm")
    assert made["placements"] == [{"pod": "shop/llm-0", "node": "gpu-1", "evicts": []}]
    assert "keep their GPUs in the pool until their pods end: Job shop/fit" in made["notes"][0] and "no other node, so their new pods would wait: Job shop/fit" in " ".join(made["cautions"])


def test_what_cannot_be_patched_is_left_in_comments():
    pods_only = workload("llm", "gpu-1")[1:]
    made = plan([node("gpu-1"), pods_only, workload("fit", None, kind="Job")], "pool", "a", "--nodes", "gpu-1", "--workload", "shop")
    assert [command.split()[0] for command in commands(made)] == ["label", "taint"]
    assert all("tolerations:" in step["yaml"] and "nodeAffinity:" in step["yaml"] for step in made["steps"][-2:])


def test_an_unread_operator_keeps_its_built_in_toleration():
    made = plan([node("gpu-1"), operator("gpu-1")], "pool", "a", "--nodes", "gpu-1")
    assert f"key: {GPU}" in made["steps"][0]["yaml"] and "key: dedicated" in made["steps"][0]["yaml"]
    assert "before you run the script" in made["cautions"][0]


def test_priority_goes_just_above_batch():
    site = [node("gpu-1", 2), workload("fit", "gpu-1", kind="Job", priority=500), workload("llm", None, gpus=2), workload("lab", "gpu-1", namespace="dev")]
    made = plan(site, "priority")
    assert "value: 1500" in made["steps"][0]["yaml"] and sorted(made["placements"][0]["evicts"]) == ["dev/lab-0", "shop/fit-0"]
    assert "are not batch: dev/lab-0" in made["cautions"][0]
    assert "value: 600" in plan([*site, workload("search", priority=600)], "priority")["steps"][0]["yaml"]
    assert plan([node("gpu-1"), workload("llm", None, priority=5)], "priority")["steps"] == []
    taken = {"kind": "PriorityClass", "metadata": meta("gpu-production"), "value": 10}
    assert "--class" in attempt([*site, taken], "priority").err


def test_mig_names_what_each_workload_should_request(tmp_path):
    site = [node("gpu-1"), node("mig-1", 7, {PRODUCT: f"{H100}-MIG-1g.10gb"}), node("mig-2", 2, {PRODUCT: f"{H100}-MIG-3g.40gb"}), policy(),
            workload("big", "mig-1"), workload("medium", "gpu-1"), workload("small", "gpu-1"), workload("tiny", "gpu-1")]
    use = write(tmp_path / "use.json", jobs_json(("shop/big-0", 9000, 90), ("shop/medium-0", 9000, 5), ("shop/small-0", 3000, 5)))
    made = plan(site, "mig", "--use", use, "--slice", "shop/tiny=3g.40gb")
    assert [each["resource"].removeprefix("nvidia.com/") for each in made["requests"]] == ["gpu", "mig-3g.40gb", "mig-1g.10gb", "mig-3g.40gb"]
    assert "they have 1g.10gb, 3g.40gb" in attempt(site, "mig", "--slice", "shop/tiny=2g.20gb").err


@needs_shared
def test_mig_finds_the_profile_that_got_a_real_pod_scheduled():
    made = json.loads(run("k8s", "plan", "mig", "--json", "--from", SHARED / "cases/pending/p06.json").stdout)
    assert {"workload": "Pod default/subject", "resource": "nvidia.com/mig-1g.10gb"} in made["requests"] and made["placements"][0]["node"]


@pytest.mark.parametrize(("arguments", "status", "cause"), [
    (["pool", "a"], 64, "--nodes or --selector"),
    (["pool", "a b", "--nodes", "gpu-1"], 64, "the pool's name"),
    (["pool", "a", "-l", "zone!=b"], 64, "KEY=VALUE"),
    (["pool", "a", "--nodes", "gpu-[1-2]"], 3, "there is no node gpu-2"),
    (["pool", "a", "--nodes", "gpu-1", "--workload", "notebook"], 3, "Deployment lab/notebook"),
    (["time-slicing"], 3, "--use"),
    (["time-slicing", "--replicas", "1"], 64, "from 2"),
    (["priority"], 3, "--production"),
    (["priority", "--production", "lab", "--batch", "lab"], 3, "both"),
    (["mig", "--slice", "lab=large"], 64, "WORKLOAD=PROFILE"),
])
def test_a_wish_that_cannot_be_met_prints_no_plan(arguments, status, cause):
    done = attempt(notebooks(), *arguments)
    assert (done.returncode, done.out) == (status, "") and cause in done.err


def test_names_reach_kubectl_as_single_words(tmp_path):
    name = "a'\"; $(touch x) `touch x`"
    site = [node("gpu-1"), workload(name, None), workload("b\ntouch x\n", "gpu-1", kind="Job", gpus=8)]
    kubectl = write(tmp_path / "kubectl", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    kubectl.chmod(0o755)
    script = attempt(site, "priority").stdout
    done = subprocess.run(["/bin/sh"], input=script, cwd=tmp_path, env={"PATH": f"{tmp_path}:/usr/bin:/bin"}, capture_output=True, check=True)
    assert f"deployment/{name}" in done.stdout.decode().splitlines() and not (tmp_path / "x").exists()
