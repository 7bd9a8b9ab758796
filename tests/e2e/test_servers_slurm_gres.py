"""Generated files start GPU jobs on a real Slurm, and lint says what its daemons do."""

import json

import pytest

from agents import eventually
from slurm_files import FOUR, FOUR_TYPED, NODE, POWER_LSCPU, POWER_TOPO, V100, saved, smi_query
from slurm_rig import cluster
from support import write

ONE_NODE = NODE.replace("[40-41]", "40")
PARTITION = "\nPartitionName=gpu Nodes=ALL Default=YES State=UP\n"


@pytest.fixture
def slurm(tmp_path):
    with cluster(tmp_path, ["node-40"]) as made:
        yield made


def start_as_generated(slurm, query, *arguments):
    files = saved(slurm.folder, query, POWER_TOPO, POWER_LSCPU)
    plan = json.loads(slurm.gpuward("slurm", "gres", "--json", "--node", "node-40", *files, *arguments).stdout)
    slurm.configure(hardware=plan["node_line"] + PARTITION, gres=plan["gres_conf"]).start()
    assert [line for name in slurm.daemons for line in slurm.log(name).lower().splitlines() if "gres" in line and "error" in line] == []


def gpus_of_job(slurm, request):
    return slurm.output("srun", f"--gres={request}", "printenv", "CUDA_VISIBLE_DEVICES")


def test_a_power_nodes_generated_files_start_a_gpu_job(slurm):
    start_as_generated(slurm, smi_query())
    assert slurm.output("sinfo", "-h", "-o", "%G") == f"gpu:{V100}:4(S:0-1)"
    assert gpus_of_job(slurm, f"gpu:{V100}:4") == "0,1,2,3"


def test_two_types_with_a_reserved_gpu(slurm):
    start_as_generated(slurm, smi_query((3, 2, 1, 0), ("Tesla T4", "Tesla V100-SXM2-32GB") * 2), "--exclude", "3")
    assert (gpus_of_job(slurm, "gpu:tesla_t4:2"), gpus_of_job(slurm, f"gpu:{V100}:1")) == ("0,1", "2")
    assert slurm.run("srun", "--gres=gpu:4", "true").returncode != 0


def runs_a_gpu_job(slurm):
    (slurm.folder / "state").mkdir()
    slurm.start_controller()
    slurm.start_slurmd("node-40")
    eventually(lambda: slurm.daemons["node-40"].poll() is not None or slurm.states()["node-40"] in ("idle", "inval"))
    return slurm.states()["node-40"] == "idle" and slurm.run("srun", "--immediate=5", "--gres=gpu:1", "true").returncode == 0


@pytest.mark.parametrize(
    "promised, gres, works",
    [
        ("gpu:4", FOUR_TYPED, True),
        ("gpu:4", FOUR + "Name=gpu File=/dev/nvidia0\n", True),
        ("gpu:2,gpu:2", 'Name = gpu \\ # all\n File="/dev/nvidia[0-3]"\r\n', True),
        ("gpu:v100:4", FOUR, False),
        ("gpu:4", "\ufeff" + FOUR, False),
        ("gpu:4", "Name=gpu \\\n# all\n File=/dev/nvidia[0-3]\n", False),
    ],
)
def test_lint_is_broken_just_when_no_gpu_job_runs(slurm, promised, gres, works):
    slurm.configure(hardware=f"{ONE_NODE} Gres={promised}{PARTITION}", gres=gres)
    assert slurm.gpuward("slurm", "lint", "--node", "node-40").returncode == (1 if works else 2)
    assert runs_a_gpu_job(slurm) == works


def test_lint_is_broken_just_when_sbatch_refuses(slurm):
    slurm.configure(hardware=f"{ONE_NODE} Gres=gpu:v100:4{PARTITION}", gres=FOUR_TYPED).start()
    for options in ("--gres=gpu:v100", "--gres=gpu:5", "--gres=gpu:V100:1", "-G4", "--gpu=1", "--gpus-per-task=1", "--gpus-per-task=1 -N1", "-G1 -t 2h", "-G1 --part gpu"):
        script = write(slurm.folder / "job.sh", f"#!/bin/sh\n#SBATCH -t 5 {options}\ntrue\n")
        refused = slurm.run("sbatch", "--test-only", script).returncode != 0
        assert slurm.gpuward("slurm", "lint", script).returncode == (2 if refused else 0), options
