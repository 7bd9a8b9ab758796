"""Benchmarks of gpuward agent, with eight stand-in GPUs."""

import json
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from measure import GPUWARD, WITH_STAND_INS, Figure


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int) -> None:
        self.pid = process.pid
        self.port = port

    def get(self, path: str) -> bytes:
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            return b"".join(iter(lambda: connection.recv(1 << 20), b"")).partition(b"\r\n\r\n")[2]

    def scrape_ms(self) -> float:
        start = time.perf_counter()
        self.get("/metrics")
        return (time.perf_counter() - start) * 1000

    def processes(self) -> list[int]:
        return [self.pid, *map(int, Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split())]

    def pss_mib(self) -> float:
        """The median of a few looks, since a short-lived child may be caught in one."""

        def look() -> float:
            time.sleep(0.05)
            try:
                rollups = [Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.processes()]
                return sum(int(rollup.split("Pss:")[1].split()[0]) for rollup in rollups) / 1024
            except (OSError, IndexError):
                return look()

        return statistics.median(look() for _ in range(5))

    def cpu_s(self) -> float:
        """With its live children to the nanosecond, and those that have ended to the kernel's tick."""
        threads = [task for pid in self.processes() for task in Path(f"/proc/{pid}/task").glob("*/schedstat")]
        ended_ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        return sum(int(task.read_text().split()[0]) for task in threads) / 1e9 + sum(map(int, ended_ticks)) / 100


@contextmanager
def serving(command: Sequence[str], listen_option: str, env: Mapping[str, str] = WITH_STAND_INS) -> Iterator[Server]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with subprocess.Popen([*command, f"{listen_option}=127.0.0.1:{port}"], env=env, stderr=subprocess.DEVNULL) as process:
        server = Server(process, port)
        try:
            while process.poll() is None:
                try:
                    server.get("/metrics")
                    break
                except ConnectionError:
                    time.sleep(0.05)
            yield server
        finally:
            process.terminate()


@contextmanager
def agent(scratch: Path, *options: str, settings: str = "", env: Mapping[str, str] = WITH_STAND_INS) -> Iterator[Server]:
    """It leaves the machine's own Docker alone."""
    config = scratch / "gpuward.toml"
    config.write_text(f'{settings}\n[jobs]\ndocker_socket = ""\n')
    with serving([GPUWARD, "agent", "--config", str(config), "--state-dir", str(scratch / "state"), *options], "--listen", env) as server:
        if server.get("/metrics").count(b"\nDCGM_FI_DEV_GPU_TEMP{") != 8:
            raise SystemExit("the stand-in GPUs were not read")
        yield server


def footprint(ours: Server, peer: Server, minutes: int) -> list[Figure]:
    start, before = time.monotonic(), (ours.cpu_s(), peer.cpu_s())
    for _ in range(4 * minutes):
        time.sleep(7.5)
        ours.scrape_ms()
        peer.scrape_ms()
        time.sleep(7.5)
    percent = 100 / (time.monotonic() - start)
    our_cpu, peer_cpu = (ours.cpu_s() - before[0]) * percent, (peer.cpu_s() - before[1]) * percent
    return [
        Figure("gpuward and its child, PSS", ours.pss_mib(), "MiB", at_most=20),
        Figure("node-exporter, PSS", peer.pss_mib(), "MiB"),
        Figure("gpuward and its children, CPU", our_cpu, "%", at_most=0.3),
        Figure("node-exporter, CPU", peer_cpu, "%"),
    ]


def cost(scratch: Path) -> list[Figure]:
    """Two minutes at the default settings beside node-exporter, each scraped every 15 s."""
    with agent(scratch) as ours, serving(["prometheus-node-exporter"], "--web.listen-address") as peer:
        time.sleep(2)
        figures = footprint(ours, peer, minutes=2)
        pairs = [(ours.scrape_ms(), peer.scrape_ms()) for _ in range(101)]
        our_ms, peer_ms = statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)
        return [
            *figures,
            Figure("gpuward, one scrape", our_ms, "ms"),
            Figure("node-exporter, one scrape", peer_ms, "ms"),
            Figure("ratio", our_ms / peer_ms, "x", at_most=0.1),
        ]


def soak(scratch: Path) -> list[Figure]:
    """A million samples, one of each GPU every millisecond, while it is scraped ten times a second."""
    with agent(scratch, settings='[agent]\ninterval = "1ms"') as ours:

        def pss_after(samples: int) -> float:
            while json.loads(ours.get("/v1/status"))["agent"]["samples"] < samples:
                ours.scrape_ms()
                time.sleep(0.1)
            return ours.pss_mib()

        early, late = pss_after(100_000), pss_after(1_100_000)
        return [Figure("PSS at the end", late, "MiB", at_most=20), Figure("growth over the million", late - early, "MiB", at_most=0.5)]


def latency(scratch: Path) -> list[Figure]:
    """From appending a line to the kernel log under --root until /metrics shows the changed verdict; 21 fresh agents."""

    def once(folder: Path) -> float:
        kmsg = folder / "dev/kmsg"
        kmsg.parent.mkdir(parents=True)
        kmsg.touch()
        with agent(folder, "--root", str(folder)) as ours:
            time.sleep(0.7)
            start = time.perf_counter()
            kmsg.write_text("4,0,9000000,-;NVRM: Xid (PCI:0000:18:00): 79, GPU has fallen off the bus.\n")
            while b"\ngpuward_node_verdict 2\n" not in ours.get("/metrics"):
                pass
            return (time.perf_counter() - start) * 1000

    times = [once(scratch / str(run)) for run in range(21)]
    return [Figure("median", statistics.median(times), "ms"), Figure("worst", max(times), "ms", at_most=100)]
