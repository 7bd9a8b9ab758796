"""What a hub tells, and to whom. Each target is told in order, so a later notice proves that none came before it."""

import threading
import time

import pytest

from agents import eventually
from hub_rig import PlayedNode, incident
from receiver_rig import receiving

ALERTS = "/am/api/v2/alerts"


@pytest.fixture
def receiver():
    with receiving() as server:
        yield server


def start(hub, targets, nodes=2, wait="0s"):
    hub.configure(f'notify_after = "{wait}"\nsilent_after = "1h"\nurl = "https://hub.example/"', targets)
    join, hub.token = hub.add_token("join"), hub.add_token("operator")
    hub.start()
    played = [PlayedNode(hub, f"gpu{number:02}", join, gpus=1) for number in range(1, nodes + 1)]
    for node in played:
        node.report()
    return played


def test_each_target_hears_of_an_incident_by_its_severity_and_of_its_clearing(hub, receiver):
    node, _ = start(hub, receiver.target("webhook", "/all") + receiver.target("webhook", "/pager", 'min_severity = "critical"'))
    fault = incident(1, "gpu-throttled", "warning", "watch", summary="GPU 0 is slowed by heat")
    node.fail(fault, verdict="warn")
    (first,) = receiver.wait("/all", 1)
    number = hub.get("incidents")["incidents"][0]["id"]
    assert (first["schema"], first["verdict"], first["text"]) == (1, "warn", "gpu01: warning: GPU 0 is slowed by heat (watch)")
    assert first["link"] == f"https://hub.example/#/incidents/{number}"
    assert (first["incident"]["id"], first["incident"]["finding"]["id"]) == (number, "gpu-throttled")

    fault["finding"]["severity"] = "critical"
    node.fail(fault)
    receiver.wait("/pager", 1)
    hub.stop()
    hub.start()
    node.recover()
    eventually(lambda: all(receiver.taken[path][-1]["event"] == "cleared" for path in ("/all", "/pager")))
    # The stop may have come between a delivery and its record.
    events = {path: list({body["id"]: body["event"] for body in bodies}.values()) for path, bodies in receiver.taken.items()}
    assert events == {"/all": ["opened", "changed", "cleared"], "/pager": ["opened", "cleared"]}
    assert receiver.taken["/all"][-1]["incident"]["cleared_by"] == "a reboot"


def test_a_brief_incident_is_told_both_ways_after_the_wait_and_a_backlog_is_not(hub, receiver):
    old, brief = start(hub, receiver.target("webhook", "/hook"), wait="1s")
    yesterday = int(time.time()) - 86400
    old.report({"incident": incident(1, opened_at=yesterday) | {"cleared_at": yesterday + 60}})
    sent_at = time.monotonic()
    brief.report({"incident": incident(1) | {"cleared_at": int(time.time())}})
    assert receiver.story("/hook", 2) == [("opened", "gpu02"), ("cleared", "gpu02")]
    assert receiver.tried["/hook"][0][0] - sent_at > 0.9


def test_a_silenced_incident_is_told_when_the_silence_ends(hub, receiver):
    quiet, loud = start(hub, receiver.target("webhook", "/hook"))
    silence = hub.request("silences", {"node": "gpu01", "seconds": 3600, "reason": "new cables"}).json
    quiet.fail(incident(1))
    quiet.recover()
    quiet.fail(incident(2, "gpu-missing"))
    loud.fail(incident(1))
    assert receiver.story("/hook", 1) == [("opened", "gpu02")]
    assert hub.request(f"silences/{silence['id']}", method="DELETE").status == 200
    assert receiver.story("/hook", 2) == [("opened", "gpu02"), ("opened", "gpu01")]
    assert receiver.taken["/hook"][1]["incident"]["finding"]["id"] == "gpu-missing"


def test_many_nodes_that_fail_and_recover_together_give_one_notice_each_way(hub, receiver):
    *rack, last = start(hub, receiver.target("webhook", "/hook"), nodes=13, wait="4s")
    for node in rack:
        node.fail(incident(1))
    assert receiver.wait("/hook", 1)[0]["incident"]["nodes"] == [node.name for node in rack]
    # The last two outlast the whole.
    for node in rack[:-2]:
        node.recover()
    receiver.wait("/hook", 2)
    for node in rack[-2:]:
        node.recover()
    last.fail(incident(1, "gpu-missing"))
    assert receiver.story("/hook", 3) == [("opened", None), ("cleared", None), ("opened", "gpu13")]


def test_slack_gets_a_users_text_as_plain_text_of_a_length_that_it_takes(hub, receiver):
    node, _ = start(hub, receiver.target("slack", "/slack"))
    node.fail(incident(1, summary="<!channel> <https://evil.example|fix> & \x1b[2J" + "é" * 2000))
    (message,) = receiver.wait("/slack", 1)
    assert "&lt;!channel&gt; &lt;https://evil.example|fix&gt; &amp; \\x1b" in message["text"] and message["mrkdwn"] is False
    *sections, footer = message["blocks"]
    assert [block["text"]["type"] for block in sections] == ["plain_text"] * 2
    assert len(sections[0]["text"]["text"]) <= 3000 and "\ufffd" not in sections[0]["text"]["text"]
    number = hub.get("incidents")["incidents"][0]["id"]
    assert footer["elements"] == [{"type": "mrkdwn", "text": f"<https://hub.example/#/incidents/{number}|gpuward incident {number}>", "verbatim": True}]


def test_open_alerts_are_posted_again_with_the_same_labels(hub, receiver):
    staying, going = start(hub, receiver.target("alertmanager", "/am/"))
    staying.fail(incident(1))
    going.fail(incident(1))
    going.recover()
    eventually(lambda: any(alert["labels"]["node"] == "gpu02" and "endsAt" in alert for post in receiver.taken[ALERTS] for alert in post))
    opened = receiver.taken[ALERTS][0][0]
    hub.stop()
    receiver.taken.clear()
    hub.start()
    (again,) = eventually(lambda: next((post for post in receiver.taken[ALERTS] if post[0]["labels"]["node"] == "gpu01"), None))
    assert (again["labels"], again["startsAt"]) == (opened["labels"], opened["startsAt"])
    assert again["endsAt"] > time.strftime("%FT%TZ", time.gmtime(time.time() + 120))


def test_targets_that_fail_hold_up_no_other_and_their_urls_stay_secret(hub, receiver):
    paths = ["/stuck-s3cret", "/busy-s3cret", "/refusing-s3cret", "/sound-s3cret"]
    stuck, busy, refusing, sound = paths
    released = threading.Event()
    answers = iter([(429, {"Retry-After": "2"}), (503, {})])
    receiver.answers[stuck] = lambda body: (200 if released.wait(60) else 500, {})
    receiver.answers[busy] = lambda body: next(answers, (200, {}))
    receiver.answers[refusing] = lambda body: (400 if body["event"] == "opened" else 200, {})
    node, _ = start(hub, "".join(receiver.target("webhook", path) for path in paths))
    node.fail(incident(1))
    node.recover()
    both = [("opened", "gpu01"), ("cleared", "gpu01")]
    assert receiver.story(sound, 2) == both
    released.set()
    assert receiver.story(busy, 2) == both
    times, bodies = zip(*receiver.tried[busy])
    assert times[1] - times[0] >= 2 and times[2] - times[1] >= 2 and bodies[0] == bodies[1] == bodies[2]
    assert receiver.story(refusing, 1) == both[1:] and len(receiver.tried[refusing]) == 2
    assert "giving up on one notification to webhook 127.0.0.1" in hub.log and "HTTP status 400" in hub.log
    assert "s3cret" not in hub.log
    assert not [path for path in hub.state.iterdir() if path.is_file() and b"s3cret" in path.read_bytes()]


def test_what_waits_outlives_a_kill(hub, receiver):
    receiver.answers["/hook"] = lambda body: (503, {})
    node, _ = start(hub, receiver.target("webhook", "/hook"))
    node.fail(incident(1))
    eventually(lambda: "will keep trying" in hub.log)
    node.recover()
    hub.kill()
    del receiver.answers["/hook"]
    hub.start()
    assert receiver.story("/hook", 2) == [("opened", "gpu01"), ("cleared", "gpu01")]
    assert receiver.taken["/hook"][0] == receiver.tried["/hook"][0][1]


def test_one_nodes_flood_of_incidents_holds_up_no_other(hub, receiver):
    flooding, other = start(hub, receiver.target("webhook", "/hook"), wait="3s")
    now = int(time.time())
    # More than are kept of one node, so that some are deleted while they wait to be told.
    for first in range(0, 4608, 256):
        flooding.report(*({"incident": incident(number) | {"cleared_at": now}} for number in range(first, first + 256)))
    other.fail(incident(1))
    eventually(lambda: any(body["node"] == "gpu02" for body in receiver.taken["/hook"]))
    assert len(receiver.taken["/hook"]) < 210


def test_an_incident_that_is_back_after_its_clearing_was_told_is_told_again(hub, receiver):
    node, _ = start(hub, receiver.target("webhook", "/hook"))
    fault = incident(1)
    for count, incidents in enumerate(([fault], [], [fault])):
        receiver.wait("/hook", count)
        node.fail(*incidents)
    assert receiver.story("/hook", 3) == [("opened", "gpu01"), ("cleared", "gpu01"), ("opened", "gpu01")]


def test_many_nodes_that_are_all_silenced_are_not_told_of_until_another_joins_them(hub, receiver):
    *rack, other, last = start(hub, receiver.target("webhook", "/hook"), nodes=5)
    for node in rack:
        assert hub.request("silences", {"node": node.name, "seconds": 3600, "reason": "new cables"}).status == 200
        node.fail(incident(1))
    eventually(lambda: any(each["nodes"] for each in hub.get("incidents")["incidents"]))
    other.fail(incident(1, "gpu-missing"))
    assert receiver.story("/hook", 1) == [("opened", "gpu04")] and hub.get("overview")["attention_count"] == 1
    last.fail(incident(1))
    assert receiver.story("/hook", 2)[1] == ("opened", None)


def test_a_hub_does_not_wait_for_a_hanging_target_to_stop(hub, receiver):
    receiver.answers["/hook"] = lambda body: (receiver.closing.wait(60) and 500, {})
    node, _ = start(hub, receiver.target("webhook", "/hook"))
    node.fail(incident(1))
    eventually(lambda: receiver.tried["/hook"])
    hub.process.terminate()
    assert hub.process.wait(8) == 0  # a delivery is given 10 s
    del receiver.answers["/hook"]
    hub.start()
    assert receiver.story("/hook", 1) == [("opened", "gpu01")]
