"""gpuward replay. The expected hours are worked out from the default assumptions, in minutes."""

import gzip
import json
import random
import tarfile

import pytest

from saved_forms import SAVED_FORMS
from support import PROJECT, SHARED, at_scale, needs_shared, run, write, xid

EXAMPLE = PROJECT / "examples/faults.json"
XID = ("Hardware Failure", "GPU", "GPU xid Error")
LOST = ("Hardware Failure", "GPU", "GPU Lost")
FAN = ("Hardware Failure", "Fan", "Speed Critical")
JOB, RESET, REBOOT, TEST, DEEP_TEST, PERSON = 15, 2, 15, 2, 15, 240


def event(node, day, kind, cause=XID):
    return {"node_id": node, "event_time": day, "event_type": f"fault_{kind}", "fault_type": dict(zip(("Level", "Class", "Desc"), cause))}


def fault(node, start, end, cause=XID):
    return [event(node, start, "start", cause), event(node, end, "end", cause)]


def replay(trace, *options):
    """Of a path, bytes or events, with the policies by name."""
    is_path = not isinstance(trace, (list, bytes))
    stdin = b"" if is_path else trace if isinstance(trace, bytes) else json.dumps(trace).encode()
    done = run("replay", trace if is_path else "-", "--json", *options, stdin=stdin)
    assert done.returncode == 0, done.err
    result = json.loads(done.stdout)
    assert result["schema"] == 1
    return {**result, **{policy["name"]: policy for policy in result["policies"]}}


def minutes(policy, figure="node_hours_lost"):
    return round(policy[figure] * 60)


def history(*incidents):
    """Each is the hours of one day at which it opened and cleared, and then changes to its finding."""
    finding = {"id": "gpu-off-bus", "severity": "critical", "code": "xid:79", "action": "reboot"}
    date = lambda hour: None if hour is None else f"2026-01-05T{hour:02}:00:00Z"
    listed = [{"opened_at": date(opened), "cleared_at": date(cleared), "finding": finding | more} for opened, cleared, more in incidents]
    return json.dumps({"schema": 1, "incidents": listed, "gpus": [{"first_seen": date(0), "last_seen": date(23)}]}, indent=2)


@pytest.mark.parametrize(
    "cause, days, lost, resets, reboots, people",
    [
        (XID, 0.5, JOB + RESET + TEST, 1, 0, 0),
        (LOST, 0.5, JOB + REBOOT + TEST, 0, 1, 0),
        (XID, 0, JOB + TEST, 0, 0, 0),
        (XID, 2, 2 * 1440, 2, 1, 1),
        (FAN, 0.5, 720, 0, 0, 1),
        (FAN, 0.125, JOB + PERSON, 0, 0, 1),
    ],
)
def test_what_one_fault_costs(cause, days, lost, resets, reboots, people):
    result = replay(fault("a", 1, 1 + days, cause))
    full = result["full"]
    assert (minutes(full), full["resets"], full["reboots"], full["people_needed"]) == (lost, resets, reboots, people)
    assert minutes(result["report"]) == minutes(result["trace"]) == days * 1440
    assert minutes(result["report"], "node_hours_faulty") == min(PERSON, days * 1440)
    assert minutes(result["drain"]) == max(JOB + PERSON, days * 1440)


def test_the_assumptions_are_stated_and_can_be_changed():
    trace = fault("a", 1, 3)
    result = replay(trace, "--curable-within", "2d", "--job-time", "1h", "--reset-time", "5m", "--test-time", "0")
    assert (minutes(result["full"]), result["assumptions"]["job_time_seconds"]) == (65, 3600)
    for subject in ("XID error", "other GPU"):
        result = replay(trace, "--curable-within", "2d", "--actions", f"{subject}=reboot")
        assert (minutes(result["full"]), result["assumptions"]["classes"][0]["action"]) == (JOB + REBOOT + TEST, "reboot")
    text, manual = run("replay", EXAMPLE).out, (PROJECT / "docs/replay.md").read_text()
    options = [word for word in run("replay", "--help").out.split() if word.endswith(("-time", "-within", "-finds"))]
    assert len(options) == 10 and all(option in text and option in manual for option in options)
    assert "give the real size" in text and "give the real size" not in run("replay", EXAMPLE, "--nodes", 64).out


def test_a_deeper_test_or_a_hold_prevents_only_what_it_is_assumed_to_find():
    trace = fault("a", 1, 1.25) + fault("a", 2, 2.25) + fault("a", 3, 3.25)
    blind = replay(trace, "--deep-test-finds", 0, "--person-finds", 0)
    assert {policy["repeats_in_service"] for policy in blind["policies"]} == {2}
    assert minutes(blind["forgiving"]) == 3 * (JOB + RESET + TEST)
    assert blind["trace"]["streaks"][:3] == [{"outages": 1, "followed_by_repeat": count} for count in (1, 1, 0)]

    sharp = replay(trace, "--deep-test-finds", 1, "--person-finds", 1)
    assert [sharp[name]["repeats_found"] for name in ("report", "forgiving", "full", "strict")] == [0, 0, 1, 1]
    assert minutes(sharp["full"]) == (JOB + RESET + TEST) + (JOB + RESET + DEEP_TEST) + 360


def test_the_cap_keeps_faulty_nodes_in_service_until_there_is_room():
    trace = [each for node in "abc" for each in fault(node, 1, 1.5)]
    small, large = replay(trace, "--nodes", 5)["full"], replay(trace, "--nodes", 1000)["full"]
    assert (small["cap"], small["cap_hits"], small["drains"], small["most_drained_at_once"]) == (1, 2, 3, 1)
    assert minutes(small, "node_hours_faulty") == (1 + 2) * (JOB + RESET + TEST)
    assert (large["cap_hits"], large["node_hours_faulty"], large["most_drained_at_once"]) == (0, 0, 3)


def test_the_sites_own_policy_joins_the_comparison(tmp_path):
    config = write(tmp_path / "site.toml", '[remedy]\nmode = "drain"\nallow = ["reboot"]\n')
    result = replay(fault("a", 1, 1.5), "--config", config)
    assert (minutes(result["site"]), minutes(result["site-full"])) == (720, JOB + REBOOT + TEST)
    assert "site" not in replay(EXAMPLE, "--root", tmp_path)


def test_untidy_events():
    overlapping = fault("a", 1, 3) + fault("a", 2, 4, FAN) + fault("b", 1, 3) + fault("b", 2, 4)
    trace = overlapping + overlapping[:2] + [event("c", 8, "start"), event("d", 10, "end")]
    result = replay(trace)
    assert replay(trace[::-1]) == result
    found = result["trace"]
    assert (found["faults"], found["unended_faults"], found["repeats"], found["node_hours_lost"]) == (5, 1, 0, 8 * 24)
    assert (found["left_out"]["duplicates"], found["left_out"]["ends_without_start"]) == (2, 1)
    assert "left out 1 fault_end with no start" in run("replay", "-", stdin=json.dumps(trace).encode()).err


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_like_clean_ones(form):
    for text in (EXAMPLE.read_text(), history((1, 2, {}))):
        assert replay(SAVED_FORMS[form](text)) == replay(text.encode())


def test_histories_in_files_a_folder_an_archive_or_one_stream(tmp_path):
    texts = [history((1, 3, {}), (5, 6, {})), history((2, 9, {"severity": "warning"})), history((20, None, {"action": "service-hardware"}))]
    files = [write(tmp_path / f"fleet/gpu{i}/history.json", text) for i, text in enumerate(texts)]
    result = replay(tmp_path / "fleet")
    found = result["trace"]
    assert (found["format"], found["nodes"], found["faults"], found["repeats"]) == ("gpuward-history", 3, 3, 1)
    assert (found["node_hours_lost"], found["left_out"]["below_critical"], result["forgiving"]["reboots"]) == (6, 1, 2)
    with tarfile.open(tmp_path / "fleet.tgz", "w:gz") as archive:
        archive.add(tmp_path / "fleet", "fleet")
    assert result == replay(*files) == replay(tmp_path / "fleet.tgz") == replay("\n".join(texts).encode())

    write(tmp_path / "fleet/README", "Collected on Monday\n")
    assert "README is left out" in run("replay", tmp_path / "fleet").err
    write(tmp_path / "fleet/cut.json", texts[0][:-9])
    done = run("replay", tmp_path / "fleet")
    assert (done.returncode, done.out) == (3, "") and "cut.json: line" in done.err


def test_the_history_of_a_real_agent(agent, node):
    agent.start().wait_for("healthy")
    assert replay(agent.run("history", "--json").stdout)["full"]["drains"] == 0
    node.log(xid(79, gpu=2))
    agent.wait_for("drain", "gpu-off-bus")
    result = replay(agent.run("history", "--json").stdout)
    assert [(each["name"], each["action"]) for each in result["assumptions"]["classes"]] == [("gpu-off-bus", "reboot")]
    assert result["full"]["drains"] == 1


def listing(*events):
    return "[\n" + ",\n".join(json.dumps(each) for each in events) + "\n]"


GOOD = event("a", 1, "start")
BAD_INPUT = {
    "the file is empty": "",
    "it holds neither fault events": '{"schema": 1, "verdict": "healthy"}',
    "it is a binary file": "\x01\x02\x03" * 99,
    "line 3: the JSON is cut off": listing(GOOD, GOOD)[:-9],
    "line 1: the JSON is damaged": listing(GOOD, GOOD)[9:],
    "line 1: it is nested more than 32 deep": "[" * 1_000_000,
    "line 3: expected an object": listing(GOOD, 7),
    "line 2: cannot use this record: it has neither": listing({"host": "a"}, GOOD),
    "line 3: cannot use this record: it has no node_id": listing(GOOD, GOOD | {"node_id": None}),
    "line 2: node_id is longer than 1024 bytes": listing(GOOD | {"node_id": "a" * 2000}),
    "event_time is '1711756800', and must be a number of days": listing(GOOD | {"event_time": 1711756800}),
    "event_time is 'nan'": listing(GOOD | {"event_time": "nan"}),
    r"event_type is '\x1b[2J'": listing(GOOD | {"event_type": "\x1b[2J"}),
    "line 4: cannot use this incident: its finding.action is 'pray'": history((1, 2, {"action": "pray"})),
    "its schema is '2'": history().replace('"schema": 1', '"schema": 2'),
    "cannot be replayed together": listing(GOOD) + history(),
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_names_file_place_and_cause(tmp_path, message):
    path = write(tmp_path / "trace.json", BAD_INPUT[message])
    done = run("replay", path)
    assert (done.returncode, done.out) == (3, "")
    assert done.err.startswith(f"gpuward: {path}: ") and message in done.err


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    assert "No such file" in run("replay", tmp_path / "absent").err
    done = run("replay", "-", stdin=gzip.compress((b" " * 1023 + b"\n") * 1024) * 300)
    assert done.returncode == 3 and "larger than 256 MiB" in done.err


@pytest.mark.parametrize(
    "option", ["--nodes=3", "--nodes=many", "--job-time=soon", "--person-finds=2", "--actions=GPU", "--actions=Toaster=reboot"]
)
def test_bad_options(option):
    done = run("replay", EXAMPLE, option)
    assert done.returncode == 64 and option.split("=")[0] in done.err


@at_scale
def test_ten_thousand_nodes_that_all_fail_at_once_on_one_long_line():
    dice = random.Random(1)
    trace = [each for node in range(10_000) for start in (1, 2 + dice.random() * 99) for each in fault(f"n{node}", start, start + 0.5)]
    result = replay(trace)
    assert (result["trace"]["faults"], result["no-cap"]["most_drained_at_once"]) == (20_000, 10_000)
    assert result["full"]["most_drained_at_once"] == result["full"]["cap"]


@needs_shared
def test_the_public_trace_gives_its_known_figures_and_those_in_the_manual():
    trace = SHARED / "corpus/fault-trace/fault_trace.json"
    result = replay(trace, "--nodes", 400)
    assert [result["trace"][name] for name in ("nodes", "faults", "unended_faults", "repeats")] == [231, 584, 0, 130]
    assert result["report"]["node_hours_lost"] == pytest.approx(result["trace"]["node_hours_lost"])
    table = run("replay", trace, "--nodes", 400).out.split("\n\n")[1].split("\n", 1)[1]
    assert table in (PROJECT / "docs/replay.md").read_text()
