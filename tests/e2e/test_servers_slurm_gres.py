"""Generated files start GPU jobs on a real Slurm."""

import json

from slurm_files import POWER_LSCPU, POWER_TOPO, V100, saved, smi_query

PARTITION = "\nPartitionName=gpu Nodes=ALL Default=YES State=UP\n"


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
