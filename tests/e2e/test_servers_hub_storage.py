"""Hubs on a real PostgreSQL, and what becomes of acknowledged records when a hub or the database dies."""

import contextlib
import http.client
import os
import signal
import socket
import subprocess
import threading
import time

import pytest

from agents import eventually
from hub_rig import Hub, PlayedNode, incident
from support import BUILD

NODES = 24
EPOCH = int(time.time()) - 86400


@pytest.fixture
def start_hubs(tmp_path):
    """Gives hubs on one database, and a join token."""
    made = []

    def start(count, database=None):
        made.extend(Hub(tmp_path / f"hub-{i}", database) for i in range(count))
        viewer, join = made[0].add_token("viewer"), made[0].add_token("join")
        for hub in made:
            hub.token = viewer
            hub.start()
        return *made, join

    yield start
    for hub in made:
        if hub.process:
            hub.kill()


class Load:
    """Nodes that send records without a pause, and like agents send them again, to the next hub, until one answers."""

    def __init__(self, hubs, join):
        self.hubs = hubs
        self.nodes = [PlayedNode(hubs[i % len(hubs)], f"gpu{i}", join, gpus=1) for i in range(NODES)]
        self.acknowledged = dict.fromkeys((node.name for node in self.nodes), 0)
        self.resent = 0
        self.ending = False
        self.abandoned = False
        self.threads = [threading.Thread(target=self.play, args=[node]) for node in self.nodes]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, failure, *_):
        self.ending, self.abandoned = True, bool(failure)
        try:
            eventually(lambda: not any(thread.is_alive() for thread in self.threads), seconds=90)
        finally:
            self.abandoned = True

    def play(self, node):
        while not self.ending:
            number = self.acknowledged[node.name] + 1
            at = EPOCH + number
            use = {"device": {"uuid": "GPU-0", "gpu": "GPU-0"}, "held_s": 1, "gpu_s": 1}
            records = [
                {"step": {"at": at, "phase": "draining", "cause": str(number)}},
                {"incident": incident(number, severity="warning", opened_at=at) | {"cleared_at": at, "cleared_by": "a test"}},
                # Every node has a part in each job, so the hubs write to the same rows.
                {"job": {"workload": {"ref": {"kind": "slurm", "id": str(number)}}, "started_at": at, "ended_at": at + 1, "devices": [use]}},
            ]
            while not self.deliver(node, records):
                if self.abandoned:
                    return
                time.sleep(0.1)
            self.acknowledged[node.name] = number

    def deliver(self, node, records):
        with contextlib.suppress(OSError, http.client.HTTPException):
            status = node.send(node.body(records)).status
            if status in (200, 429):
                return status == 200
        self.resent += 1
        node.hub = self.hubs[(self.hubs.index(node.hub) + 1) % len(self.hubs)]
        return False

    def go_on(self, reports=3):
        """Until every node has had that many more acknowledged."""
        goal = {name: count + reports for name, count in self.acknowledged.items()}
        eventually(lambda: all(self.acknowledged[name] >= count for name, count in goal.items()), seconds=90)

    def check(self, hub):
        assert self.resent > 0
        for name, count in self.acknowledged.items():
            wanted = list(range(1, count + 1))
            assert sorted(int(each["step"]["cause"]) for each in hub.get(f"steps?node={name}&limit=1000")["steps"]) == wanted
            incidents = hub.get(f"incidents?node={name}&limit=1000")["incidents"]
            assert sorted(each["opened_at"] - EPOCH for each in incidents if not each["is_found_by_hub"]) == wanted
        total = hub.get(f"jobs?since={EPOCH}")["total"]
        assert (total["jobs"], total["gpu_s"]) == (max(self.acknowledged.values()), sum(self.acknowledged.values()))


def test_the_storage_tests_pass_on_postgresql(postgres):
    (program,) = [path for path in (BUILD / "tests/unit_tests", BUILD / "unit_tests") if path.exists()]
    environment = os.environ | {"GPUWARD_TEST_POSTGRES": postgres.new_database()}
    done = subprocess.run([program, "--gtest_filter=On/HubStoreTest.*/postgres"], env=environment, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and "OK ] On/HubStoreTest" in done.stdout, done.stdout + done.stderr


def test_one_of_two_hubs_is_killed_under_load(postgres, start_hubs):
    first, second, join = start_hubs(2, postgres.new_database())
    with Load([first, second], join) as load:
        load.go_on()
        first.kill()
        load.go_on()
        first.start()
        second.kill()
        load.go_on()
    load.check(first)


def test_a_hub_on_sqlite_is_killed_under_load(start_hubs):
    hub, join = start_hubs(1)
    with Load([hub], join) as load:
        for _ in range(3):
            load.go_on()
            hub.kill()
            hub.start()
        hub.add_token("operator")
        load.go_on()
    load.check(hub)


def test_postgresql_crashes_and_is_restarted_under_load(postgres, start_hubs):
    first, second, join = start_hubs(2, postgres.new_database())
    with Load([first, second], join) as load:
        load.go_on()
        postgres.crash()
        eventually(lambda: "cannot use the database: PostgreSQL: " in first.log and load.resent)
        postgres.start()
        load.go_on()
        postgres.restart()
        load.go_on()
    load.check(first)
    load.check(second)


def test_hubs_pass_over_a_standby_and_follow_its_promotion(postgres, start_hubs):
    database = postgres.new_database().rsplit("/", 1)[1]
    with postgres.standby() as standby:
        first, second, join = start_hubs(2, standby.url(database, postgres))
        with Load([first, second], join) as load:
            load.go_on()
            postgres.crash()
            eventually(lambda: load.resent)
            standby.promote()
            load.go_on()
        load.check(second)


def test_each_hub_shows_the_nodes_and_readings_of_the_other(postgres, start_hubs):
    *hubs, join = start_hubs(2, postgres.new_database())
    for near, far, name in (*hubs, "gpu1"), (*reversed(hubs), "gpu2"):
        node = PlayedNode(near, name, join, gpus=1)
        node.fail(incident(1))
        eventually(lambda: [each["node"] for each in far.get(f"incidents?node={name}")["incidents"]] == [name])
        node.readings[0]["readings"]["power_w"] = 432.125
        eventually(lambda: node.report() and "432.125" in far.request(f"nodes/{name}").text)


def test_a_frozen_hub_does_not_block_the_other(postgres, start_hubs):
    url = postgres.new_database()
    first, second, join = start_hubs(2, url)
    node = PlayedNode(second, "gpu1", join, gpus=1)
    locks = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND "

    # The first hub is frozen while it waits for the lock, and so is sure to get it and keep it.
    second.stop()
    with postgres.session(url) as run:
        run("SELECT pg_advisory_lock(1735423351, 6386276)")
        eventually(lambda: postgres.sql(locks + "NOT granted") == "1")
        first.process.send_signal(signal.SIGSTOP)
    second.start()
    assert node.send(node.body([{"step": {"at": EPOCH, "phase": "draining"}}])).status == 200

    first.process.send_signal(signal.SIGCONT)
    eventually(lambda: first.request(f"nodes/{node.name}").text.count("550.54.15"))


def test_a_writer_that_stops_halfway_through_a_statement_is_put_out(postgres, tmp_path):
    """The server's timeouts do not cover it. libpq cannot be stopped there at will, so this speaks the protocol."""
    url = postgres.new_database()
    hub = Hub(tmp_path / "hub", url)
    hub.add_token("viewer")

    def message(kind, body):
        return kind + (len(body) + 4).to_bytes(4, "big") + body

    with socket.create_connection(("127.0.0.1", postgres.port)) as frozen:
        frozen.sendall(message(b"", b"\0\3\0\0user\0postgres\0database\0" + url.rsplit("/", 1)[1].encode() + b"\0\0"))
        frozen.sendall(message(b"Q", b"BEGIN; SELECT pg_advisory_xact_lock(1735423351, 6386276)\0") + message(b"P", b"\0SELECT 1\0\0\0"))
        eventually(lambda: postgres.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "1")
        hub.add_token("join")
        assert postgres.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == "0"


def test_a_server_that_stops_answering_is_given_up(postgres, start_hubs):
    hub, join = start_hubs(1, postgres.new_database())
    node = PlayedNode(hub, "gpu1", join, gpus=1)
    backends = list(map(int, postgres.sql("SELECT pid FROM pg_stat_activity WHERE application_name = 'gpuward'").split()))
    try:
        for pid in backends:
            os.kill(pid, signal.SIGSTOP)
        eventually(lambda: "the server has not answered" in hub.log or postgres.sql("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'gpuward'") != str(len(backends)), seconds=90)
    finally:
        for pid in backends:
            os.kill(pid, signal.SIGCONT)
    eventually(lambda: node.send(node.body()).status == 200)


def test_a_client_library_that_cannot_be_loaded_is_named(postgres, tmp_path, monkeypatch):
    hub = Hub(tmp_path / "hub", postgres.url())
    (tmp_path / "libpq.so.5").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    done = hub.run("token", "add", "page", "--role", "viewer")
    assert done.returncode != 0 and "install libpq5" in done.stderr
