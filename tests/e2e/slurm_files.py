"""Saved output of a POWER node, and small Slurm configurations."""

from support import Report, run, write

V100 = "tesla_v100-sxm2-32gb"
POWER_PCI = ["00000004:04:00.0", "00000004:05:00.0", "00000035:03:00.0", "00000035:04:00.0"]
POWER_TOPO = """\
\tGPU0\tGPU1\tGPU2\tGPU3\tmlx5_0\tCPU Affinity\tNUMA Affinity
GPU0\t X \tNV3\tSYS\tSYS\tNODE\t0-63\t0
GPU1\tNV3\t X \tSYS\tSYS\tNODE\t0-63\t0
GPU2\tSYS\tSYS\t X \tNV3\tSYS\t64-127\t8
GPU3\tSYS\tSYS\tNV3\t X \tSYS\t64-127\t8
mlx5_0\tNODE\tNODE\tSYS\tSYS\t X \t

Legend:

  X    = Self
"""
POWER_LSCPU = """\
Architecture:        ppc64le
CPU(s):              128
Thread(s) per core:  4
Core(s) per socket:  16
Socket(s):           2
NUMA node(s):        6
NUMA node0 CPU(s):   0-63
NUMA node8 CPU(s):   64-127
NUMA node252 CPU(s):
NUMA node253 CPU(s):
"""


def uuid(index):
    return f"GPU-9ac92200-0000-4000-8000-{index:012x}"


def smi_query(minors=(0, 1, 2, 3), names=("Tesla V100-SXM2-32GB",) * 4):
    gpus = "".join(
        f"  <gpu id=\"{pci}\">\n    <product_name>{name}</product_name>\n    <uuid>{uuid(index)}</uuid>\n"
        f"    <minor_number>{minor}</minor_number>\n    <pci>\n      <pci_bus_id>{pci}</pci_bus_id>\n    </pci>\n  </gpu>\n"
        for index, (pci, minor, name) in enumerate(zip(POWER_PCI, minors, names))
    )
    return f'<?xml version="1.0" ?>\n<nvidia_smi_log>\n  <driver_version>470.82.01</driver_version>\n  <attached_gpus>4</attached_gpus>\n{gpus}</nvidia_smi_log>\n'


def smi_list(names=("Tesla V100-SXM2-32GB",) * 4):
    return "".join(f"GPU {index}: {name} (UUID: {uuid(index)})\n" for index, name in enumerate(names))


def saved(folder, *texts):
    return [write(folder / f"saved-{letter}.txt", text) for letter, text in zip("abcdef", texts)]


HEAD = "ClusterName=lab\nSlurmctldHost=head\nGresTypes=gpu\nSelectType=select/cons_tres\nTaskPlugin=task/cgroup\n"
NODE = "NodeName=node-[40-41] Sockets=2 CoresPerSocket=16 ThreadsPerCore=4"
PARTITION = "PartitionName=gpu Nodes=ALL Default=YES MaxTime=2-00:00:00\n"
FOUR = "Name=gpu File=/dev/nvidia[0-3]\n"
FOUR_TYPED = "Name=gpu Type=v100 File=/dev/nvidia[0-3]\n"


def configure(folder, promised="gpu:4", gres=FOUR, more="", head=HEAD, cgroup="ConstrainDevices=yes\n"):
    """The NodeName line is line 6. None leaves a file out."""
    write(folder / "slurm.conf", f"{head}{NODE}{f' Gres={promised}' if promised else ''}\n{PARTITION}{more}")
    for name, text in ("gres.conf", gres), ("cgroup.conf", cgroup):
        if text is not None:
            write(folder / name, text)
    return folder


def lint(*arguments, version="26.05", **options):
    return Report(run("slurm", "lint", "--json", "--slurm-version", version, *arguments, **options))


def graded(report):
    return [(finding["id"], finding["severity"]) for finding in report["findings"] if finding["severity"] != "info"]


def lines_to_write(finding):
    return finding["fix"].splitlines()[1:]
