"""The lab when Docker, the service, its database or a caller misbehaves."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import sqlite3
import struct
import subprocess
import threading

import pytest

from agents import eventually
from docker_rig import IMAGE
from lab_rig import EVE, WAIT, as_user
from support import UUID


@contextlib.contextmanager
def holding_up(docker_socket, path, request):
    """Passes all on to Docker, but keeps the first `request` back until it is let go. Yields (has come, let go)."""
    has_come, let_go, is_over = threading.Event(), threading.Event(), threading.Event()

    def carry(caller):
        with caller, socket.socket(socket.AF_UNIX) as daemon, contextlib.suppress(OSError):
            first = caller.recv(1 << 20)
            if request in first and not has_come.is_set():
                has_come.set()
                let_go.wait()
            daemon.connect(str(docker_socket))
            daemon.sendall(first)
            while piece := daemon.recv(1 << 16):
                caller.sendall(piece)

    def accept(listener):
        while not is_over.is_set():
            if select.select([listener], [], [], 0.1)[0]:
                threading.Thread(target=carry, args=[listener.accept()[0]], daemon=True).start()

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        thread = threading.Thread(target=accept, args=[listener])
        thread.start()
        try:
            yield has_come, let_go
        finally:
            is_over.set()
            let_go.set()
            thread.join()


def edit_claims(lab, **changes):
    with contextlib.closing(sqlite3.connect(lab.state / "lab.db")) as database, database:
        for key, record in database.execute("SELECT key, record FROM claims").fetchall():
            database.execute("UPDATE claims SET record = ? WHERE key = ?", (json.dumps(json.loads(record) | changes), key))
        return database.execute("SELECT count(*) FROM claims").fetchone()[0]


@pytest.mark.parametrize("moment", [b"/containers/create", b"/start"])
def test_a_kill_in_mid_create_leaves_no_orphan(lab, moment):
    lab.kill()
    with holding_up(lab.docker.socket, lab.folder / "slow.sock", moment) as (has_come, let_go):
        lab.start(lab.folder / "slow.sock")
        creating = lab.ada.start("create", "half", "--image", IMAGE, "--gpus", "0", *WAIT)
        assert has_come.wait(60)
        lab.kill()
        assert creating.wait(30) == 3 and b"stopped before it answered" in creating.stderr.read()
        lab.start()
        lab.ada("ps")  # which must not give the claim up while Docker may still be at work
        let_go.set()
        eventually(lambda: lab.docker.names() == ["vision.half"])
    lab.ali("start", "half")
    assert lab.ali.containers()["half"]["gpus"] == [UUID[0]] and lab.owners()["0"] == "vision"
    assert [entry["outcome"] for entry in lab.audit_log() if entry["action"] == "create"] == ["asked"]
    lab.ada("rm", "-f", "half")
    assert lab.docker.names() == [] and edit_claims(lab) == 0


def test_a_claim_whose_container_never_came_holds_nothing_up(lab):
    lab.kill()
    with holding_up(lab.docker.socket, lab.folder / "slow.sock", b"/containers/create") as (has_come, _):
        lab.start(lab.folder / "slow.sock")
        lab.ada.start("create", "half", "--image", IMAGE, *WAIT)
        assert has_come.wait(60)
        lab.kill()
        lab.start()
        lab.ada.create("half")
        assert edit_claims(lab, made_at=0) == 2
        eventually(lambda: edit_claims(lab) == 1)
    assert list(lab.ada.containers()) == ["half"]


def test_containers_run_on_without_the_service(lab):
    lab.ada.create("box", "--gpus", "0")
    attached = lab.ali.start("attach", "box")
    eventually(lambda: lab.audit_log()[-1]["action"] == "attach")
    before = lab.docker.state("vision.box")
    lab.kill()
    assert attached.wait(30) == 3 and "Containers keep running" in lab.ali.fails("ps")
    lab.start()
    assert lab.docker.state("vision.box") == before and lab.ali("exec", "box", "echo", "hi") == "hi\n"
    second = subprocess.run([lab.program, "lab", "serve", "--state-dir", lab.state], capture_output=True, timeout=60)
    assert second.returncode == 3 and b"another lab service" in second.stderr and lab.ali("ps")
    lab.service.terminate()
    assert lab.service.wait(30) == 0 and lab.docker.state("vision.box") == before


def test_docker_goes_down_and_comes_back(lab):
    (lab.data / "vision/file").write_text("kept")
    lab.ada.create("kept", "--gpus", "0", "--restart", "unless-stopped", "-v", f"{lab.data}/vision:/data")
    lab.ada.create("stopped", "--restart", "unless-stopped")
    lab.ada.create("plain", "--gpus", "1", "-v", f"{lab.data}/vision:/data")
    lab.ali("stop", "stopped")
    owners, following = lab.owners(), lab.ali.start("logs", "-f", "plain")
    lab.docker.daemon.terminate()
    lab.docker.daemon.wait(120)
    following.wait(30)

    for command in ["ps"], ["exec", "kept", "true"], ["create", "new", "--image", IMAGE], ["rm", "kept"]:
        assert "Docker at" in lab.ada.fails(*command)
    assert "it stays vision's" in lab.root.fails("revoke", "vision", "0", "--force")
    assert "containers are not shown" in lab.ali.run("status").err and lab.owners() == owners
    lab.root("allow", "vision", "--folder", lab.docker.folder / "data")  # only Docker can say that this is its own

    lab.docker.start()
    lab.ada.refused("isolation", "create", "spy", "--image", IMAGE, "-v", f"{lab.docker.folder}/data/containers:/c", *WAIT)
    eventually(lambda: lab.ali.containers()["kept"]["state"] == "running")
    assert {name: each["state"] for name, each in lab.ali.containers().items()} == {"kept": "running", "plain": "exited", "stopped": "exited"}
    lab.ali("start", "plain")
    assert lab.ali("exec", "kept", "cat", "/data/file") == lab.ali("exec", "plain", "cat", "/data/file") == "kept"


def test_a_container_that_is_removed_behind_its_back_frees_its_name_and_its_folders(lab):
    lab.ada.create("box", "--gpus", "0", "-v", f"{lab.data}/vision:/data")
    lab.docker("rm", "-f", "vision.box")
    assert "no longer has" in lab.ali.fails("start", "box")
    lab.ada.create("box", "--no-start")
    assert lab.pins() == [] and edit_claims(lab) == 1
    assert "already" in lab.ada.fails("create", "box", "--image", IMAGE, *WAIT)
    assert "No command specified" in lab.ada.fails("create", "mute", "--image", IMAGE, "-v", f"{lab.data}/vision:/data")
    assert lab.pins() == [] and edit_claims(lab) == 1


def test_a_damaged_or_newer_database_is_left_as_it_is(lab):
    path = lab.state / "lab.db"
    whole = path.read_bytes()
    for content, cause in (b"rubbish" * 1000, "not a database"), (whole[:60] + struct.pack(">I", 99) + whole[64:], "schema version 99"):
        path.write_bytes(content)
        for command in ["ps"], ["grant", "vision", "4"]:
            error = lab.root.fails(*command)
            assert str(path) in error and cause in error
        assert path.read_bytes() == content
    path.write_bytes(whole)
    assert len(lab.owners()) == 4


CALLER = """
import socket, sys
def call(message):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(sys.argv[1])
    connection.sendall(message)
    return connection
"""


def as_eve(lab, script):
    return subprocess.Popen(["/usr/bin/python3", "-c", CALLER + script, lab.state / "lab.sock"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", **as_user(EVE))


def test_a_request_that_is_no_request_gets_an_answer(lab):
    def framed(text):
        return b"\1\0\0\0" + struct.pack(">I", len(text)) + text

    for message, cause in [(b"GET / HTTP/1.1\r\n\r\n", "not one of"), (b"\1\0\0\0\x7f\0\0\0", "longer than 1 MiB"), (framed(b"[" * 9000), "nested"), (framed(b'{"verb": "fly"}'), ".verb"), (framed(b"{}"), "no action"),
                           (framed(b'{"verb": "exec"}'), "names"), (framed(b'{"verb": "grant", "group": "vision", "names": ["4"], "uid": 0}'), "administrator")]:
        answer = as_eve(lab, f"sys.stdout.buffer.write(call({message!r}).recv(9999)[8:])").communicate(timeout=60)[0]
        assert cause in json.loads(answer)["denial"]["message"]
        assert (lab.audit_log()[-1]["user"], lab.audit_log()[-1]["outcome"]) == (EVE, "refused")
    lab.ada.fails("create", 'x"\n{"user": "root"}', "--image", IMAGE, status=64)
    assert lab.audit_log()[-1]["arguments"][0] == 'x"\n{"user": "root"}'


def test_one_user_cannot_take_the_service_from_the_others(lab):
    hog = as_eve(lab, "held = [call(b'') for _ in range(100)]; print(held[-1].recv(999)[8:].decode(), flush=True); input()")
    assert json.loads(hog.stdout.readline())["denial"]["rule"] == "limit"
    assert lab.ali("ps")
    hog.communicate(b"\n")
    eventually(lambda: lab.eve.run("status").returncode == 0)


def test_a_daemon_that_speaks_another_version_is_asked_which(lab):
    asked = []

    class Newer(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path.partition("/containers")[0])
            body = {"/version": b'{"ApiVersion": "1.52", "MinAPIVersion": "1.44"}', "/v1.44": b"[]"}.get(asked[-1])
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + body if body else b'HTTP/1.0 400 Bad Request\r\n\r\n{"message": "too old"}')

    lab.kill()
    with socketserver.UnixStreamServer(str(lab.folder / "newer.sock"), Newer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        lab.start(lab.folder / "newer.sock")
        assert lab.ali.containers() == {} and asked == ["/v1.41", "/version", "/v1.44"]
        server.shutdown()
