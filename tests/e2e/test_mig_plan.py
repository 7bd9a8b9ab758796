"""`mig show` and `mig plan`, from the table and from the stand-in driver, and mig-parted's files."""

import gzip
import json
import re

import pytest

from mig_node import BALANCED, MigNode, divided
from support import SHARED, needs_shared, run, write

CONFIG = """version: v1
mig-configs:
  lab:
    - devices: all
      mig-enabled: false
    - devices: [1]
      device-filter: "0x233010DE"
      mig-enabled: true
      mig-devices:
        "1c.3g.40gb": 3
        "1g.10gb+me": 1
        "2g.20gb": 0
    - devices: all
      device-filter: ["0x20B010DE", "0x233010DE:0x111110DE"]
      mig-enabled: true
      mig-devices: {"1g.5gb": 7}
"""
LAB = [{}, {"1c.3g.40gb": 3, "1g.10gb+me": 1}]


@pytest.fixture
def mig(node):
    return MigNode(node)


def plan(*arguments, status=0, **options):
    done = run("mig", "plan", "--json", *arguments, **options)
    assert done.returncode == status, done.err
    return json.loads(done.out)


def wanted(report):
    return [gpu["plan"] and gpu["plan"]["wanted"] for gpu in report["gpus"]]


def test_a_plan_without_a_gpu():
    done = run("mig", "plan", "--model", "a100-80gb", "--count", 2, "3g", "1g.10gb:2")
    assert (done.returncode, done.out) == (
        0,
        """\
GPUs 0-1  NVIDIA A100-SXM4-80GB
  layout    |1g.10gb|1g.10gb|.......|.......|            3g.40gb            |
  room for  1g.10gb:2 or 1g.20gb or 2g.20gb

Kubernetes, by MIG strategy
  mixed     nvidia.com/mig-1g.10gb: 4
            nvidia.com/mig-3g.40gb: 2
  single    not possible: it needs one profile on every GPU

Slurm
  gres.conf AutoDetect=nvml
  node      Gres=gpu:nvidia_a100-sxm4-80gb_3g.40gb:2,gpu:nvidia_a100-sxm4-80gb_1g.10gb:4
""",
    )


def test_every_legal_layout_is_listed():
    (gpu,) = plan("--model", "h200", "3g.71gb", "2g.35gb")["gpus"]
    places = {tuple((it["profile"][:2], it["start"]) for it in layout) for layout in gpu["plan"]["legal_layouts"]}
    assert places == {(("2g", 0), ("3g", 4)), (("2g", 2), ("3g", 4)), (("3g", 0), ("2g", 4))}
    assert gpu["fill_with"] == [{"2g.35gb": 1}, {"1g.35gb": 1}, {"1g.18gb": 2}] and gpu["profiles_from"] == "table"
    assert "2g.12gb 1g.6gb:2" in run("mig", "plan", "--model", "a30").out
    assert run("mig", "plan", "--model", "h200", "3g", "2g", "--all").out.count("3g.71gb") > 3


@pytest.mark.parametrize(
    "slices, why, closest",
    [
        ("1g.5gb:7", "no profile 1g.5gb", [{"1g.10gb": 7}]),
        ("1g.10gb:8", "room for 7", [{"1g.10gb": 7}]),
        ("4g.40gb:2", "room for 1", [{"4g.40gb": 1}, {"4g.40gb": 1, "3g.40gb": 1}]),
        ("3g.40gb:2 1g.10gb", "9 slices of memory", [{"3g.40gb": 2}, {"3g.40gb": 1, "2g.20gb": 1, "1g.10gb": 1}]),
        ("200gb", "no profile 200gb", [{"7g.80gb": 1}]),
    ],
)
def test_an_impossible_request_says_what_is_closest(slices, why, closest):
    report = plan("--model", "h100", *slices.split(), status=2)
    answer = report["gpus"][0]["plan"]
    assert why in answer["why_not"] and answer["closest"] == closest and report["kubernetes"] is None
    done = run("mig", "plan", "--model", "h100", slices, "--format", "mig-parted")
    assert (done.returncode, done.out) == (2, "") and "closest" in done.err


@pytest.mark.parametrize(
    "arguments, said",
    [
        ("plan --model a100 1g", "a100-40gb or a100-80gb"),
        ("plan --model t4 1g", "not among the models"),
        ("plan --gpu 0 1g", "--gpus"),
        ("plan --model h100 1g.10", "no MIG profile"),
        ("plan --model h100 1g:0", "count from 1"),
        ("plan --model h100 1g --gpus 3", "--gpus: '3'"),
        ("plan --model h100 1g -f x.yaml", "not both"),
        ("plan --model h100 1g --format configmap --name a/b", "--name"),
        ("apply", "name the slices"),
    ],
)
def test_usage_errors(arguments, said):
    done = run("mig", *arguments.split())
    assert done.returncode == 64 and said in done.err, done.err


def test_show(mig):
    mig.scenario({1: divided("3g.40gb", "1g.10gb", processes=[{"pid": 77}]), 2: {"mig_mode": "unsupported", "name": "NVIDIA L4"}}, count=3)
    report = mig.json("show")
    whole, cut, other = report["gpus"]
    assert (whole["mig_enabled"], other["mig_enabled"], cut["busy"]) == (False, None, "it is in use by process 77")
    assert {profile["name"]: profile["room_for"] for profile in cut["profiles"] if profile["room_for"]} == {"1g.10gb": 2, "1g.10gb+me": 1, "1g.20gb": 1}
    assert report["kubernetes"] == {"mixed": {"nvidia.com/gpu": 2, "nvidia.com/mig-1g.10gb": 1, "nvidia.com/mig-3g.40gb": 1}, "single": None}
    text = mig.run("show").out
    assert "|            3g.40gb            |1g.10gb|.......|.......|.......|" in text and all(uuid in text for uuid in mig.uuids(1))


def test_the_driver_outranks_the_table(mig):
    unknown = {"name": "NVIDIA Z9", "pci_id": 0x7F0010DE, "memory_mib": 512 * 1024}
    silent = {"errors": {"nvmlDeviceGetGpuInstanceProfileInfo": 3}}
    mig.scenario({0: {"mig_mode": 1, "mig_gb": [11, 22, 47, 94], "memory_mib": 95830}, 1: unknown, 2: silent}, count=3)
    report = mig.json("plan", "1g")
    assert wanted(report) == [{"1g.12gb": 1}, {"1g.64gb": 1}, {"1g.10gb": 1}]
    assert [gpu["profiles_from"] for gpu in report["gpus"]] == ["driver", "driver", "table"]


def test_a_user_who_is_not_root_sees_the_devices(mig):
    mig.scenario({0: divided("3g.40gb", "2g.20gb", errors={"nvmlDeviceGetGpuInstancePossiblePlacements_v2": 4})})
    assert mig.layouts()[0] == [("3g.40gb", None), ("2g.20gb", None)] and "Only root" in mig.run("show").out
    assert "root" in mig.json("apply", "off", status=2)["reason"] and mig.calls() == []


@pytest.mark.parametrize("error, said", [(999, "unknown error"), ("hang", "had not returned"), ("crash", "in nvmlDeviceGetGpuInstances")])
def test_a_gpu_that_cannot_be_read_costs_only_itself(mig, error, said):
    mig.scenario({0: divided("7g.80gb", errors={"nvmlDeviceGetGpuInstances": error}), 1: divided("7g.80gb")})
    broken, sound = mig.json("show", "--timeout", "2s", status=3)["gpus"]
    assert said in broken["problem"] and broken["layout"] is None and len(sound["layout"]) == 1
    if error == 999:
        assert mig.run("apply", "off").returncode == 3 and mig.json("apply", "off", "--gpus", 1)["outcome"] == "changed"


def test_without_a_driver(mig):
    mig.scenario(errors={"nvmlInit_v2": 9})
    done = mig.run("show")
    assert done.returncode == 3 and "driver not loaded" in done.err and "--model" in done.err


def in_config_map(text):
    return "apiVersion: v1\nkind: ConfigMap\ndata:\n  config.yaml: |\n" + "".join(f"    {line}\n" for line in text.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        gzip.compress(CONFIG.encode("utf-8-sig")),
        f"[root@gpu07 ~]# cat config.yaml\n{CONFIG}[root@gpu07 ~]# ".encode(),
        f"```yaml\n{CONFIG}```\n".encode(),
        CONFIG.replace('"0x233010DE"', "0x233010DE").encode(),
        ("kind: Namespace\n---\n" + in_config_map(CONFIG)).encode(),
        json.dumps({"kind": "List", "items": [{"data": {"other": "x: ["}}, {"data": {"config.yaml": CONFIG}}]}).encode(),
        json.dumps({"migManager": {"config": {"data": {"config.yaml": CONFIG}}}}).encode(),
    ],
    ids=["plain", "windows", "gzip", "pasted", "markdown", "unquoted", "configmap", "list", "helm"],
)
def test_a_config_in_any_form(content):
    assert wanted(plan("--model", "h100", "-f", "-", stdin=content)) == LAB


def test_the_last_entry_that_matches_a_gpu_decides(mig, tmp_path):
    mig.scenario({2: {"pci_subsystem_id": 0x111110DE}}, count=3)
    assert wanted(mig.json("plan", "-f", write(tmp_path / "config.yaml", CONFIG), status=2)) == [*LAB, {"1g.5gb": 7}]


@pytest.mark.parametrize(
    "old, new, said",
    [
        ("v1", "v2", "version must be v1"),
        ("device-filter: [", "device-filters: [", "config 'lab', entry 3: there is no key 'device-filters'; the nearest is 'device-filter'"),
        ("[1]", "[-1]", "entry 2: devices: -1 is no index"),
        ("[1]", "some", "devices must be all"),
        ("false", "maybe", "entry 1: mig-enabled must be true or false"),
        ("false", "true", "mig-devices must give"),
        ('"1g.5gb"', '"1g"', "'1g' is no MIG profile"),
        (": 7", ": 0", "every count is 0"),
        (": 7", ": 99999999999999999999", "needs a count"),
        ("0x20B010DE", "A100", "no PCI id"),
        ("  lab:", "  lab: [", "line"),
        (CONFIG, "", "empty"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, old, new, said):
    done = run("mig", "plan", "--model", "h100", "-f", write(tmp_path / "bad.yaml", CONFIG.replace(old, new)))
    assert done.returncode == 3 and "bad.yaml: " in done.err and said in done.err, done.err


@pytest.mark.parametrize("form", ["mig-parted", "configmap"])
def test_what_is_written_can_be_applied(mig, tmp_path, form):
    written = mig.run("plan", *BALANCED, "--gpus", 1, "--format", form, "--name", "lab").out
    mig.json("apply", "-f", write(tmp_path / "config.yaml", written), "-c", "lab")
    assert [layout and len(layout) for layout in mig.layouts()] == [None, 4]
    assert mig.run("show", "--format", form, "--name", "lab").out == written
    assert "all\n" not in mig.run("show", "--format", "mig-parted", "--gpus", 1).out


MODELS = "a30 a100-40gb a100-80gb h100-nvl h20 gh200-144g h200 b200 gb200 gb200-189gb b300 gb300 rtx-pro-6000".split()


@needs_shared
def test_each_of_nvidias_stock_configs_fits_a_model_in_the_table():
    path = SHARED / "corpus/mig-parted/config-default.yaml"
    names = re.findall(r"^  (\S+):$", path.read_text(), re.M)
    profiles = {model: {it["name"].replace("+", ".") for it in plan("--model", model)["gpus"][0]["profiles"]} for model in MODELS}
    assert len(names) > 70
    for name in names:
        models = [model for model in MODELS if name[4:] in profiles[model]] or (["h100"] if name[4].isalpha() else [])
        assert any(run("mig", "plan", "--model", model, "-f", path, "-c", name).returncode == 0 for model in models), name
    for model in set(MODELS) - {"gb200-189gb"}:
        assert sum(wanted(plan("--model", model, "-f", path, "-c", "all-balanced"))[0].values()) >= 3


@needs_shared
def test_nvidias_other_files():
    folder = SHARED / "corpus/mig-parted"
    assert [len(devices) for devices in wanted(plan("--model", "a100-40gb", "-f", folder / "example.yaml", "-c", "custom-config"))] == [0, 0, 0, 0, 1, 1, 1, 3]
    # Written for a GPU of eight slices, which the H100 did not become.
    assert plan("--model", "h100", "-f", folder / "config-hopper.yaml", "-c", "all-8g.80gb", status=2)["gpus"][0]["plan"]["closest"] == [{"7g.80gb": 1}]
    assert "nearest is 'all-balanced'" in run("mig", "plan", "--model", "h100", "-f", folder / "example.yaml", "-c", "all-balance").err
    assert "time-slicing" in run("mig", "plan", "--model", "h100", "-f", folder / "configmap-time-slicing-all.yaml").err


@needs_shared
@pytest.mark.parametrize("model", ["a30", "h100-nvl"])
def test_the_table_agrees_with_real_listings(model):
    listed = re.findall(r"MIG (\S+) +\d+ +\d+/(\d+)", (SHARED / f"corpus/smi/mig/lgip-{model}.txt").read_text())
    table = {it["name"]: str(it["most"]) for it in plan("--model", model)["gpus"][0]["profiles"]}
    assert len(listed) >= 4 and set(listed) <= set(table.items())
