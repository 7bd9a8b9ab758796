"""Benchmarks of gpuward check."""

import json
import random
import subprocess
from pathlib import Path

from measure import GPUWARD, WITH_STAND_INS, Figure, median_costs, peak_mib

NOISE = [
    "cni0: port {n}(veth{n:07x}) entered forwarding state",
    "audit: type=1400 audit(1772366400.{n}:{n}): apparmor=\"DENIED\" operation=\"open\" name=\"/proc/{n}/status\" pid={n}",
    "[UFW BLOCK] IN=eth0 OUT= SRC=192.0.2.{n} DST=198.51.100.7 LEN=60 TOS=0x00 TTL=52 PROTO=TCP SPT={n} DPT=22 SYN URGP=0",
    "mlx5_core 0000:5c:00.0: mlx5_pcie_event:299:(pid {n}): Detected insufficient power on the PCIe slot (27W).",
    "nvidia-peermem nv_get_p2p_free_callback:127 ERROR detected invalid context, skipping further processing",
    "python[{n}]: segfault at 7f797fe00000 ip 00007f7c7ac69996 sp 00007f7c12fd7c30 error 4 in libnccl.so.2",
]


def syslog_line(uptime: float, message: str) -> str:
    minutes, seconds = divmod(int(uptime), 60)
    return f"Mar  1 {minutes // 60:02}:{minutes % 60:02}:{seconds:02} gpu07 kernel: [{uptime:12.6f}] {message}\n"


def expect_one_finding(log: Path, code: str) -> None:
    report = json.loads(subprocess.run([GPUWARD, "check", "--json", str(log)], capture_output=True, check=False).stdout)
    codes = [finding["code"] for finding in report["findings"] if finding["severity"] == "critical"]
    if codes != [code]:
        raise SystemExit(f"{log.name}: expected one critical finding, {code}, and got {codes}")


def large_log(scratch: Path) -> list[Figure]:
    """A syslog of 500 MB: an application's Xid in every thousand lines, and a lost GPU at the end."""
    chance = random.Random(1)
    log = scratch / "large.log"
    with log.open("w") as out:
        uptime = 10.0
        while out.tell() < 500_000_000:
            uptime += 10
            messages = [chance.choice(NOISE).format(n=chance.randrange(250)) for _ in range(999)]
            messages.append(f"NVRM: Xid (PCI:0000:18:00): 31, pid={chance.randrange(9999)}, name=train, MMU Fault")
            out.write("".join(syslog_line(uptime, message) for message in messages))
        out.write(syslog_line(uptime, "NVRM: Xid (PCI:0000:2a:00): 79, GPU has fallen off the bus."))
    expect_one_finding(log, "xid:79")
    command = [GPUWARD, "check", str(log)]
    ours, grep = median_costs(command, ["grep", "-cF", "NVRM", str(log)])
    return [
        Figure("gpuward check", ours.wall_s, "s"),
        Figure("grep -cF NVRM", grep.wall_s, "s"),
        Figure("ratio", ours.wall_s / grep.wall_s, "x", at_most=3),
        Figure("peak memory", peak_mib(command), "MiB", at_most=32),
    ]


def xid_storm(scratch: Path) -> list[Figure]:
    """A million lines of Xid 95, no two alike."""
    log = scratch / "storm.log"
    with log.open("w") as out:
        for line in range(1_000_000):
            text = f"NVRM: Xid (PCI:0000:18:00): 95, pid={line}, name=train, Uncontained: LTC TAG ({line:#x}). RST: Yes"
            out.write(syslog_line(100 + line / 50, text))
    expect_one_finding(log, "xid:95")
    command = [GPUWARD, "check", str(log)]
    ours, grep = median_costs(command, ["grep", "-cF", "NVRM", str(log)])
    return [
        Figure("gpuward check", ours.wall_s, "s", at_most=2),
        Figure("grep -cF NVRM", grep.wall_s, "s"),
        Figure("peak memory", peak_mib(command), "MiB", at_most=32),
    ]


def live_check(_scratch: Path) -> list[Figure]:
    """Eight stand-in GPUs, with this machine's own kernel log and PCI bus."""
    command = [GPUWARD, "check", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, env=WITH_STAND_INS, check=False).stdout)
    if len(report["gpus"]) < 8:
        raise SystemExit("the stand-in GPUs were not read")
    ours, dmesg = median_costs(command, ["dmesg"], runs=51, env=WITH_STAND_INS)
    return [
        Figure("gpuward check, CPU with its children", ours.cpu_s * 1000, "ms", at_most=20),
        Figure("dmesg, CPU", dmesg.cpu_s * 1000, "ms"),
    ]
