"""Who may look, act and report."""

import signal
import socket
import ssl

import pytest

from agents import eventually
from hub_rig import Hub, PlayedNode, incident

SILENCE = {"node": "gpu01", "seconds": 60, "reason": "repair booked"}


@pytest.fixture
def site(hub):
    """A hub with an operator, and one node that takes every order."""
    hub.token = hub.add_token("operator", name="ada")
    hub.join = hub.add_token("join")
    hub.node = PlayedNode(hub.start(), "gpu01", hub.join)
    hub.node.profile["allows"] = ["drain", "test", "resume"]
    hub.node.report()
    return hub


def audit(hub):
    return [(entry["who"], entry["what"], entry["subject"]) for entry in hub.get("audit")["entries"]]


def test_with_no_credentials_it_listens_on_loopback_only(hub):
    hub.add_token("join")
    done = hub.run("--listen", "0.0.0.0:0")
    assert done.returncode == 3 and "no credentials" in done.stderr and "token add" in done.stderr


def test_an_open_hub_shows_itself_to_this_machine_and_lets_nobody_act(hub):
    PlayedNode(hub.start(), "gpu01", hub.add_token("join")).report()
    assert hub.get("session") | {"version": ""} == {"name": "local", "role": "viewer", "needs_token": False, "is_simulated": False, "version": ""}
    assert hub.request("silences", SILENCE).status == 403
    for headers in ({"Host": "rebound.example:9410"}, {"X-Forwarded-For": "192.0.2.7"}):
        assert hub.request("overview", headers=headers).status == 401


def test_the_first_token_closes_it_and_works_at_once(hub):
    hub.start()
    token = hub.add_token("viewer")
    assert hub.request("session", token=token).json["role"] == "viewer"
    assert hub.request("overview").status == 401
    assert hub.request("/").status == hub.request("/healthz").status == 200


def test_on_the_network_it_makes_a_certificate_and_never_opens_itself(hub):
    hub.token = hub.add_token("viewer", name="ben")
    hub.certificate = hub.state / "hub.crt"
    hub.start("0.0.0.0")
    assert hub.url.startswith("https:") and hub.get("session")["name"] == "ben"
    assert (hub.state / "hub.key").stat().st_mode & 0o077 == 0
    first = hub.certificate.read_text()
    hub.stop()
    assert hub.start("0.0.0.0").certificate.read_text() == first

    with socket.create_connection(("127.0.0.1", hub.port)) as plain, pytest.raises(ssl.SSLCertVerificationError):
        ssl.create_default_context().wrap_socket(plain, server_hostname="localhost")
    assert hub.run("token", "revoke", "ben").returncode == 0
    eventually(lambda: hub.request("overview").status == 401)
    assert hub.request("overview", token="").status == 401


def test_sighup_takes_a_renewed_certificate(hub):
    hub.configure(hub.use_tls()).start()
    hub.use_tls()
    hub.process.send_signal(signal.SIGHUP)
    eventually(lambda: "read the certificate again" in hub.log)
    assert hub.get("session")["role"] == "viewer"


def test_each_kind_of_secret_has_its_own_rights(site):
    viewer = site.add_token("viewer")
    order = {"kind": "drain", "reason": "cables"}
    for token, look, act in [(viewer, 200, 403), (site.join, 401, 401), (site.node.credential, 401, 401), ("wrong", 401, 401)]:
        assert site.request("nodes/gpu01", token=token).status == look
        assert {site.request(path, body, token).status for path, body in [("nodes/gpu01/orders", order), ("silences", SILENCE), ("audit", None)]} == {act}
    assert PlayedNode(site, "gpu02").join(site.token).status == 403
    assert site.request("agent/report", site.node.body(), site.token).status == 401
    assert site.node.report()["orders"] == [] and site.get("silences")["silences"] == []


def test_an_expired_token_is_refused_and_does_not_open_the_hub(hub):
    token = hub.add_token("viewer", "--expires", "1s")
    hub.start()
    eventually(lambda: hub.request("overview", token=token).status == 401)
    assert hub.request("overview").status == 401


def test_no_secret_is_stored_or_logged(site):
    site.stop()
    kept = b"".join(path.read_bytes() for path in site.state.iterdir()) + site.log.encode()
    assert b"gpu01" in kept and [secret for secret in (site.token, site.join, site.node.credential) if secret[-40:].encode() in kept] == []


def test_a_node_cannot_speak_for_another(site):
    other = PlayedNode(site, "gpu02", site.join)
    other.profile |= {"verdict": "drain", "incidents": [incident(1)]}
    assert other.send(other.body() | {"node": "gpu01"}).status == 403
    assert PlayedNode(site, "gpu01").join(site.join).status == 409

    given = site.request("nodes/gpu01/orders", {"kind": "resume"}).json
    assert other.report({"order": {"id": given["id"], "end": "done", "detail": "forged"}})["orders"] == []
    assert [order["id"] for order in site.node.report()["orders"]] == [given["id"]]
    assert site.get("nodes/gpu01")["row"]["verdict"] == "healthy"


def test_a_revoked_node_stays_out_until_it_is_forgotten(site):
    assert site.run("node", "revoke", "gpu01").returncode == 0
    eventually(lambda: site.get("nodes/gpu01")["row"]["standing"] == "revoked")
    assert site.get("nodes/gpu01")["row"]["verdict"] == "unknown"
    assert site.node.send(site.node.body()).status == site.node.join(site.join).status == 403
    assert PlayedNode(site, "gpu01").join(site.join).status == 403

    assert site.run("node", "forget", "gpu01").returncode == 0
    eventually(lambda: site.request("nodes/gpu01").status == 404)
    assert site.node.send(site.node.body()).status == 401
    PlayedNode(site, "gpu01", site.join).report()


def test_a_join_token_keeps_to_its_names_and_replaces_only_a_silent_node(hub):
    hub.configure('silent_after = "2s"\nmax_nodes = 2').start()
    token = hub.add_token("join", "--nodes", "gpu[01-04]", "--replace")
    assert PlayedNode(hub, "login1").join(token).status == 403
    assert PlayedNode(hub, "gpu01/../x").join(token).status == 400
    first = PlayedNode(hub, "gpu01", token)
    first.profile["interval_s"] = 0.2
    first.report()
    reimaged = PlayedNode(hub, "gpu01")
    assert reimaged.join(token).status == 409
    eventually(lambda: reimaged.join(token).status == 200)
    reimaged.report()
    assert first.send(first.body()).status == 401
    PlayedNode(hub, "gpu02", token)
    assert "max_nodes" in PlayedNode(hub, "gpu03").join(token).json["error"]


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_another_site_cannot_act(site, headers, status):
    answer = site.request("silences", SILENCE, headers=headers)
    assert answer.status == status and not any(name.lower().startswith("access-control") for name in answer.headers)
    assert site.get("silences")["silences"] == []
    assert site.request("silences", SILENCE, headers={"Origin": site.url}).status == 200


def test_an_order_reaches_its_node_until_it_answers_and_is_audited(site):
    given = site.request("nodes/gpu01/orders", {"kind": "drain", "reason": "new cables"}).json
    assert site.request("nodes/gpu01/orders", {"kind": "drain", "reason": "again"}).status == 409
    for _ in range(2):
        assert [(order["kind"], order["reason"], order["by"]) for order in site.node.report()["orders"]] == [("drain", "new cables", "ada")]
    assert site.node.report({"order": {"id": given["id"], "end": "done", "detail": "drained"}})["orders"] == []
    assert [(order["end"], order["detail"]) for order in site.get("nodes/gpu01")["orders"]] == [("done", "drained")]
    assert ("ada", "drain", "gpu01") in audit(site)


@pytest.mark.parametrize(
    "order",
    [{}, {"kind": "reboot"}, {"kind": "drain"}, {"kind": "drain", "reason": "two\nlines"}, {"kind": "drain", "reason": "x" * 201}, {"kind": "test", "level": 4}, {"kind": "resume", "level": 1}, "["],
)
def test_a_bad_order_is_refused(site, order):
    assert site.request("nodes/gpu01/orders", order).status == 400
    assert site.node.report()["orders"] == []


def test_an_order_that_the_node_does_not_allow_is_refused(site):
    site.node.profile["allows"] = ["test"]
    site.node.report()
    answer = site.request("nodes/gpu01/orders", {"kind": "resume"})
    assert answer.status == 409 and "[uplink]" in answer.json["error"]


def test_a_silence_hides_an_incident_and_leaves_the_verdict(site):
    site.node.fail(incident(1))
    silence = site.request("silences", SILENCE).json
    overview = site.get("overview")
    assert (overview["attention"], overview["silenced_count"], overview["nodes"]["drain"]) == ([], 1, 1)
    assert site.get("incidents")["incidents"][0]["silenced_until"] == silence["until"]
    assert site.request(f"silences/{silence['id']}", method="DELETE").status == 200
    assert site.get("overview")["attention_count"] == 1
    assert audit(site)[:2] == [("ada", "silence-end", "gpu01"), ("ada", "silence", "gpu01")]


def test_two_hubs_do_not_share_sqlite(hub):
    hub.start()
    done = Hub(hub.folder).run("--listen", "127.0.0.1:0")
    assert done.returncode == 3 and "another hub" in done.stderr
