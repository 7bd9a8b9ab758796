"""A seeded training job on nodes of eight H100s, written as dcgm-exporter and nvidia-smi would."""

import random
from dataclasses import dataclass

from support import PCI, write

MODEL = "NVIDIA H100 80GB HBM3"
CSV_HEADER = "timestamp, index, uuid, name, utilization.gpu [%], utilization.memory [%], memory.used [MiB], clocks.current.sm [MHz], power.draw [W], power.limit [W], temperature.gpu\n"
FIELDS = {
    "DEV_SM_CLOCK": "clock",
    "DEV_GPU_TEMP": "temperature",
    "DEV_POWER_USAGE": "power",
    "DEV_GPU_UTIL": "busy",
    "DEV_MEM_COPY_UTIL": "dram",
    "DEV_FB_USED": "memory",
    "DEV_ENFORCED_POWER_LIMIT": "limit",
    "DEV_NVLINK_BANDWIDTH_TOTAL": "nvlink",
}


def uuid_of(node, index):
    return f"GPU-57a2d100-0000-4000-8000-{node:08x}{index:04x}"


@dataclass
class Change:
    """Multiplies some readings of a GPU, or of a whole node, in some rounds or in all."""

    node: int
    index: int | None
    factors: dict
    rounds: range | None = None


class Run:
    """Rank 0 does more than the rest, the rear row of each chassis runs hotter, and every chip is a little different."""

    def __init__(self, *changes, nodes=32, rounds=20, seed=1):
        dice = random.Random(seed)
        phases = [dice.gauss(1, 0.04) for _ in range(rounds)]
        self.nodes, self.rounds, self.looks = nodes, rounds, {}
        for node in range(nodes):
            inlet = dice.gauss(23, 2)
            for index in range(8):
                extra = 1.25 if (node, index) == (0, 0) else dice.gauss(1, 0.01)
                appetite, top = dice.gauss(1, 0.015), dice.gauss(1950, 10)
                for moment, phase in enumerate(phases):
                    power = (120 + 400 * extra * phase) * appetite * dice.gauss(1, 0.02)
                    self.looks[node, index, moment] = {
                        "clock": top * dice.gauss(1, 0.006),
                        "power": power,
                        "limit": 700,
                        "temperature": inlet + 11 * (index % 2) + 0.06 * power + dice.gauss(0, 1),
                        "busy": min(100, dice.gauss(98, 1.5)),
                        "dram": 40 * extra * phase * dice.gauss(1, 0.02),
                        "memory": 60000 * extra**0.5,
                        "nvlink": 40000 * phase * dice.gauss(1, 0.08),
                    }
        for change in changes:
            for (node, index, moment), look in self.looks.items():
                if node == change.node and change.index in (None, index) and moment in (change.rounds or range(rounds)):
                    look.update({key: look[key] * factor for key, factor in change.factors.items()})

    def scrape(self, node, moment, labels='Hostname="gpu{node:02}",hpc_job="4711"', stamp=""):
        """`labels` may be a list: each series is then repeated, as for several jobs."""
        lines = []
        for field, key in FIELDS.items():
            lines.append(f"# HELP DCGM_FI_{field} A reading.\n# TYPE DCGM_FI_{field} gauge\n")
            for index in range(8):
                own = f'gpu="{index}",UUID="{uuid_of(node, index)}",device="nvidia{index}",modelName="{MODEL}"'
                for more in [labels] if isinstance(labels, str) else labels:
                    lines.append(f"DCGM_FI_{field}{{{own},{more.format(node=node, index=index)}}} {self.looks[node, index, moment][key]:.0f}{stamp}\n")
        return "".join(lines)

    def scrapes(self, **options):
        return "".join(self.scrape(node, moment, **options) for moment in range(self.rounds) for node in range(self.nodes))

    def csv(self, node):
        row = "2026/07/14 08:{moment:02}:00.{index:03}, {index}, {uuid}, {model}, {busy:.0f} %, {dram:.0f} %, {memory:.0f} MiB, {clock:.0f} MHz, {power:.2f} W, {limit:.2f} W, {temperature:.0f}\n"
        return CSV_HEADER + "".join(
            row.format(moment=moment, index=index, uuid=uuid_of(node, index), model=MODEL, **self.looks[node, index, moment])
            for moment in range(self.rounds)
            for index in range(8)
        )

    def table(self, node, moment):
        rule = "+-----------------------------------------+------------------------+----------------------+\n"
        rows = "| {index} {model} On | {pci} Off | 0 |\n| N/A {temperature:.0f}C P0 {power:.0f}W / {limit:.0f}W | {memory:.0f}MiB / 81559MiB | {busy:.0f}% Default |\n"
        gpus = [rows.format(index=index, model=MODEL, pci=PCI[index], **self.looks[node, index, moment]) + rule for index in range(8)]
        return rule + "| NVIDIA-SMI 580.105.08   Driver Version: 580.105.08   CUDA Version: 13.0 |\n" + rule + "".join(gpus)

    def xml(self, node, moment):
        gpu = (
            '<gpu id="{pci}"><product_name>{model}</product_name><uuid>{uuid}</uuid><utilization><gpu_util>{busy:.0f} %</gpu_util></utilization>'
            "<fb_memory_usage><used>{memory:.0f} MiB</used></fb_memory_usage><clocks><sm_clock>{clock:.0f} MHz</sm_clock></clocks></gpu>\n"
        )
        gpus = [gpu.format(pci=PCI[index], model=MODEL, uuid=uuid_of(node, index), **self.looks[node, index, moment]) for index in range(8)]
        return f"<nvidia_smi_log>\n{''.join(gpus)}</nvidia_smi_log>\n"

    def save_csv(self, folder, name="gpu{node:02}.csv"):
        for node in range(self.nodes):
            write(folder / name.format(node=node), self.csv(node))
        return folder

    def save_each(self, form, folder, name):
        for node in range(self.nodes):
            for moment in range(self.rounds):
                write(folder / name.format(node=node, moment=moment), form(node, moment))
        return folder
