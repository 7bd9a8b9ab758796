"""The commands that manage a hub, and those that ask one."""

import csv
import io
import json
import os
import pty
import re
import select
import socket
import subprocess
import time

import pytest

from agents import eventually
from hub_rig import Hub, PlayedNode, gpu_uuid, incident
from support import GPUWARD, run

NOW = int(time.time())
NASTY = "\x1b[2J\u202e"


def ask(hub, *arguments, url=None, token=None):
    return run(*arguments, "--hub", url or hub.url, "--config", os.devnull, env={"GPUWARD_HUB_TOKEN": hub.token or "" if token is None else token})


def answer(hub, *arguments):
    done = ask(hub, *arguments, "--json")
    assert done.err == ""
    return json.loads(done.out)


def is_tame(text):
    return "\x1b" not in text and "\u202e" not in text and "\\x1b[2J" in text


def job(node, number, start=NOW - 7200, seconds=3600, busy=0.9, clock=1980, strikes=(), gpus=2, **workload):
    totals = {"utilization": [busy, seconds], "sm_activity": [busy, seconds], "power_w": [600, seconds], "sm_clock_mhz": [clock, seconds], "throttled": [float(clock < 1500), seconds]}
    use = {"is_allocated": True, "held_s": seconds, "gpu_s": seconds, "observed_s": seconds, "occupied_s": seconds, "idle": [1 - busy, seconds], "totals": totals}
    devices = [{"device": {"uuid": gpu_uuid(node.name, i), "gpu": gpu_uuid(node.name, i), "index": i, "model": "H100"}, **use} for i in range(gpus)]
    workload = {"ref": {"kind": "slurm", "id": str(number)}, "user": "ada", "name": "train", **workload}
    return {"job": {"workload": workload, "started_at": start, "ended_at": start + seconds, "devices": devices, "strikes": list(strikes)}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Four nodes. A GPU that failed in gpu04 has moved to gpu01 and failed again, and gpu02 has a warning."""
    hub = Hub(tmp_path_factory.mktemp("site")).configure('silent_after = "1h"\nanalyse_every = "1h"')
    join, hub.token = hub.add_token("join"), hub.add_token("viewer")
    hub.start()
    try:
        one, two, three, four = nodes = [PlayedNode(hub, f"gpu0{number}", join, gpus=2) for number in range(1, 5)]
        hub.gpu = four.profile["gpus"][0]
        fault = {"uuid": hub.gpu["uuid"], "code": "xid:79", "evidence": [{"source": "kmsg", "text": f"Xid 79, name={NASTY}"}]}
        failed = {"kind": "memory", "device": {"gpu": hub.gpu["uuid"], "index": 0}, "end": "wrong-data", "detail": "3 words differ"}
        four.report(
            {"incident": incident(1, opened_at=NOW - 9 * 86400, **fault) | {"cleared_at": NOW - 8 * 86400, "cleared_by": "a reboot"}},
            {"test": {"level": 2, "started_at": NOW - 8 * 86400, "seconds": 120, "results": [failed], "verdict": "drain"}},
            {"step": {"at": NOW - 9 * 86400, "phase": "draining", "cause": "gpu-off-bus"}},
        )
        four.profile["gpus"][0] = {**hub.gpu, "uuid": gpu_uuid("spare", 0), "serial": "1"}
        four.report()
        one.profile["gpus"][0] = hub.gpu
        one.profile["life_cycle"] = {"mode": "full", "phase": "draining"}
        one.fail(incident(1, **fault))
        one.report({"step": {"at": NOW, "phase": "draining", "cause": NASTY}})
        two.readings[0] |= {"job": NASTY, "user": "ben", "readings": {"utilization": 0, "power_w": 70}}
        two.fail(incident(1, NASTY, "warning", "watch", summary=f"GPU 0 is slowed {NASTY}", code=NASTY, fix=NASTY), verdict="warn")

        strike = {"at": NOW - 3605, "finding": "gpu-off-bus", "severity": "critical", "blame": "hardware", "summary": "GPU 0 fell off the PCIe bus"}
        for node in nodes:
            node.report(job(node, 77, nodes=4, clock=1100 if node is three else 1980, strikes=[strike] if node is one else []))
        two.report(job(two, 78, NOW - 20000, busy=0.2, user="ben", name=NASTY), job(two, 78, NOW - 10000, busy=0.8, user="ben", name=NASTY, restarts=1))
        yield hub
    finally:
        hub.stop()


def test_a_token_is_shown_once_listed_audited_and_revoked(hub, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "ada")
    assert "would be added" in hub.run("token", "add", "rack", "--role", "join", "--dry-run").stdout
    assert "there is no hub.db" in hub.run("token", "list").stderr and not hub.state.exists()

    added = hub.run("token", "add", "rack", "--role", "join", "--nodes", "gpu*", "--expires", "30d", "--replace")
    assert re.fullmatch(r"gpuward_join_[0-9a-f]{64}\n", added.stdout) and "token_file" in added.stderr
    for again in ([], ["--dry-run"]):
        refused = hub.run("token", "add", "rack", "--role", "viewer", *again)
        assert (refused.returncode, refused.stdout) == (64, "") and "already" in refused.stderr
    hub.token = json.loads(hub.run("token", "add", "ben", "--role", "viewer", "--json").stdout)["secret"]
    tokens = {token["name"]: token for token in json.loads(hub.run("token", "list", "--json").stdout)["tokens"]}
    assert (tokens["rack"]["nodes"], tokens["rack"]["replaces"], tokens["ben"]["expires_at"]) == ("gpu*", True, None)
    assert time.strftime("%F", time.gmtime(NOW + 29 * 86400)) < tokens["rack"]["expires_at"] < time.strftime("%F", time.gmtime(NOW + 32 * 86400))
    assert not [path for path in hub.state.iterdir() if hub.token.encode() in path.read_bytes()]

    hub.add_token("operator", name="keeper")
    hub.start()
    assert not json.loads(hub.run("token", "revoke", "ben", "--dry-run", "--json").stdout)["changed"]
    assert "No node has joined" in ask(hub, "fleet").out
    assert hub.run("token", "revoke", "ben").returncode == 0
    eventually(lambda: "does not take that token" in ask(hub, "fleet").err)
    assert hub.run("token", "revoke", "ben").returncode == 64
    entries = json.loads(hub.run("audit", "--json").stdout)["entries"]
    assert [(each["who"], each["what"], each["subject"]) for each in entries] == [("ada", "token-revoke", "ben"), *(("ada", "token-add", name) for name in ("keeper", "ben", "rack"))]
    assert len(hub.run("audit", "--limit", "1").stdout.splitlines()) == 2


def test_nodes_are_revoked_and_forgotten(hub):
    join = hub.configure('silent_after = "1h"').add_token("join")
    hub.start()
    one, two = PlayedNode(hub, "gpu01", join), PlayedNode(hub, "gpu02", join)
    assert hub.run("node", "revoke", "gpu[01-02]", "--dry-run").stdout == "gpu[01-02]: would be revoked\n"
    one.fail(incident(1))
    two.report()
    done = hub.run("node", "revoke", "gpu01,gpu09", "--json")
    assert (done.returncode, [each["result"] for each in json.loads(done.stdout)["nodes"]]) == (2, ["done", "failed"])
    eventually(lambda: one.send(one.body()).status == 403)
    assert hub.run("node", "revoke", "gpu01").stdout == "gpu01: revoked already\n"
    assert hub.run("node", "forget", "gpu01").returncode == 0
    eventually(lambda: ask(hub, "fleet").returncode == 0)
    assert [each["finding"]["id"] for each in answer(hub, "history", "gpu01")["incidents"]] == ["gpu-off-bus"]
    assert [each["what"] for each in json.loads(hub.run("audit", "--json").stdout)["entries"]][:3] == ["node-forget", "node-revoke", "join"]


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["token", "add", "a b", "--role", "viewer"], "a token's name"),
        (["token", "add", "a"], "--role"),
        (["token", "add", "a", "--role", "viewer", "--nodes", "gpu*"], "for --role join"),
        (["token", "add", "a", "--role", "join", "--nodes", "gpu[1"], "--nodes"),
        (["token", "add", "a", "--role", "join", "--expires", "30"], "--expires"),
        (["node", "forget", "gpu[1"], "gpu[1"),
        (["audit", "--limit", "some"], "--limit"),
        (["--listen", "127.0.0.1:port"], "--listen"),
    ],
)
def test_bad_words_change_nothing(hub, arguments, said):
    done = hub.run(*arguments)
    assert (done.returncode, done.stdout) == (64, "") and said in done.stderr and not hub.state.exists()


def test_the_fleet_and_one_node(site):
    fleet = answer(site, "fleet")
    assert (fleet["schema"], fleet["verdict"], fleet["node_counts"]) == (1, "drain", {"healthy": 2, "warn": 1, "drain": 1, "unknown": 0})
    assert [(each["node"], each["severity"], each["needs_a_person"]) for each in fleet["findings"]] == [("gpu01", "critical", False), ("gpu02", "warning", True)]
    assert [each["node"] for each in fleet["nodes"]] == ["gpu01", "gpu02"]
    done = ask(site, "fleet")
    assert done.returncode == 2 and is_tame(done.out)
    for said in ("Fleet: DRAIN", "4: 2 healthy, 1 warn, 1 drain", "1 of those idle now", "gpu01: GPU 0 fell off the PCIe bus", fleet["findings"][0]["progress"]):
        assert said in done.out

    shown = [ask(site, "fleet", f"gpu0{number}") for number in (1, 2, 3, 9)]
    assert [each.returncode for each in shown] == [2, 1, 0, 3]
    assert is_tame(shown[0].out) and is_tame(shown[1].out) and site.gpu["serial"] in shown[0].out and "no node named 'gpu09'" in shown[3].err
    node = answer(site, "fleet", "gpu01")
    assert (node["verdict"], node["phase"], node["findings"][0]["code"], node["gpus"][1]["utilization_percent"]) == ("drain", "draining", "xid:79", 90)


def test_watch_draws_until_q(site):
    ours, theirs = pty.openpty()
    with subprocess.Popen([GPUWARD, "fleet", "--watch", "--config", os.devnull], stdin=theirs, stdout=theirs, env=os.environ | {"GPUWARD_HUB": site.url, "GPUWARD_HUB_TOKEN": site.token}) as process:
        try:
            seen = b""
            while b"gpu02" not in seen:
                assert select.select([ours], [], [], 30)[0]
                seen += os.read(ours, 65536)
            os.write(ours, b"q")
            assert process.wait(30) == 0
        finally:
            process.kill()


def test_the_first_hub_that_answers_is_used_and_failures_say_why(site, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert ask(site, "fleet", url=f"{dead}, {site.url}/").returncode == 2
        done = ask(site, "fleet", url=dead)
        assert (done.returncode, done.out) == (3, "") and f"no hub answers: {dead}: Connection refused" in done.err

        (tmp_path / "node.toml").write_text(f'[uplink]\nhubs = ["{dead}", "{site.url}"]')
        (tmp_path / "token").write_text(site.token + "\r\n", "utf-16")  # as PowerShell saves it
        assert run("fleet", "--config", tmp_path / "node.toml", "--token-file", tmp_path / "token", env={"GPUWARD_HUB": "", "GPUWARD_HUB_TOKEN": "wrong"}).returncode == 2
    assert "needs a viewer's or an operator's token" in ask(site, "fleet", token="").err
    assert "must hold one token" in ask(site, "fleet", token="two\nlines").err
    assert "needs an https URL" in ask(site, "fleet", url=f"http://0.0.0.0:{site.port}").err
    assert "is it a gpuward hub?" in ask(site, "fleet", url=site.url + "/elsewhere").err


def test_a_certificate_must_be_trusted(hub):
    hub.configure(hub.use_tls()).start()
    assert "--ca-file takes the hub's certificate" in ask(hub, "fleet").err
    assert "holds no PEM certificate" in ask(hub, "fleet", "--ca-file", os.devnull).err
    assert "No node has joined" in ask(hub, "fleet", "--ca-file", hub.certificate).out


def test_jobs_are_listed_with_their_nodes(site):
    jobs = answer(site, "jobs")
    assert [(each["id"], each["node_list"], each["gpus"]) for each in jobs["jobs"]] == [("78", "gpu02", 2), ("77", "gpu[01-04]", 8), ("78", "gpu02", 2)]
    assert jobs["total"]["gpu_hours"] == 12
    assert [each["id"] for each in answer(site, "jobs", "--node", "gpu03")["jobs"]] == ["77"]
    assert [each["id"] for each in answer(site, "jobs", "--user", "ben", "--since", "3h")["jobs"]] == ["78"]
    assert [(row["user"], float(row["gpu_hours"])) for row in csv.DictReader(io.StringIO(ask(site, "jobs", "--by", "user", "--csv").out))] == [("ben", 4), ("ada", 8)]
    text = ask(site, "jobs", "--limit", "2").out
    assert "gpu[01-04]" in text and "The first 2 of 3" in text and is_tame(text)


def test_a_job_is_one_record_and_its_runs_can_be_compared(site):
    whole = answer(site, "jobs", "77")["job"]
    assert (whole["node_count"], len(whole["parts"]), whole["slowest_gpu"]["node"], whole["ended_by"]["node"], whole["has_failed"]) == (4, 4, "gpu03", "gpu01", True)
    text = " ".join(ask(site, "jobs", "77").out.split())
    assert whole["slowest_gpu"]["summary"] in text and "A hardware fault on gpu01 ended it" in text
    places = [(f"gpu0{node}", index) for node in range(1, 5) for index in range(2)]
    assert [(each["node"], each["index"]) for each in whole["devices"]] == places
    assert re.findall(r"(gpu0\d) GPU (\d+) 60 min", text) == [(node, str(index)) for node, index in places]
    assert sorted(row["node"] for row in csv.DictReader(io.StringIO(ask(site, "jobs", "77", "--csv").out))) == ["gpu01", "gpu02", "gpu03", "gpu04"]

    assert [round(answer(site, "jobs", name)["job"]["utilization_percent"]) for name in ("78@1", "78")] == [20, 80]
    assert is_tame(ask(site, "jobs", "78").out)
    assert "From 78@1 to 78@2" in ask(site, "jobs", "78", "--compare", "78").out
    assert "there is no run 78@3" in ask(site, "jobs", "78@3").err and "knows no workload" in ask(site, "jobs", "79").err


def test_long_lists_are_read_page_by_page(hub):
    join = hub.add_token("join")
    node = PlayedNode(hub.start(), "gpu01", join, gpus=1)
    for first in range(0, 2100, 210):
        node.report(*(job(node, number, gpus=1) for number in range(first, first + 210)))
    for first in range(1, 1100, 220):
        node.report(*({"incident": incident(number, opened_at=NOW - 99999 + number) | {"cleared_at": NOW - 90000}} for number in range(first, first + 220)))
    assert sorted(int(each["id"]) for each in answer(hub, "jobs")["jobs"]) == list(range(2100))
    assert len(answer(hub, "jobs", "--limit", "2001")["jobs"]) == 2001
    assert len({each["id"] for each in answer(hub, "history")["incidents"] if not each["found_by_hub"]}) == 1100
    assert "only the latest 1000" in ask(hub, "history").err


def test_a_gpu_is_followed_from_node_to_node(site):
    for name in (site.gpu["uuid"][:12], site.gpu["serial"]):
        past = answer(site, "history", name)
        assert [(each["node"], each["cleared_by"]) for each in past["incidents"]] == [("gpu04", "a reboot"), ("gpu01", None)]
        assert [(each["node"], each["left_at"] is None) for each in past["stays"]] == [("gpu04", False), ("gpu01", True)]
    assert [each["node"] for each in answer(site, "history", "--since", "7d")["incidents"]] == ["gpu01", "gpu02"]
    assert [each["node"] for each in answer(site, "history", "--steps")["steps"]] == ["gpu04", "gpu01"]
    assert [each["node"] for each in answer(site, "history", "gpu04", "--steps")["steps"]] == ["gpu04"]
    assert answer(site, "history", site.gpu["serial"], "--tests")["tests"][0]["results"][0]["result"] == "wrong-data"
    assert re.search(r"gpu04 +2 .*memory on GPU 0", ask(site, "history", "--tests").out)
    assert is_tame(ask(site, "history").out) and is_tame(ask(site, "history", "--steps").out)
    assert "knows no node, GPU or serial number" in ask(site, "history", "gpu09").err


def test_the_ticket_has_what_a_vendor_asks_for(site):
    text = ask(site, "history", site.gpu["serial"], "--ticket").out
    assert text.startswith(f"Subject: NVIDIA H100 80GB HBM3, serial {site.gpu['serial']}: GPU 0 fell off the PCIe bus (Xid 79)\n")
    for said in (site.gpu["uuid"], "VBIOS: 96.00.74.00.01", "Driver: 550.54.15", "gpu04, GPU 0, PCI 0000:18:00.0", "in gpu01: Xid 79", "memory: wrong data; 3 words differ", "nvidia-bug-report"):
        assert said in text
    assert is_tame(text) and "SIMULATED" not in text


def test_peers_names_the_slow_gpu_of_a_job(hub):
    join = hub.configure('analyse_every = "200ms"').add_token("join")
    assert ask(hub.start(), "peers").returncode == 3
    nodes = [PlayedNode(hub, name, join, gpus=4) for name in ("gpu01", "gpu02")]
    for node in nodes:
        node.profile["interval_s"] = 0.2
        for reading in node.readings:
            reading["job"] = NASTY
    nodes[1].readings[3]["readings"]["sm_clock_mhz"] = 1200

    def compared():
        for node in nodes:
            node.report()
        return ask(hub, "peers").returncode == 1

    eventually(compared, seconds=60)
    assert [(each["id"], each["gpu"]) for each in answer(hub, "peers")["findings"]] == [("peer-slow", gpu_uuid("gpu02", 3))]
    text = ask(hub, "peers").out
    assert "2 nodes: WARN (8 of 8 GPUs compared)" in text and is_tame(text)


@pytest.mark.parametrize(
    "arguments, said",
    [
        (["history", "gpu01", "--ticket"], "needs a GPU"),
        (["history", "--tests", "--steps"], "exclude"),
        (["peers", "--for", "2m"], "--hub goes with no"),
        (["fleet", "--watch"], "needs a terminal"),
        (["fleet", "--token-file", "/absent"], "/absent: No such file"),
    ],
)
def test_usage_errors(site, arguments, said):
    done = ask(site, *arguments)
    assert (done.returncode, done.out) == (64, "") and said in done.err


@pytest.mark.parametrize("arguments", [["jobs", "--node", "gpu01"], ["history", "--ticket"], ["peers", "--ca-file", "hub.crt"]])
def test_options_that_need_a_hub_are_not_ignored_without_one(arguments):
    done = run(*arguments)
    assert done.returncode == 64 and "with --hub" in done.err


def test_a_node_that_a_person_or_another_has_drained_is_shown_as_out(hub):
    join, hub.token = hub.add_token("join"), hub.add_token("viewer")
    hub.start()
    nodes = [PlayedNode(hub, f"gpu0{i}", join) for i in range(1, 5)]
    for node in nodes:
        node.profile |= {"allows": ["drain"], "life_cycle": {"mode": "report", "phase": "in-service", "obstacle": "none"}}
    nodes[2].profile["drain"] = {"by": "another", "reason": f"bad fan{NASTY}"}
    for node in nodes:
        node.report()
    nodes[3].profile["life_cycle"]["obstacle"] = "mode"
    nodes[3].fail(incident(1))

    def handling(progress):
        return eventually(lambda: [each for each in hub.get("overview")["attention"] if each["progress"].startswith(progress)])[0]

    assert handling("Not drained")["suggested_order"] == "drain"
    nodes[3].profile["drain"] = {"by": "person", "reason": "new cables"}
    nodes[3].report()
    assert handling("Drained by a person")["suggested_order"] is None

    fleet = answer(hub, "fleet")
    assert [(row["node"], row["drained_by"]) for row in fleet["nodes"]] == [("gpu04", "person"), ("gpu03", "another")]
    assert fleet["nodes_out_of_service"] == 2 and fleet["nodes"][0]["drain_reason"] == "new cables"
    text = ask(hub, "fleet").out
    assert re.search(r"gpu04 +drained +new cables; GPU 0 fell", text) and re.search(r"gpu03 +taken out +bad fan", text) and is_tame(text)
