"""gpuward slurm lint on configurations. test_servers_slurm_lint.py holds it to the real daemons."""

import gzip
import os

import pytest

from saved_forms import SAVED_FORMS
from slurm_files import FOUR, FOUR_TYPED, HEAD, NODE, PARTITION, POWER_LSCPU, POWER_TOPO, configure, graded, lines_to_write, lint, saved, smi_query
from support import SHARED, Report, needs_shared, run, shared_table, write

SHARDS = HEAD.replace("=gpu", "=gpu,shard")
CASES = [(row["case"], version[:5], outcome) for row in shared_table("cases/gres/VERSIONS.tsv") for version, outcome in row.items() if version != "case"]


@needs_shared
@pytest.mark.parametrize("case, version, outcome", CASES or [(None, None, None)])
def test_lint_agrees_with_real_slurm(case, version, outcome):
    folder = SHARED / "cases/gres" / case
    for chosen in ("--node", "node-40"), ():
        report = lint(folder, *chosen, "--devices", folder / "devices.txt", version=version)
        severities = {severity for name, severity in graded(report) if name != "slurm-devices-unconfined"}
        said = "broken" if "critical" in severities else "degraded" if severities else "ok"
        assert said == ("degraded" if (case, version) == ("cores-part-of-socket", "22.05") else outcome)  # an upgrade breaks it


def test_an_untyped_node_line_runs_but_loses_the_type(tmp_path):
    report = lint(configure(tmp_path, "gpu:4", FOUR_TYPED))
    assert report.outcome == ("warn", "slurm-gres-type", "fix-config")
    assert lines_to_write(report.only) == [f"{NODE} Gres=gpu:v100:4"]
    assert (report.only["subject"], report.only["evidence"][0]["source"]) == ("node-[40-41]", f"{tmp_path}/slurm.conf:6")


def test_a_job_with_one_gpu_can_see_all_of_them(tmp_path):
    report = lint(configure(tmp_path, head=HEAD.replace("task/cgroup", "task/affinity"), cgroup=None))
    assert report["verdict"] == "warn"
    assert [lines_to_write(finding) for finding in report["findings"]] == [["TaskPlugin=task/affinity,task/cgroup"], ["ConstrainDevices=yes"]]


def test_a_failed_prolog_would_hold_the_job(tmp_path):
    hook = "Prolog=/etc/slurm/gpuward-prolog\nPrologFlags=Alloc\nSchedulerParameters=bf_continue"
    report = lint(configure(tmp_path, more=hook))
    assert report["verdict"] == "warn" and lines_to_write(report.only) == ["SchedulerParameters=bf_continue,nohold_on_prolog_fail"]
    assert lint(configure(tmp_path, more=hook + ",nohold_on_prolog_fail"))["findings"] == []
    assert lint(configure(tmp_path, more="Prolog=/etc/slurm/site")).outcome == ("healthy", "slurm-prolog-holds", "fix-config")


def test_what_gpuwards_prolog_and_reboots_need(tmp_path):
    hook = "Prolog=/etc/slurm/gpuward-prolog\nSchedulerParameters=nohold_on_prolog_fail\n"
    report = lint(configure(tmp_path, more=hook + "PrologFlags=Serial"))
    assert report["verdict"] == "warn" and lines_to_write(report.only) == ["PrologFlags=Serial,Alloc"]
    hook += "PrologFlags=Contain\nRebootProgram=/sbin/reboot\n"
    assert lines_to_write(lint(configure(tmp_path, more=hook)).only) == ["ResumeTimeout=1200"]
    assert lint(configure(tmp_path, more=hook + "ResumeTimeout=900"))["findings"] == []


def test_a_misspelt_plugin_is_told_from_a_sites_own(tmp_path):
    report = lint(configure(tmp_path, head=HEAD.replace("task/cgroup", "task/cgroups")))
    assert graded(report) == [("slurm-conf-syntax", "critical"), ("slurm-devices-unconfined", "warning")]
    assert [lines_to_write(finding) for finding in report["findings"]] == [["TaskPlugin=task/cgroup"]] * 2
    assert graded(lint(configure(tmp_path, more="PriorityType=priority/our_own"))) == [("slurm-conf-syntax", "warning")]


def test_a_flag_that_a_release_in_between_may_have_is_not_called_broken(tmp_path):
    configure(tmp_path, more="DebugFlags=GPU")
    assert [lint(tmp_path, version=version)["verdict"] for version in ("22.05", "24.11", "26.05")] == ["drain", "warn", "drain"]


FAULTS = {
    "type in another case": (dict(promised="gpu:V100:4", gres=FOUR_TYPED), "slurm-gres-type", "Name=gpu Type=V100 File=/dev/nvidia[0-3]"),
    "name in another case": (dict(gres=FOUR.replace("gpu", "GPU")), "slurm-gres-record", FOUR.strip()),
    "Gres in another case": (dict(promised="GPU:4"), "slurm-gres-types", f"{NODE} Gres=gpu:4"),
    "no Gres": (dict(promised=""), "slurm-gres-unused", f"{NODE} Gres=gpu:4"),
    "no GresTypes": (dict(head=HEAD.replace("GresTypes=gpu\n", "")), "slurm-gres-types", "GresTypes=gpu"),
    "untyped records": (dict(promised="gpu:v100:4"), "slurm-gres-count", f"{NODE} Gres=gpu:4"),
    "another node's records": (dict(gres="NodeName=node-41 " + FOUR), "slurm-gres-count", FOUR.strip()),
    "some types": (dict(promised="gpu:v100:2,gpu:2"), "slurm-gres-record", None),
    "wrong count": (dict(gres=FOUR.strip() + " Count=2"), "slurm-gres-record", FOUR.strip()),
    "File first": (dict(gres="File=/dev/nvidia[0-3] Name=gpu"), "slurm-conf-syntax", FOUR.strip()),
    "unknown key": (dict(gres=FOUR.strip() + " Core=0"), "slurm-conf-syntax", None),
    "space in a list": (dict(gres="Name=gpu File=/dev/nvidia0, /dev/nvidia[1-3]"), "slurm-conf-syntax", None),
    "wildcard": (dict(promised="gpu:1", gres="Name=gpu File=/dev/nvidia*"), "slurm-gres-device", None),
    "thread numbers": (dict(gres=FOUR.strip() + " Cores=64-127"), "slurm-gres-cores", FOUR.strip() + " Cores=16-31"),
    "unlike flags": (dict(gres="Name=gpu File=/dev/nvidia[0-1]\nName=gpu File=/dev/nvidia[2-3] Flags=nvidia_gpu_env"), "slurm-gres-record", None),
    "too few shards": (dict(head=SHARDS, promised="gpu:4,shard:16", gres=FOUR + "Name=shard Count=8"), "slurm-gres-count", "Name=shard Count=16"),
    "uneven shards": (dict(head=SHARDS, promised="gpu:4,shard:10", gres=FOUR + "Name=shard Count=10 File=/dev/nvidia[0-3]"), "slurm-gres-count", None),
    "shards without cons_tres": (dict(head=SHARDS.replace("cons_tres", "linear")), "slurm-select-type", "SelectType=select/cons_tres"),
    "memory with a unit": (dict(more="NodeName=c1 RealMemory=2G"), "slurm-conf-syntax", "NodeName=c1 RealMemory=2048"),
    "node twice": (dict(more="NodeName=node-41"), "slurm-node-list", None),
    "undefined node": (dict(more="PartitionName=x Nodes=node-[41-42]"), "slurm-node-list", None),
    "indented Include": (dict(more=" Include gres.conf"), "slurm-conf-syntax", "Include gres.conf"),
    "missing Include": (dict(gres="Include gpus.conf"), "slurm-conf-syntax", None),
    "circular Include": (dict(gres="Include gres.conf"), "slurm-conf-syntax", None),
    "accounting without slurmdbd": (dict(more="AccountingStorageTRES=gres/gpu"), "slurm-conf-setting", "AccountingStorageType=accounting_storage/slurmdbd"),
    "removed cgroup key": (dict(cgroup="ConstrainDevices=yes\nTaskAffinity=no"), "slurm-conf-setting", None),
}


@pytest.mark.parametrize("files, name, line", FAULTS.values(), ids=FAULTS)
def test_what_stops_slurm(tmp_path, files, name, line):
    report = lint(configure(tmp_path, **files), "--node", "node-40")
    assert graded(report) == [(name, "critical")]
    assert lines_to_write(report["findings"][0]) == ([line] if line else [])


def test_the_verdict_follows_the_release(tmp_path, node):
    configure(tmp_path / "a", gres=FOUR.strip() + " Cores=0-7")
    assert [lint(tmp_path / "a", version=version)["verdict"] for version in ("22.05.8", "24.11")] == ["warn", "drain"]
    configure(tmp_path / "b", more="HashPlugin=hash/k12")
    assert [lint(tmp_path / "b", version=version)["verdict"] for version in ("22.05", "26.05")] == ["drain", "healthy"]
    node.program("slurmd", "echo slurm 23.11.4")
    assert Report(node.run("slurm", "lint", "--json", tmp_path / "a"))["slurm_version"] == "23.11"
    assert run("slurm", "lint", tmp_path / "a", "--slurm-version", "new").returncode == 64


def test_a_large_site_raises_no_false_alarm(tmp_path):
    write(tmp_path / "slurm.conf", """\
ClusterName=Big
SlurmctldHost=ctl1(10.0.0.1)
SlurmctldHost=ctl2(10.0.0.2)
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageTRES=gres/gpu,gres/gpu:a100
GresTypes=gpu,mps,shard,bandwidth
selecttype = select/cons_tres
TaskPlugin=affinity,cgroup
SchedulerParameters=bf_continue,\\
bf_window=4320 # three days
MaxJobCount=500k
DefMemPerGPU=64000
DefCpuPerGPU=8
PreemptType=preempt/qos
PreemptMode=suspend,gang
SelectTypeParameters=CR_Core_Memory,CR_Pack_Nodes
InteractiveStepOptions="--interactive --pty $SHELL"
Include /etc/site/conf.d/%c-nodes.conf
NodeSet=fast Feature=nvlink
DownNodes=cpu0007 State=DOWN Reason="fan \\#2"
PartitionName=DEFAULT MaxTime=UNLIMITED MaxNodes=UNLIMITED State=UP
PartitionName=cpu Nodes=cpu[0001-9000] Default=YES TRESBillingWeights="CPU=1.0,Mem=0.25G"
PartitionName=gpu Nodes=fast,mig[1-4],amd1
PartitionName=empty Nodes=""
""")
    write(tmp_path / "conf.d/big-nodes.conf", """\
NodeName=DEFAULT CPUs=128 Sockets=2 CoresPerSocket=32 ThreadsPerCore=2 RealMemory=512000
NodeName=cpu[0001-9000] Gres=bandwidth:lustre:no_consume:4G
NodeName=mig[1-4] Gres=gpu:a100:1,gpu:a100_3g.20gb:2
NodeName=amd1 Gres=gpu:mi250:2
NodeName=DEFAULT Gres=gpu:a100:4(S:0-1),shard:a100:32 Features=ib,nvlink
""" + "".join(f"NodeName=r{rack}n[01-16] NodeAddr=10.1.{rack}.[1-16]\n" for rack in range(200)))
    write(tmp_path / "gres.conf", """\
AutoDetect=nvml
NodeName=amd1 AutoDetect=off Name=gpu Type=mi250 File=/dev/dri/renderD[128-129] Flags=amd_gpu_env
NodeName=r[0-199]n[01-16] Name=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-31
NodeName=r[0-199]n[01-16] Name=gpu Type=a100 File=/dev/nvidia[2-3] Cores=32-63
NodeName=r[0-199]n[01-16] Name=shard Count=32
""")
    write(tmp_path / "cgroup.conf", "CgroupPlugin=autodetect\nConstrainDevices=YES\nAllowedRAMSpace=101.5\n")
    for version in "22.05", "24.11", "26.05":
        report = lint(tmp_path, version=version)
        assert report["findings"] == [] and "--hardware" in report.why_unchecked("GPU count")


def test_a_gres_conf_without_node_names_may_be_one_nodes_own(tmp_path):
    configure(tmp_path, "gpu:v100:4", FOUR_TYPED, more="NodeName=x[1-9] Gres=gpu:a100:8\nNodeName=c1\n")
    report = lint(tmp_path)
    assert report["findings"] == [] and "--node" in report.why_unchecked("x[1-9],c1")
    assert graded(lint(tmp_path, "--node", "x1")) == [("slurm-gres-count", "critical")]
    assert graded(lint(tmp_path, "--node", "x10")) == [("slurm-node-list", "critical")]


@pytest.mark.parametrize(
    "promised, gres, expected",
    [
        ("gpu:v100:4", "AutoDetect=nvml", []),
        ("gpu:v100:5", "AutoDetect=nvml", [("slurm-gres-count", "critical")]),
        ("gpu:a100:4", "AutoDetect=nvml", [("slurm-gres-count", "critical")]),
        ("gpu:3", "AutoDetect=nvml", [("slurm-gres-unused", "warning")]),
        ("gpu:4", "AutoDetect=nvml\nNodeName=node-40 AutoDetect=off", [("slurm-gres-count", "critical")]),
        ("gpu:1", "Name=gpu File=/dev/nvidia4", [("slurm-gres-device", "critical")]),
        ("gpu:1", "Name=gpu File=/dev/nvidia2 Cores=0-15", [("slurm-gres-cores", "warning")]),
        ("gpu:1", "AutoDetect=nvml\nName=gpu File=/dev/nvidia2 Cores=0-15", [("slurm-gres-cores", "critical")]),
    ],
)
def test_against_saved_hardware(tmp_path, promised, gres, expected):
    hardware = saved(tmp_path, smi_query(), POWER_TOPO, POWER_LSCPU)
    assert graded(lint(configure(tmp_path, promised, gres), "--node", "node-40", "--hardware", *hardware)) == expected


def test_against_the_live_node(node):
    def outcome():
        return graded(Report(node.run("slurm", "lint", "--json", "--slurm-version", "26.05")))

    folder = configure(node.root / "etc/slurm", gres="NodeName=node-[40-41],g1 " + FOUR, more="NodeName=g1 NodeHostname=gpu07 RealMemory=900 Gres=gpu:4\n")
    node.file("proc/meminfo", "MemTotal: 1024000 kB\n")
    assert outcome() == [("slurm-gres-device", "critical")]
    for minor in range(8):
        node.file(f"dev/nvidia{minor}", "")
    assert outcome() == []
    node.scenario({"1": {"mig": [{"profile": "7g.80gb"}]}})
    node.file("proc/meminfo", "MemTotal: 512000 kB\n")
    assert outcome() == [("slurm-node-size", "critical"), ("slurm-gres-device", "warning")]
    node.file("proc/meminfo", "MemTotal: 1024000 kB\n")
    write(folder / "gres.conf", "AutoDetect=nvml\n")
    node.file("usr/lib64/slurm/gres_gpu.so", "")
    assert outcome() == [("slurm-gres-count", "critical"), ("slurm-gres-autodetect", "warning")]


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(tmp_path, form):
    devices = write(tmp_path / "devices", SAVED_FORMS[form]("/dev/nvidia0\n/dev/nvidia1\n/dev/nvidia2\n"))
    assert "/dev/nvidia3 does not" in lint(configure(tmp_path), "--devices", devices).only["summary"]

    write(tmp_path / "slurm.conf", SAVED_FORMS[form](f"{HEAD}{NODE} Gres=gpu:2\n{PARTITION}"))
    chokes = set() if form == "CRLF" else {"slurm-conf-syntax"} if form == "prompt" else {"slurm-conf-encoding"}
    found = dict(graded(lint(tmp_path)))
    assert found.pop("slurm-gres-unused") == "warning" and chokes <= set(found) and bool(found) == bool(chokes)


def nested(folder):
    for depth in range(20):
        write(folder / ("gres.conf" if depth == 0 else f"{depth}.conf"), f"Include {depth + 1}.conf\n")


def doubling(folder):
    for depth in range(15):
        write(folder / ("gres.conf" if depth == 0 else f"{depth}.conf"), f"Include {depth + 1}.conf\n" * 4)


UNREADABLE = {
    "no such file": lambda folder: (folder / "slurm.conf").unlink(),
    "no settings": lambda folder: write(folder / "slurm.conf", ""),
    "not text": lambda folder: write(folder / "slurm.conf", bytes(range(1, 9)) + bytes(500)),
    "not a regular file": lambda folder: ((folder / "gres.conf").unlink(), os.mkfifo(folder / "gres.conf")),
    "larger than 16 MiB": lambda folder: write(folder / "gres.conf", gzip.compress(b"# comment\n" * 2_000_000)),
    "more than 16 deep": nested,
    "more than 4096 Include": doubling,
    "more than 100000 nodes": lambda folder: configure(folder, more="NodeName=a[1-99999]\nNodeName=b[1-99999]\n"),
}


@pytest.mark.parametrize("said", UNREADABLE)
def test_unreadable_input(tmp_path, said):
    UNREADABLE[said](configure(tmp_path))
    report = lint(tmp_path)
    assert report["verdict"] == "unknown" and said in report.err and str(tmp_path) in report.err


def test_the_text_names_the_line_and_prints_its_correction(tmp_path):
    configure(tmp_path, gres="# \x1b[2J\n" + FOUR.strip() + " Count=2\x07\n")
    done = run("slurm", "lint", ".", "--slurm-version", "24.11", cwd=tmp_path)
    assert (done.returncode, done.out) == (2, """\
./slurm.conf: BROKEN (Slurm 24.11)

critical    Count=2\\x07 is no number, so slurmd exits [slurm-gres-record]
  at        ./gres.conf:2: Name=gpu File=/dev/nvidia[0-3] Count=2\\x07
  on        node-[40-41]
  fix       Write:
              Name=gpu File=/dev/nvidia[0-3] Count=4

Not checked:
  hardware: run lint on the node, or give --devices or --hardware
""")
    assert "gres.conf record" in run("explain", "slurm-gres-record").out
