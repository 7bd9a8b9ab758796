"""Plays many nodes against hubs, in a process of its own. Each node keeps one TLS connection."""

import heapq
import multiprocessing
import resource
import select
import selectors
import socket
import ssl
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

from hub_fleet import GPUS, INTERVAL_S, Node, make_fleet

# The hub takes five reports a second from a node.
HURRIED_INTERVAL_S = 0.25
MOST_HURRIED_AT_ONCE = 64


@dataclass(frozen=True)
class Door:
    port: int
    certificate: Path


@dataclass
class Tally:
    sent: int = 0
    statuses: Counter[int] = field(default_factory=Counter)  # 0 for a connection that was lost
    refusal: str = ""


def trace_length(nodes: int) -> int:
    """As Trace::capacity_for has it."""
    return min(max((64 << 20) // (26 * GPUS * nodes), 16), 360)


class Line:
    """One node's connection."""

    def __init__(self, node: Node, port: int, tls: ssl.SSLContext) -> None:
        self.node = node
        self.port = port
        self.tls = tls
        self.stream: ssl.SSLSocket | None = None
        self.has_joined = False
        self.accepted = 0
        self.due_at = 0.0
        self.sent_at = time.time()
        self.received = b""

    def connect(self) -> ssl.SSLSocket:
        plain = socket.create_connection(("127.0.0.1", self.port), timeout=60)
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.tls.wrap_socket(plain, server_hostname="127.0.0.1")
        self.stream.setblocking(False)
        return self.stream

    def send(self, stream: ssl.SSLSocket, join_token: str) -> None:
        now = time.time()
        route, token, body = ("report", self.node.credential, self.node.report(now, now - self.sent_at)) if self.has_joined else ("join", join_token, self.node.joining())
        self.sent_at = now
        head = f"POST /api/v1/agent/{route} HTTP/1.1\r\nHost: 127.0.0.1:{self.port}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        rest = head.encode() + body
        while rest:
            try:
                rest = rest[stream.send(rest) :]
            except ssl.SSLWantWriteError:
                waiting = select.poll()
                waiting.register(stream, select.POLLOUT)
                waiting.poll()

    def receive(self, stream: ssl.SSLSocket) -> tuple[int, bytes] | None:
        """The status and body, once they are whole."""
        try:
            piece = stream.recv(1 << 16)
        except ssl.SSLWantReadError:
            return None
        except OSError:
            piece = b""
        if not piece:
            return 0, b"the hub closed the connection"
        self.received += piece
        head, ended, body = self.received.partition(b"\r\n\r\n")
        if not ended or len(body) < int(head.lower().partition(b"content-length:")[2].split()[0]):
            return None
        self.received = b""
        return int(head[9:12]), body


class Generator:
    def __init__(self, nodes: int, doors: Sequence[Door], join_token: str) -> None:
        contexts = [ssl.create_default_context(cafile=door.certificate) for door in doors]
        self.lines = [Line(node, doors[node.number % len(doors)].port, contexts[node.number % len(doors)]) for node in make_fleet(nodes)]
        self.join_token = join_token
        self.selector = selectors.DefaultSelector()
        self.due: list[tuple[float, int]] = []
        self.waiting: set[int] = set()
        self.tally = Tally()

    def send_due(self, most_at_once: int) -> None:
        now = time.monotonic()
        while self.due and self.due[0][0] <= now and len(self.waiting) < most_at_once:
            due_at, number = heapq.heappop(self.due)
            line = self.lines[number]
            line.due_at = due_at
            if (stream := line.stream) is None:
                self.selector.register(stream := line.connect(), selectors.EVENT_READ, line)
            line.send(stream, self.join_token)
            self.waiting.add(number)
            self.tally.sent += 1

    def answered(self) -> Iterator[Line]:
        # Waking for each report would cost more than sending it.
        time.sleep(0.002)
        for key, _ in self.selector.select(0):
            line: Line = key.data
            if line.stream is None or not (answer := line.receive(line.stream)):
                continue
            status, body = answer
            self.tally.statuses[status] += 1
            if status == 200:
                line.accepted += line.has_joined
                line.has_joined = True
                line.node.owes_profile |= b'"wants_profile":true' in body
            else:
                self.tally.refusal = f"{status} {body.decode(errors='replace')}"
                line.node.owes_profile = True
            if status == 0:
                self.selector.unregister(line.stream)
                line.stream.close()
                line.stream, line.received = None, b""
            if line.node.number in self.waiting:
                self.waiting.remove(line.node.number)
                yield line

    def fill_traces(self, reports: int) -> None:
        """Joins, and hurries through the reports that would take a fleet up to an hour."""
        self.due = [(0, number) for number in range(len(self.lines))]
        while self.due or self.waiting:
            self.send_due(MOST_HURRIED_AT_ONCE)
            for line in self.answered():
                if line.accepted < reports:
                    heapq.heappush(self.due, (time.monotonic() + HURRIED_INTERVAL_S, line.node.number))
            if sum(self.tally.statuses.values()) - self.tally.statuses[200] > 10 * len(self.lines):
                raise SystemExit(f"the hub keeps refusing: {self.tally.refusal}")

    def run(self, parent: Connection) -> None:
        """Until the parent speaks, whether or not the hub keeps up."""
        start = time.monotonic()
        self.due = [(start + INTERVAL_S * number / len(self.lines), number) for number in range(len(self.lines))]
        while not parent.poll():
            for _ in range(50):
                self.send_due(len(self.lines))
                for line in self.answered():
                    heapq.heappush(self.due, (line.due_at + INTERVAL_S, line.node.number))
        deadline = time.monotonic() + INTERVAL_S
        while self.waiting and time.monotonic() < deadline:
            list(self.answered())


def generate(nodes: int, doors: Sequence[Door], join_token: str, reports_to_fill: int, parent: Connection) -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    generator = Generator(nodes, doors, join_token)
    generator.fill_traces(reports_to_fill)
    parent.send(generator.tally)
    generator.tally = Tally()
    generator.run(parent)
    parent.send(generator.tally)


class Load:
    def __init__(self, child: Connection) -> None:
        self.child = child
        self.filling: Tally = child.recv()
        self.started_at = time.monotonic()

    def stop(self) -> tuple[Tally, float]:
        """What became of the reports at the usual pace, and for how many seconds they were sent."""
        self.child.send(None)
        seconds = time.monotonic() - self.started_at
        return self.child.recv(), seconds


@contextmanager
def load_of(nodes: int, doors: Sequence[Door], join_token: str, reports_to_fill: int) -> Iterator[Load]:
    """Comes back once the nodes have settled into their usual pace."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=generate, args=(nodes, doors, join_token, reports_to_fill, theirs))
    process.start()
    theirs.close()
    try:
        yield Load(ours)
    except EOFError:
        raise SystemExit("the load generator has ended") from None
    finally:
        process.terminate()
        process.join()
