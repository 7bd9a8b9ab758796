"""Notifications with a real Alertmanager, and with two hubs on a real PostgreSQL."""

import json
import time

from agents import eventually, free_port
from hub_rig import Hub, PlayedNode, incident
from receiver_rig import receiving
from rigs import get_json, need, running

QUICK = 'notify_after = "0s"\nsilent_after = "1h"\nurl = "https://hub.example"'


def test_alertmanager_fires_regrades_and_resolves(hub, tmp_path):
    need("prometheus-alertmanager")
    address = f"127.0.0.1:{free_port()}"
    with receiving() as receiver:
        route = {"receiver": "rig", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"}
        (tmp_path / "am.yml").write_text(json.dumps({"route": route, "receivers": [{"name": "rig", "webhook_configs": [{"url": f"{receiver.url}/hook"}]}]}))
        command = ["prometheus-alertmanager", "--config.file", tmp_path / "am.yml", "--storage.path", tmp_path / "am", "--web.listen-address", address, "--cluster.listen-address="]

        def active():
            return get_json(f"http://{address}/api/v2/alerts")

        def passed_on():
            return sorted((alert["labels"]["severity"], alert["status"]) for post in receiver.taken["/hook"] for alert in post["alerts"])

        with running(command):
            eventually(lambda: active() == [], seconds=60)
            join = hub.configure(QUICK, f'[[hub.notify]]\nalertmanager = "http://{address}"').add_token("join")
            node = PlayedNode(hub.start(), "gpu01", join)
            # The node's clock is a day ahead.
            fault = incident(1, "gpu-throttled", "warning", opened_at=int(time.time()) + 86400, summary='GPU 0 is "hot" é\x1b')
            node.fail(fault, verdict="warn")
            (alert,) = eventually(active)
            number = hub.get("incidents")["incidents"][0]["id"]
            assert alert["labels"] == {"alertname": "GpuwardIncident", "incident": str(number), "finding": "gpu-throttled", "node": "gpu01", "severity": "warning"}
            assert alert["annotations"]["summary"] == 'gpu01: GPU 0 is "hot" é\\x1b'
            assert alert["generatorURL"] == f"https://hub.example/#/incidents/{number}"
            eventually(passed_on)

            fault["finding"]["severity"] = "critical"
            node.fail(fault)
            eventually(lambda: [each["labels"]["severity"] for each in active()] == ["critical"] and ("critical", "firing") in passed_on())

            # A hub that starts posts what is open again, and Alertmanager takes it for the same alert.
            hub.stop()
            (before,) = active()
            hub.start()
            assert eventually(lambda: [each for each in active() if each["endsAt"].endswith(".000Z") and each["updatedAt"] != before["updatedAt"]])[0]["fingerprint"] == before["fingerprint"]

            node.recover()
            eventually(lambda: active() == [] and len(passed_on()) >= 4)
            assert passed_on() == [("critical", "firing"), ("critical", "resolved"), ("warning", "firing"), ("warning", "resolved")]
            assert "giving up" not in hub.log


def test_two_hubs_tell_once_and_the_survivor_delivers_what_the_leader_left(postgres, tmp_path):
    database = postgres.new_database()
    with receiving() as receiver:
        first, second = (Hub(tmp_path / name, database).configure(QUICK, receiver.target("webhook", "/hook")) for name in ("first", "second"))
        try:
            join = first.add_token("join")
            one = PlayedNode(first.start(), "gpu01", join)
            one.fail(incident(1))
            receiver.wait("/hook", 1)
            two = PlayedNode(second.start(), "gpu02", join)
            two.fail(incident(1, "gpu-missing"))
            assert receiver.story("/hook", 2) == [("opened", "gpu01"), ("opened", "gpu02")]

            receiver.answers["/hook"] = lambda body: (503, {})
            one.recover()
            leader = eventually(lambda: next((each for each in (first, second) if "will keep trying" in each.log), None))
            leader.kill()
            two.hub = second if leader is first else first
            del receiver.answers["/hook"]
            two.recover()
            assert receiver.story("/hook", 4)[2:] == [("cleared", "gpu01"), ("cleared", "gpu02")]
            assert len({body["id"] for body in receiver.taken["/hook"]}) == 4
        finally:
            first.stop()
            second.stop()
