"""Prometheus, scraping as many readings from as many nodes as the hub is sent."""

import asyncio
import json
import multiprocessing
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agent import Server, serving
from hub_fleet import GPUS, INTERVAL_S, LOADS, readings


def export(listener: socket.socket) -> None:
    dice = random.Random(1)

    def answer() -> bytes:
        gpus = [readings(LOADS[0], dice) for _ in range(GPUS)]
        page = "".join(f'gpu_{name}{{gpu="{gpu}"}} {values[name]}\n' for name in gpus[0] for gpu, values in enumerate(gpus))
        return f"HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: {len(page)}\r\n\r\n{page}".encode()

    answers = [answer() for _ in range(101)]

    class Exporter(asyncio.Protocol):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            assert isinstance(transport, asyncio.Transport)
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            if data.endswith(b"\r\n\r\n"):
                self.transport.write(dice.choice(answers))

    loop = asyncio.new_event_loop()
    loop.run_until_complete(loop.create_server(Exporter, sock=listener, backlog=4096))
    loop.run_forever()


def samples_taken(prometheus: Server) -> float:
    lines = prometheus.get("/metrics").decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("prometheus_tsdb_head_samples_appended_total"))


@contextmanager
def prometheus_scraping(nodes: int, scratch: Path) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        targets = [{"targets": [address], "labels": {"instance": f"node{number:05}"}} for number in range(nodes)]
        config = scratch / "prometheus.yml"
        config.write_text(json.dumps({"global": {"scrape_interval": f"{INTERVAL_S}s"}, "scrape_configs": [{"job_name": "gpus", "static_configs": targets}]}))
        exporter = multiprocessing.Process(target=export, args=(listener,))
        exporter.start()
        try:
            with serving(["prometheus", f"--config.file={config}", f"--storage.tsdb.path={scratch / 'tsdb'}"], "--web.listen-address") as server:
                yield server
        finally:
            exporter.terminate()
            exporter.join()
