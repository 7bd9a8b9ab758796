"""What the nodes of the hub's benchmark say: reports as full as an agent's, put together from prebuilt parts."""

import json
import random
import re
import secrets
from dataclasses import dataclass

GPUS = 8
INTERVAL_S = 10
JOB_RECORD_S = 300
JOB_S = 3600
INCIDENT_S = 300
# Of nodes that have an incident at any time.
SICK_SHARE = 0.01
# Each size gets about as many nodes. A node of size 0 has four jobs of two GPUs.
JOB_SIZES = (0, 1, 2, 8, 32, 256)
LOADS = (0.97, 0.9, 0.75, 0.35)
MODEL = "NVIDIA H100 80GB HBM3"
FINDINGS = (("ecc-uncorrectable", "critical", "reset-gpu"), ("nvlink-errors", "warning", "watch"), ("thermal-slowdown", "warning", "watch"))


def template(value: object) -> bytes:
    """JSON for the % operator: "<name>" stands for a text or part of one, and "#name" for a number."""
    text = json.dumps(value, separators=(",", ":"))
    return re.sub(r"<(\w+)>", r"%(\1)s", re.sub(r'"#(\w+)"', r"%(\1)d", text)).encode()


def readings(load: float, dice: random.Random) -> dict[str, float]:
    def near(value: float) -> float:
        return float(f"{value * dice.uniform(0.98, 1.02):.7g}")

    return {
        "utilization": round(near(load), 2),
        "sm_activity": near(0.85 * load),
        "tensor_activity": near(0.55 * load),
        "dram_activity": near(0.45 * load),
        "memory_mib": round(near(70_000)),
        "sm_clock_mhz": 1980,
        "memory_clock_mhz": 2619,
        "power_w": near(100 + 500 * load),
        "power_limit_w": 700,
        "temperature_c": round(near(35 + 30 * load)),
        "nvlink_bytes_per_s": near(1.2e11 * load),
        "pcie_bytes_per_s": near(3e9 * load),
        "clock_reasons": 0,
    }


def uuid(gpu: int) -> str:
    return f"GPU-<hex>-0000-4000-8000-{gpu:012x}"


def job_record(gpus: range, load: float) -> bytes:
    def total(mean: float) -> list[object]:
        return [mean, "#seconds"]

    means = readings(load, random.Random(0)) | {"throttled": 0, "power_capped": 0}
    measures = "utilization sm_activity memory_mib power_w nvlink_bytes_per_s pcie_bytes_per_s throttled power_capped sm_clock_mhz temperature_c"
    devices = [
        {
            "device": {"uuid": uuid(gpu), "gpu": uuid(gpu), "index": gpu, "model": MODEL, "memory_mib": 81559, "has_mig": True, "size": 1},
            "is_allocated": True,
            "held_to": "#now",
            **dict.fromkeys(("held_s", "gpu_s", "observed_s", "occupied_s"), "#seconds"),
            "idle": total(round(1 - 0.85 * load, 6)),
            "totals": {name: total(means[name]) for name in measures.split()},
            "whole_utilization": total(load),
            "peak_memory_mib": 71_400,
            "peak_utilization": 1,
        }
        for gpu in gpus
    ]
    host = {"cpus": 41.37, "rss_mib": 212_004.5, "read_bytes_per_s": 1.53e8, "written_bytes_per_s": 7.1e6, "io_stall": 0.0123, "io_wait": 0.0041}
    host_totals = {name: total(mean) for name, mean in (host | {"disk_utilization": 0.113, "disk_bytes_per_s": 1.61e8}).items()}
    span = {"util": load, "sm": means["sm_activity"], "mib": 70_113.2, "cpus": 41.37, "disk": 0.113}
    who = {"name": "train", "user": "<user>", "account": "<account>", "partition": "gpu", "nodes": "#nodes", "cpus": 12 * len(gpus)}
    record = {
        "ENDING": 0,
        "workload": {"OUTCOME": 0, "ref": {"kind": "slurm", "id": "<job>"}, **who},
        "driver": "570.158.01",
        "started_at": "#start",
        "is_announced": True,
        "has_allocation": True,
        "devices": devices,
        "host": host_totals,
        "host_while_idle": host_totals,
        "peak_rss_mib": 220_000,
        "timeline": {"span_s": "#span", "spans": [{name: [mean, "#span"] for name, mean in span.items()}] * 24},
        "seen_at": "#now",
        "accounted_to": "#now",
    }
    return template({"job": record}).replace(b'"ENDING":0,', b"%(ending)s").replace(b'"OUTCOME":0,', b"%(outcome)s")


def incident(number: int, opened_at: int) -> dict[str, object]:
    name, severity, action = FINDINGS[number % len(FINDINGS)]
    finding = {
        "id": name,
        "severity": severity,
        "action": action,
        "pci": "0000:18:00.0",
        "uuid": uuid(0),
        "summary": f"GPU 0 shows {name}",
        "fix": "Drain the node, and test the GPU.",
        "evidence": [{"source": "NVML", "text": "a reading of the benchmark's generated load"}] * 3,
    }
    return {"id": opened_at * 1000, "opened_at": opened_at, "finding": finding}


def profile(incidents: list[dict[str, object]], verdict: str) -> bytes:
    board = {"name": MODEL, "vbios": "96.00.74.00.01", "memory_mib": 81559, "nvlinks_up": 18}
    gpus = [
        {"index": gpu, "uuid": uuid(gpu), "pci": f"0000:{0x18 + gpu:02x}:00.0", "serial": f"<hex>{gpu:05}", **board, "verdict": "healthy" if gpu else verdict}
        for gpu in range(GPUS)
    ]
    return template(
        {"version": "0.1.0", "driver": "570.158.01", "verdict": verdict, "gpus": gpus, "incidents": incidents, "metrics_address": "<node>:9400", "interval_s": INTERVAL_S}
    )


class Parts:
    """All that nodes have in common."""

    def __init__(self) -> None:
        dice = random.Random(1)
        self.pulses = {
            load: [template([{"readings": readings(load, dice), "job": f"<job{gpu // 2}>", "user": f"<user{gpu // 2}>"} for gpu in range(GPUS)]) for _ in range(101)]
            for load in LOADS
        }
        self.records = {(load, gpus): job_record(gpus, load) for load in LOADS for gpus in (range(GPUS), *(range(first, first + 2) for first in range(0, GPUS, 2)))}
        self.healthy_profile = profile([], "healthy")


@dataclass(frozen=True)
class Slot:
    """GPUs on which one job follows another."""

    number: int
    nodes: int
    gpus: range
    load: float

    def run_at(self, now: float) -> int:
        return int((now + self.number * 997 % JOB_S) // JOB_S)

    def start_of(self, run: int) -> int:
        return run * JOB_S - self.number * 997 % JOB_S

    def job(self, run: int) -> bytes:
        return b"%d" % (run % 100 * 100_000 + self.number)

    def user(self, run: int) -> bytes:
        return b"user%d" % ((self.number + 7 * run) % 200)


class Node:
    def __init__(self, number: int, slots: list[Slot], parts: Parts) -> None:
        self.number = number
        self.name = f"node{number:05}"
        self.credential = f"gpuward_node_{secrets.token_hex(32)}"
        self.slots = slots
        self.parts = parts
        self.dice = random.Random(number)
        self.words: dict[bytes, object] = {b"node": self.name.encode(), b"hex": b"%08x" % number}
        self.serial = 0
        self.runs: list[int] = []
        self.records_due_at = 0.0
        self.incident: dict[str, object] | None = None
        self.incident_ends_at = 0.0
        self.profile = parts.healthy_profile
        self.profiles = 0
        self.owes_profile = True

    def joining(self) -> bytes:
        return json.dumps({"node": self.name, "credential": self.credential}).encode()

    def record_of(self, slot: Slot, run: int, now: float) -> bytes:
        start = slot.start_of(run)
        end = min(int(now), start + JOB_S)
        has_ended = end == start + JOB_S
        outcome = b"FAILED" if (slot.number + run) % 20 == 0 else b"COMPLETED"
        words = self.words | {b"job": slot.job(run), b"user": slot.user(run), b"account": b"account%d" % (slot.number % 20), b"nodes": slot.nodes}
        words |= {b"start": start, b"now": end, b"seconds": max(end - start, 1), b"span": (end - start) // 24 + 1}
        words |= {b"ending": b'"ended_at":%d,' % end if has_ended else b"", b"outcome": b'"outcome":"%s",' % outcome if has_ended else b""}
        return self.parts.records[slot.load, slot.gpus] % words

    def job_records(self, now: float) -> list[bytes]:
        runs = [slot.run_at(now) for slot in self.slots]
        records = [self.record_of(slot, old, now) for slot, old, run in zip(self.slots, self.runs, runs) if old != run]
        if runs != self.runs:
            for pair in range(GPUS // 2):
                slot, run = self.slots[pair % len(runs)], runs[pair % len(runs)]
                self.words |= {b"job%d" % pair: slot.job(run), b"user%d" % pair: slot.user(run)}
        if now >= self.records_due_at:
            self.records_due_at = now + JOB_RECORD_S * (1 if self.runs else self.dice.random())
            records += [self.record_of(slot, run, now) for slot, run in zip(self.slots, runs)]
        self.runs = runs
        return records

    def incident_records(self, now: float, since: float) -> list[bytes]:
        """Opens or clears an incident, by the chance that `since` seconds bring."""
        records = []
        if self.incident and now >= self.incident_ends_at:
            records = [template({"incident": self.incident | {"cleared_at": int(now), "cleared_by": "a reset"}}) % self.words]
            self.incident, self.profile = None, self.parts.healthy_profile
        elif not self.incident and self.dice.random() < SICK_SHARE * since / INCIDENT_S:
            opened_at = now - self.dice.uniform(0, since)
            self.incident, self.incident_ends_at = incident(self.number, int(opened_at)), opened_at + INCIDENT_S
            self.profile = profile([self.incident], "warn" if self.number % len(FINDINGS) else "drain")
        else:
            return []
        self.profiles += 1
        self.owes_profile = True
        return records

    def report(self, now: float, since: float) -> bytes:
        records = self.job_records(now) + self.incident_records(now, since if self.serial else INCIDENT_S)
        self.serial += 1
        pulse = self.dice.choice(self.parts.pulses[self.slots[0].load]) % self.words
        told = b',"profile":' + self.profile % self.words if self.owes_profile else b""
        self.owes_profile = False
        body = b'{"node":"%s","serial":%d,"pulse":{"profile_digest":"%016x","gpus":%s}%s,"records":[%s]}'
        return body % (self.name.encode(), self.serial, self.profiles, pulse, told, b",".join(records))


def make_fleet(count: int) -> list[Node]:
    dice, parts = random.Random(2), Parts()
    sizes = [size for size in JOB_SIZES if size <= max(count // 3, 1)]
    nodes: list[Node] = []
    while len(nodes) < count:
        size = min(dice.choices(sizes, [1 / max(size, 1) for size in sizes])[0], count - len(nodes))
        load, first = dice.choice(LOADS), 4 * len(nodes)
        slots = [Slot(first, size, range(GPUS), load)] if size else [Slot(first + pair, 1, range(2 * pair, 2 * pair + 2), load) for pair in range(4)]
        nodes += [Node(number, slots, parts) for number in range(len(nodes), len(nodes) + max(size, 1))]
    return nodes
