"""Lint says what a real Slurm's daemons and sbatch do."""

import pytest

from agents import eventually
from slurm_files import FOUR, FOUR_TYPED, NODE
from slurm_rig import HARDWARE, cluster
from support import write

ONE_NODE = NODE.replace("[40-41]", "40")
PARTITION = "\nPartitionName=gpu Nodes=ALL Default=YES State=UP\n"


def runs_a_gpu_job(slurm):
    (slurm.folder / "state").mkdir()
    slurm.start_daemon("slurmctld", "slurmctld", "-D")
    eventually(lambda: slurm.daemons["slurmctld"].poll() is not None or "Running as primary" in slurm.log("slurmctld"))
    if slurm.daemons["slurmctld"].poll() is not None:
        return False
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


# Lines for slurm.conf, more for the NodeName line, and more for the PartitionName line.
SETTINGS = [
    ("DefCpuPerGPU=2\nDefMemPerGPU=100\nDebugFlags=gres,Backfill", "State=UNKNOWN", "MaxTime=2-0 OverSubscribe=FORCE:2", True),
    ("PreemptType=preempt/partition_prio\nPreemptMode=requeue", "", "DefCpuPerGPU=128", True),
    ("TaskPlugin=task/afinity", "", "", False),
    ("SelectTypeParameters=CR_Core_Mem", "", "", False),
    ("DebugFlags=Gres,GPU", "", "", False),
    ("AccountingStorageType=accounting_storage/filetxt", "", "", False),
    ("PreemptMode=REQUEUE", "", "", False),
    ("PreemptType=preempt/partition_prio", "", "", False),
    ("PartitionName=gpu Nodes=ALL", "", "", False),
    ("SelectTypeParameters=CR_Core_Memory\nDefMemPerCPU=2000", "", "", False),
    ("", "State=UP", "", False),
    ("", "NodeAddr=127.0.0.[1-2]", "", False),
    ("", "", "MaxTime=2days", False),
    ("", "", "State=IDLE", False),
    ("", "", "OverSubscribe=TRUE", False),
    ("", "", "DefCpuPerGPU=129", False),
    ("", "", 'TRESBillingWeights="CPU=1,GRES/gpu=2"', False),
]


@pytest.mark.parametrize("lines, node, partition, works", SETTINGS)
def test_values_that_stop_a_daemon_or_every_gpu_job(slurm, lines, node, partition, works):
    slurm.configure(lines, f"{ONE_NODE} RealMemory=1000 Gres=gpu:4 {node}\nPartitionName=gpu Nodes=ALL Default=YES {partition}\n", FOUR)
    assert slurm.gpuward("slurm", "lint", "--node", "node-40").returncode == (1 if works else 2)
    assert runs_a_gpu_job(slurm) == works


REQUESTS = """\
--gres=gpu:v100 | --gres=gpu:5 | --gres=gpu:V100:1 | -G4 | -G12 | -G13 | --gpu=1 | -G1 -t 2h | -G1 --part gpu
--gpus-per-task=1 | --gpus-per-task=1 -N1 | --gpus-per-task=1 -N1 -n4 | --gpus-per-task=1 -N1 -n8
--gpus-per-task=1 -n12 | --gpus-per-task=1 -n16 | --gpus-per-task=3 -n3 | --gpus-per-task=3 -n4
--gpus-per-task=2 -N1 --ntasks-per-node=2 | --gpus-per-task=2 -N1 --ntasks-per-node=4
-G2 -N2 | -G1 -N2 | -G8 --gres=gpu:4 | -G2 --gres=gpu:4 | -G4 --gpus-per-task=2 -n2 | -G4 --gpus-per-task=2 -n3
--ntasks-per-gpu=1 -n2 | --ntasks-per-gpu=2 -n3 | --ntasks-per-gpu=1 | --ntasks-per-gpu=1 --gpus-per-task=1 -n2
-G1 --cpus-per-gpu=2 | -G1 --cpus-per-gpu=2 -c2 | -G1 -c128 | -G1 -c129 | -G1 --mincpus=129 | -G1 -n0
-G1 --mem=1000 | -G1 --mem=1001 | -G1 --mem=1.5G | -G1 --mem=1 --mem-per-gpu=1 | -G1 --time-min=4 | -G1 --time-min=6
-G1 -C ib | -G1 -C 'ib&nvlink' | -G1 -w node-41 | -G1 -w node-50 | -G1 -N $N | --gres=gpu:1 -N3-2
--gres=gpu:1 -p small -N2 | --gres=gpu:1 -p small -N3 | --gres=gpu:1 -p small,gpu -N3
"""


def test_lint_is_broken_just_when_sbatch_refuses(tmp_path):
    hardware = HARDWARE.replace("RealMemory", "Features=ib RealMemory") + "PartitionName=small Nodes=ALL MaxNodes=2\n"
    with cluster(tmp_path) as slurm:
        slurm.configure("EnforcePartLimits=ANY", hardware).start()
        said, did = {}, {}
        for options in REQUESTS.strip().replace("\n", " | ").split(" | "):
            script = write(tmp_path / "job.sh", f"#!/bin/sh\n#SBATCH -t 5 {options}\ntrue\n")
            did[options] = 0 if slurm.run("sbatch", "--test-only", script).returncode == 0 else 2
            said[options] = slurm.gpuward("slurm", "lint", script).returncode
    assert said == did and 15 < list(did.values()).count(0) < 30
