"""The output of dcgmi and nccl-tests, behind the prefixes of loggers and launchers."""

import json

import pytest

from line_prefixes import HOST_PREFIXES, TASK_PREFIXES, TIME_PREFIXES, interleaved, prefixed, under_heading
from support import check_text, dmesg, xid
from tool_outputs import DCGMI_LAYOUTS, diag_4_json, diag_table, nccl

MISMATCH = "A memory mismatch was detected on GPU 1"
GOOD = diag_table(("GPU Memory", "Pass - All"))
BAD = diag_table(("GPU Memory", "Fail - All"))
NO_ENGINE = "Error: Unable to connect to host engine.\n"
ECC = "gpu02: Test CUDA failure common.cu:1 'uncorrectable ECC error encountered'"
PDSH = HOST_PREFIXES["pdsh"]
JOURNAL = HOST_PREFIXES["journal"]
NOISE = "Jan  5 10:00:00 gpu01 kernel: usb 1-1: new high-speed USB device\n"


def verdicts(report):
    return {node["node"]: node["verdict"] for node in report.get("nodes", [report])}


def results(report):
    return [(each["completion"], each["results"]) for each in report["dcgm_reports"]]


@pytest.mark.parametrize("layout", DCGMI_LAYOUTS)
@pytest.mark.parametrize("form", HOST_PREFIXES)
def test_each_host_gets_its_own_dcgmi_verdict(form, layout):
    bad = layout("memory", MISMATCH)
    report = check_text(interleaved(HOST_PREFIXES[form], {"gpu01": GOOD, "gpu02": bad, "gpu03": NO_ENGINE}))
    assert (verdicts(report), report.err) == ({"gpu01": "healthy", "gpu02": "drain", "gpu03": "unknown"}, "")
    assert results(check_text(bad))[0] in results(report)


@pytest.mark.parametrize("layout", DCGMI_LAYOUTS)
@pytest.mark.parametrize("form", TASK_PREFIXES)
def test_each_task_gets_its_own_dcgmi_verdict(form, layout):
    report = check_text(interleaved(TASK_PREFIXES[form], {0: GOOD, 11: layout("memory", MISMATCH)}))
    assert (verdicts(report), report.err) == ({"task 0": "healthy", "task 11": "drain"}, "")


@pytest.mark.parametrize("layout", DCGMI_LAYOUTS)
@pytest.mark.parametrize("prefix", [*TIME_PREFIXES, " 0: "])
def test_a_time_or_a_lone_task_names_no_node(prefix, layout):
    bad = layout("memory", MISMATCH)
    report = check_text(prefixed(prefix, bad))
    assert (verdicts(report), results(report), report.err) == ({None: "drain"}, results(check_text(bad)), "")


def test_pods_are_told_apart():
    text = interleaved("[pod/{}/dcgm] 2026-01-05T10:00:00.1Z {}".format, {"a": GOOD, "b": BAD})
    assert verdicts(check_text(text)) == {"pod/a": "healthy", "pod/b": "drain"}


def test_node_picks_a_host_and_keeps_every_task():
    assert check_text(interleaved(PDSH, {"gpu01": GOOD, "gpu02": BAD}), "--node", "gpu01")["verdict"] == "healthy"
    assert check_text(NOISE + interleaved(PDSH, {0: GOOD, 1: BAD}), "--node", "gpu01")["verdict"] == "drain"


@pytest.mark.parametrize("form", [*HOST_PREFIXES, *TASK_PREFIXES])
def test_interleaved_runs_stay_apart(form):
    senders = ("gpu01", "gpu02") if form in HOST_PREFIXES else (0, 1)
    runs = dict(zip(senders, (nccl(("gpu01",), peak=300), nccl(("gpu02",), wrong="2"))))
    report = check_text(interleaved({**HOST_PREFIXES, **TASK_PREFIXES}[form], runs))
    assert (verdicts(report), report.err) == ({"gpu01": "healthy", "gpu02": "drain"}, "")
    assert sorted((run["hosts"], run["ranks"], run["peak_busbw"]) for run in report["nccl_runs"]) == [(["gpu01"], 4, 300), (["gpu02"], 4, 400)]


@pytest.mark.parametrize("form", TASK_PREFIXES)
def test_any_task_may_report_the_failure_of_a_run(form):
    tag = TASK_PREFIXES[form]
    report = check_text(interleaved(tag, {0: nccl(("gpu01", "gpu02"), stop="#")}) + tag(5, ECC))
    assert (verdicts(report), len(report["nccl_runs"])) == ({"gpu01": "unknown", "gpu02": "drain"}, 1)


def test_a_run_in_a_container_takes_the_name_from_pdsh():
    text = interleaved(PDSH, {"gpu01": nccl(("3fa9c2",)), "gpu02": nccl(("3fa9c2",), wrong="2")})
    assert verdicts(check_text(text)) == {"gpu01": "healthy", "gpu02": "drain"}


@pytest.mark.parametrize("bad", [*(layout("memory", MISMATCH) for layout in DCGMI_LAYOUTS), nccl(("localhost",), wrong="2")], ids=range(8))
@pytest.mark.parametrize("folded, rule", [("gpu[08-09],login1", 16), ("gpu[08-09],login1 (3)", 15)])
def test_headings_of_dshbak_and_clush(bad, folded, rule):
    report = check_text(under_heading("gpu10", bad, rule) + under_heading(folded, GOOD, rule))
    assert (verdicts(report), report.err) == ({"gpu08": "healthy", "gpu09": "healthy", "login1": "healthy", "gpu10": "drain"}, "")


def test_a_heading_ends_at_a_prompt():
    text = under_heading("gpu[1-2]", GOOD) + "ops@login1:~$ dcgmi diag -r 2\n" + BAD
    assert verdicts(check_text(text)) == {"gpu1": "healthy", "gpu2": "healthy", "stdin": "drain"}


def test_a_whole_report_in_one_log_entry():
    header = "Jan  5 10:00:00 gpu01 prolog[12]: "
    entry = json.dumps({"_HOSTNAME": "gpu01", "SYSLOG_IDENTIFIER": "prolog", "MESSAGE": BAD})
    for text in (header + BAD.replace("\n", "#012"), header + BAD.replace("\n", "\n" + " " * len(header)), entry):
        report = check_text(text)
        assert (verdicts(report), report.err) == ({"gpu01": "drain"}, "")


@pytest.mark.parametrize("prefix", ["", "gpu01: "])
def test_a_torn_row_is_no_host(prefix):
    torn = diag_table(("PCIe", "Fail - GPU: 1"), ("Warning", "x")).replace("| x ", "| x\nCause: Detected XID 79 ")
    assert check_text(prefixed(prefix, torn)).only["code"] == "xid:79"


@pytest.mark.parametrize("filler", [1, 40_000])
@pytest.mark.parametrize(
    "text, verdict",
    [*((layout("memory", MISMATCH), "drain") for layout in DCGMI_LAYOUTS), (nccl(wrong="2"), "drain"), (NO_ENGINE, "unknown"), (GOOD, "healthy")],
    ids=range(10),
)
def test_a_report_scattered_through_a_journal(filler, text, verdict):
    between = "\n" + NOISE * 3 + "Jan  5 10:00:00 gpu01 prolog[13]: another job\n"
    report = check_text(NOISE * filler + between.join(JOURNAL("gpu01", line) for line in text.splitlines()) + "\n" + NOISE * filler)
    assert (verdicts(report), report.err) == ({"gpu01": verdict}, "")


def test_kernel_faults_are_still_read_beside_a_report():
    report = check_text(prefixed("gpu01: ", GOOD + dmesg(xid(79))) + prefixed("gpu02: ", GOOD))
    assert verdicts(report) == {"gpu01": "drain", "gpu02": "healthy"}


@pytest.mark.parametrize(
    "text, cause",
    [
        (prefixed("gpu02: ", GOOD[:-80]), "cut off"),
        (interleaved(JOURNAL, {"gpu02": diag_4_json("pcie", "x")[:200]}), "JSON is cut off"),
        (prefixed("gpu02: <job 7> ", BAD), "unknown prefix"),
        (interleaved(JOURNAL, {"gpu02": prefixed("job 7 says ", nccl(wrong="2"))}), "unknown prefix"),
        ("pdsh@login1: gpu02: ssh exited with exit code 255\n", "failed on gpu02"),
        ("clush: gpu02: command timeout\n", "failed on gpu02"),
        ("gpu02: bash: line 1: dcgmi: command not found\n", ""),
    ],
    ids=range(7),
)
def test_a_host_that_cannot_be_read_is_unknown(text, cause):
    report = check_text(prefixed("gpu01: ", GOOD) + text)
    assert (report["verdict"], verdicts(report)) == ("unknown", {"gpu01": "healthy", "gpu02": "unknown"})
    assert cause in report.err


def test_a_task_that_gave_no_report_is_unknown():
    report = check_text(prefixed("0: ", BAD) + "srun: error: gpu[01-02]: tasks 0-1: Exited with exit code 226\n")
    assert verdicts(report) == {"task 0": "drain", "task 1": "unknown"}


def test_limits_on_hosts():
    report = check_text(under_heading("gpu[1-99999999]", GOOD))
    assert (report["verdict"], "more than 4096 hosts" in report.err) == ("unknown", True)
    fleet = {f"n{i}": GOOD for i in range(4097)}
    assert check_text("".join(prefixed(f"{host}: ", GOOD) for host in fleet))["verdict"] == "healthy"
    report = check_text(interleaved(PDSH, fleet))
    assert (report["verdict"], "more than 4096 hosts" in report.err) == ("unknown", True)
