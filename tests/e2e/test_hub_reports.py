"""Reports that are bad, repeated or too many, and clients that misbehave."""

import contextlib
import json
import resource
import socket
import sqlite3
import time

import pytest

from agents import eventually
from hub_rig import Hub, PlayedNode, incident


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    hub = Hub(tmp_path_factory.mktemp("hub"))
    hub.join = hub.add_token("join")
    hub.bystander = PlayedNode(hub.start(), "bystander", hub.join)
    yield hub
    hub.stop()


@pytest.fixture
def played(hub, request):
    """A node of its own for each test. Whatever it sends, the other is still served."""
    played = PlayedNode(hub, f"n{abs(hash(request.node.name))}", hub.join)
    played.report()
    yield played
    hub.bystander.report()
    assert hub.get("nodes/bystander")["row"]["verdict"] == "healthy"


def step(number):
    return {"step": {"at": 1_800_000_000 + number, "phase": "draining", "cause": f"cause {number}"}}


def steps_of(played):
    return [each["step"]["cause"] for each in played.hub.get(f"steps?node={played.name}")["steps"]]


def changed(played, **profile):
    played.profile |= profile
    return played.body()


BAD = {
    "cut off": (lambda played: json.dumps(played.body())[:100], "cut off"),
    "not an object": (lambda played: "[]", "bad value"),
    "not UTF-8": (lambda played: b'{"node": "\xff"}', "damaged"),
    "deep": (lambda played: "[" * 100_000, "nested"),
    "many objects": (lambda played: '{"records":[' + "{}," * 100_000 + "{}]}", "objects"),
    "wrong type": (lambda played: played.body() | {"serial": "7"}, ".serial"),
    "huge number": (lambda played: played.body() | {"serial": 10**19}, ".serial"),
    "no serial": (lambda played: played.body() | {"serial": 0}, "serial"),
    "many records": (lambda played: played.body(step(n) for n in range(257)), "256 records"),
    "empty record": (lambda played: played.body([step(1), {}]), "no kind"),
    "far future": (lambda played: played.body([step(10**15)]), "impossible time"),
    "many GPUs": (lambda played: changed(played, gpus=played.profile["gpus"] * 10), "72 GPUs"),
    "long text": (lambda played: changed(played, driver="5" * 257), "256 bytes"),
    "large profile": (lambda played: changed(played, unchecked=[{"what": "x", "why": "y" * 200_000}]), "128 KiB"),
    "bad target": (lambda played: changed(played, metrics_address="a/b:1"), "metrics_address"),
    "GPU by position": (lambda played: changed(played, incidents=[incident(1, gpu=99)]), "position"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_report_is_refused_whole_and_says_why(played, kind):
    make, why = BAD[kind]
    answer = played.send(make(played))
    assert answer.status == 400 and why in answer.json["error"]
    detail = played.hub.get(f"nodes/{played.name}")
    assert (detail["row"]["driver"], len(detail["gpus"]), detail["steps"], detail["incidents"]) == ("550.54.15", 8, [], [])


def head_of_report(credential, more):
    return f"POST /api/v1/agent/report HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {credential}\r\n{more}\r\n\r\n".encode()


def status_for(hub, sent):
    with socket.create_connection(("127.0.0.1", hub.port), timeout=30) as connection:
        connection.sendall(sent)
        return int(connection.recv(4096).split()[1])


def test_what_is_too_large_or_a_strangers_is_refused_before_its_body_is_sent(hub, played):
    assert status_for(hub, head_of_report(played.credential, "Content-Length: 1048577")) == 413
    assert status_for(hub, head_of_report("stranger", "Content-Length: 1000000")) == 401
    assert status_for(hub, head_of_report(played.credential, "Transfer-Encoding: chunked") + b"200000\r\n") == 413
    assert played.send("x" * 2_000_000).status == 413
    assert hub.request("agent/report", "x" * 900_000, "stranger").status == 401


def test_a_report_in_chunks_and_requests_in_one_packet_are_read(hub, played):
    body = json.dumps(played.body([step(1)])).encode()
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:50], body[50:], b""))
    with socket.create_connection(("127.0.0.1", hub.port), timeout=30) as connection:
        connection.sendall(head_of_report(played.credential, "Transfer-Encoding: chunked") + chunks + b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n")
        assert connection.makefile("rb").read().count(b"HTTP/1.1 200 OK") == 2
    assert steps_of(played) == ["cause 1"]


def test_a_replay_changes_nothing_even_after_a_kill(hub, played):
    played.profile |= {"verdict": "drain", "incidents": [incident(1)]}
    old = played.body([step(1)])
    assert played.send(old).status == 200
    played.recover()
    for _ in range(2):
        answer = played.send(old)
        assert answer.status == 409 and answer.json["serial"] == played.serial
        assert hub.get(f"incidents?node={played.name}&open=true")["incidents"] == [] and steps_of(played) == ["cause 1"]
        hub.kill()
        hub.start()


def test_a_record_that_is_sent_again_is_stored_once(played):
    played.report(step(1), step(2))
    played.report(step(2), step(3))
    assert steps_of(played) == ["cause 3", "cause 2", "cause 1"]


def test_a_node_that_reports_too_often_is_told_to_wait(played):
    refused = eventually(lambda: next((answer for _ in range(200) if (answer := played.send(played.body())).status != 200), None))
    assert refused.status == 429 and refused.headers["Retry-After"] == "1"
    played.report()


def test_a_hub_that_lacks_the_profile_asks_for_it_and_shows_no_readings_meanwhile(hub, played):
    body = changed(played, driver="570.86.15")
    del body["profile"]
    assert played.send(body).json["wants_profile"]
    assert hub.get(f"nodes/{played.name}")["row"]["utilization"] is None
    assert not played.report()["wants_profile"]
    assert hub.get(f"nodes/{played.name}")["row"]["utilization"] == pytest.approx(0.9)


def test_idle_strangers_do_not_push_out_a_nodes_connection(hub, played):
    resource.setrlimit(resource.RLIMIT_NOFILE, (2000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    kept = hub.connect()

    def report():
        kept.request("POST", "/api/v1/agent/report", json.dumps(played.body()), {"Authorization": f"Bearer {played.credential}"})
        answer = kept.getresponse()
        answer.read()
        return answer.status

    assert report() == 200
    with contextlib.ExitStack() as stack:
        strangers = [stack.enter_context(socket.create_connection(("127.0.0.1", hub.port), timeout=30)) for _ in range(1100)]
        assert strangers[0].recv(1) == b""
        assert report() == 200


def test_wild_readings_times_and_texts_do_not_take_over_what_is_shown_of_the_fleet(hub, played):
    now = time.time()
    played.readings[0]["readings"] |= {"utilization": 1e18, "power_w": -1e18}
    workload = {"ref": {"kind": "slurm", "id": "1"}, "name": "x" * 200_000, "containers": ["x" * 200_000]}
    played.profile["incidents"] = [incident(1, summary="x" * 100_000)]
    played.report(
        *(step(10**10 + number) for number in range(20)),
        {"step": {"at": now, "phase": "draining", "cause": "x" * 200_000}},
        {"job": {"workload": workload, "started_at": now - 60, "ended_at": now}},
    )
    hub.bystander.report({"step": {"at": now + 1, "phase": "draining", "cause": "new cables"}})
    eventually(lambda: "new cables" in hub.request("overview").text)
    use = hub.get("overview")["use"]
    assert use["utilization"] == pytest.approx(0.9) and use["power_w"] > 0
    assert len(hub.request("overview").text) < 50_000 and len(hub.request("jobs").text) < 50_000


def test_a_full_disk_counts_as_an_outage_until_there_is_room(tmp_path):
    hub = Hub(tmp_path)
    token = hub.add_token("join")
    played = PlayedNode(hub.start(), "gpu01", token)
    try:
        played.report()
        resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (10_000, resource.RLIM_INFINITY))
        assert played.send(played.body([step(1)])).status == 503
        for _ in range(20):  # through several of the hub's tries
            assert hub.request("/healthz").status == 503 and hub.get("overview")["problem"]
            time.sleep(0.1)
        resource.prlimit(hub.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        eventually(lambda: hub.request("/healthz").status == 200)
        played.report(step(1))
        assert steps_of(played) == ["cause 1"] and hub.log.count("cannot use the database") == 1

        # The cause of a failed query can name hosts and accounts, and goes only to the log.
        with contextlib.closing(sqlite3.connect(hub.state / "hub.db", timeout=30)) as database:
            database.execute("ALTER TABLE tests RENAME COLUMN body TO other")
        failed, partial = hub.request("tests"), hub.request("nodes/gpu01")
        assert failed.status == 503 and partial.json["problem"]
        assert "hub.db" not in failed.text + partial.text and "a query failed" in hub.log
    finally:
        hub.stop()
