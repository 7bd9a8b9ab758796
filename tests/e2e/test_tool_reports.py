"""The output of dcgmi and nccl-tests."""

import itertools

import pytest

from support import FIXTURES, check, check_text, dmesg, run, sample, write, xid
from tool_outputs import DCGMI_LAYOUTS, diag_3_table, diag_4_json, diag_table, health_table, nccl, tree_table

NETWORK_ERROR = "gpu01: Test NCCL failure common.cu:1 'remote process exited or there was a network error / '"
PAIR = ("gpu01", "gpu02")


def verdicts(report):
    return {node["node"]: node["verdict"] for node in report["nodes"]}


@pytest.mark.parametrize("layout", DCGMI_LAYOUTS)
@pytest.mark.parametrize(
    "test, message, verdict, finding",
    [
        ("memory", "A memory mismatch was detected on GPU 1", "drain", "dcgm-wrong-result"),
        ("memory", "Detected 2 volatile double-bit ECC error(s) in GPU 1.", "drain", "ecc-uncorrectable"),
        ("software", "GPU 1 had uncorrectable memory errors and row remapping failed.", "drain", "row-remap-failed"),
        ("memtest", "Something new went wrong", "drain", "dcgm-failed"),
        ("pcie", "Something new went wrong", "warn", "dcgm-failed"),
        ("diagnostic", "Detected XID 79 for GPU 1", "drain", "gpu-off-bus"),
        ("diagnostic", "Detected 43 xid_errors for GPU 1", "healthy", "application-fault"),
        ("memory", "Detected 1 volatile double-bit ECC error(s) (triggered by XID 31: MMU)", "healthy", "application-fault"),
        ("diagnostic", "Detected clocks event due to power violation in GPU 1.", "healthy", "dcgm-notice"),
        ("diagnostic", "There were thermal violations totaling 9.0 seconds for GPU 1", "warn", "thermal-slowdown"),
        ("software", "Persistence mode for GPU 1 is disabled.", "healthy", "persistence-off"),
        ("diagnostic", "Cannot open library libcublas.so: 'no such file'", "warn", "dcgm-setup"),
        ("memory_bandwidth", "GPU 1 only achieved a memory bandwidth of 900.00 GB/s", "warn", "dcgm-slow"),
        ("pcie", "GPU 1's NvLink link 3 is currently down", "warn", "nvlink-down"),
    ],
)
def test_dcgm_is_judged_by_its_message_in_every_layout(layout, test, message, verdict, finding):
    report = check_text(layout(test, message))
    assert (report["verdict"], report.only["id"], report.err) == (verdict, finding, "")
    assert report.only["summary"].startswith("GPU 1 ")
    assert [gpu["verdict"] for gpu in report["gpus"] if gpu["index"] == 1] == [verdict]


@pytest.mark.parametrize("cell, gpus", [("Fail - GPUs: 1, 3", [1, 3]), ("Fail - GPU 2", [2]), ("Fail - All", [])])
def test_the_gpus_after_a_result(cell, gpus):
    report = check_text(diag_table(("GPU Memory", cell)))
    assert (report["verdict"], [gpu["index"] for gpu in report["gpus"] if gpu["verdict"] == "drain"]) == ("drain", gpus)


@pytest.mark.parametrize(
    "rows, drained",
    [
        ([("GPU Memory", "Fail - All")], [0, 1, 2]),
        ([("GPU Memory", "Fail - All"), ("Warning", "GPU 1 A memory mismatch was detected")], [0, 1, 2]),
        ([("GPU Memory", "Fail - All"), ("Warning", "GPU 0 Detected XID 31"), ("Warning", "GPU 1 Detected XID 79")], [1, 2]),
        ([("PCIe", "Pass - GPU: 0"), ("", "Skip - GPU: 2"), ("GPU Memory", "Fail - All")], [0, 2]),
        ([("Page Retirement/Row Remap", "Fail"), ("Error", "GPU 1 had uncorrectable memory errors and row remapping failed.")], [1]),
        ([("memory", "Fail"), ("", "GPU1: Fail")], [1]),
    ],
)
def test_a_result_for_all_gpus_covers_those_tested(rows, drained):
    listing = "".join(f"GPU {i}: NVIDIA H100 (UUID: GPU-57a2d100-0000-4000-8000-00000000000{i})\n" for i in range(3))
    report = check_text(listing + diag_table(*rows))
    assert [gpu["index"] for gpu in report["gpus"] if gpu["verdict"] == "drain"] == drained


def test_a_message_may_wrap_anywhere():
    for padding in range(45):
        report = check_text(diag_3_table("PCIe", "." * padding + " Detected XID 119 for GPU 1"))
        assert report.only["code"] == "xid:119", padding


@pytest.mark.parametrize("layout", DCGMI_LAYOUTS)
def test_a_busy_gpu_is_unknown(layout):
    report = check_text(layout("memory", "Error using CUDA API cuMemAlloc 'out of memory'"))
    assert (report["verdict"], report.ids) == ("unknown", [])
    assert "memory could not run" in report["unchecked"][0]["why"]


@pytest.mark.parametrize(
    "text",
    [
        "Error: unable to establish a connection to the specified host: localhost\nError: Unable to connect to host engine.\n",
        "Error: Health watches not enabled. Please enable watches.\n",
        '{"DCGM GPU Diagnostic": {"runtime_error": "Error: no", "version": "3.3.9"}}',
    ],
)
def test_dcgmi_could_not_run(text):
    report = check_text(text)
    assert (report["verdict"], report.ids, report.err) == ("unknown", [], "")
    assert [each["completion"] for each in report["dcgm_reports"]] == ["failed"]


def test_skipped_tests_are_unchecked():
    report = check_text(diag_table(("Inforom", "Pass"), ("Pulse Test", "Skip - All")))
    assert (report["verdict"], report.why_unchecked("dcgmi diag")) == ("healthy", "it skipped Pulse Test")
    assert check_text(diag_table(("PCIe", "Skip - All")))["verdict"] == "unknown"
    assert check_text(diag_table(("Persistence Mode", "Fail"), ("PCIe", "Skip - All")))["verdict"] == "unknown"


@pytest.mark.parametrize("links, verdict", [(0, "healthy"), (12, "drain")])
def test_the_configuration_decides_whether_a_down_link_is_a_fault(tmp_path, links, verdict):
    config = write(tmp_path / "c.toml", f"[[expect]]\nnvlinks_per_gpu = {links}\n")
    assert check_text(diag_3_table("PCIe", "GPU 1's NvLink link 0 is currently down"), "--config", config)["verdict"] == verdict


def test_health_without_incidents_and_link_counters():
    assert check_text(tree_table(["Health Monitor Report"], ("Overall Health", "Healthy")))["verdict"] == "healthy"
    counters = tree_table(["NVLINK Error Counts", "GPU 2"], ("Link 4", ""), ("-> CRC FLIT Error", "5000"), ("-> Replay Error", "0"))
    assert check_text(counters).only["summary"].startswith("GPU 2 has counted errors on NVLink 4")


def test_dcgm_names_a_gpu_that_nvidia_smi_lists():
    listing = "".join(f"GPU {i}: NVIDIA H100 (UUID: GPU-57a2d100-0000-4000-8000-00000000000{i})\n" for i in range(2))
    report = check_text(listing + diag_3_table("GPU Memory", "Found 8 faulty memory elements on GPU 1"))
    assert (len(report["gpus"]), report.only["gpu"]) == (2, report["gpus"][1]["uuid"])


@pytest.mark.parametrize(
    "text, cause",
    [
        (diag_table(("PCIe", "Pass - All"))[:-80], "stdin:6: this dcgmi diag report is cut off"),
        (diag_table(("PCIe", "Pass - All"), ("Memtest", "Fa#l")), "cut off or damaged"),
        (diag_table(*[("PCIe", "Pass - All")] * 5000), "more than 4096 results"),
        (diag_4_json("pcie", "x")[:200], "JSON is cut off"),
        ('{"DCGM Diagnostic": {"a" 1}}', "stdin:1: dcgmi's JSON is damaged"),
        ('{"DCGM Diagnostic": ' + "[" * 9999, "nested more than 32 deep"),
        (nccl().split("# Out")[0], "stdin:12: the nccl-tests run ends before its summary"),
        (nccl().replace("400.00", "400,00"), "stdin:12: the busbw of this nccl-tests row is '400,00'"),
        (nccl().replace("  101.5", ""), "stdin:10: no row of this nccl-tests run fits"),
    ],
    ids=range(9),
)
def test_bad_input_is_unknown_and_says_why(text, cause):
    report = check_text(text)
    assert report["verdict"] == "unknown"
    assert cause in report.err


def test_a_run_is_reported_and_not_judged_without_a_baseline():
    report = check_text(nccl(peak=3))
    (found,) = report["nccl_runs"]
    assert (report["verdict"], report["node"]) == ("healthy", "gpu01")
    assert (found["collective"], found["ranks"], found["peak_busbw"], found["wrong"]) == ("all_reduce", 4, 3, 0)
    assert "--baseline" in report.why_unchecked("nccl-bandwidth")
    assert "peak 3 GB/s, 0 wrong, complete" in run("check", "-", stdin=nccl(peak=3).encode()).out


@pytest.mark.parametrize("tag", ["[1,0]<stdout>:", "[1,0]<stdout>: ", " 0: ", "gpu01: ", "2026-01-05T10:00:00.123Z ", "2026-01-05 10:00:00 "])
def test_launcher_tags(tag):
    tagged = "".join(tag + line for line in nccl(wrong="2").splitlines(True))
    assert check_text(tagged)["nccl_runs"] == check_text(nccl(wrong="2"))["nccl_runs"]


@pytest.mark.parametrize("host", ["gpu01", "3fa9c2"])
def test_rows_that_nccl_interrupts(host):
    torn = nccl().replace("-1  101.5", f"-1{host}:7:7 [0] NCCL INFO a\n{host}:8:8 [1] NCCL INFO b\n  101.5")
    torn = torn.replace("  0  101.5", f"  0{host}:7:7 [0] NCCL INFO c\n  101.5")
    assert check_text(torn)["nccl_runs"] == check_text(nccl())["nccl_runs"]


def test_a_blank_operator():
    text = "".join(f"# Rank {rank} Pid 7 on gpu01 device {rank} [0x07] A100\n" for rank in range(4))
    text += "# size count type redop time algbw busbw error time algbw busbw error\n"
    text += "4096 256 float      9.5 80.00 60.00 N/A 9.5 80.00 60.00 N/A\n# Avg bus bandwidth : 60\n"
    (found,) = check_text(text)["nccl_runs"]
    assert (found["collective"], found["peak_busbw"]) == ("alltoall", 60)


def test_wrong_results():
    report = check_text(nccl(wrong="1e+06"))
    assert (report["verdict"], report.only["id"], report["nccl_runs"][0]["wrong"]) == ("drain", "nccl-wrong-result", 6_000_000)
    assert check_text(nccl(wrong="3").split("# Out")[0])["verdict"] == "drain"
    unchecked = check_text(nccl(wrong="N/A"))
    assert unchecked["nccl_runs"][0]["wrong"] is None and unchecked.why_unchecked("nccl-results")


def test_the_old_error_column_is_no_count():
    old = nccl(wrong="2e+00", name=None).replace("#wrong", "error")
    assert check_text(old)["verdict"] == "drain"
    report = check_text(old.replace("6 FAILED", "0 OK"))
    assert (report["verdict"], report["nccl_runs"][0]["collective"]) == ("healthy", "all_reduce")


@pytest.mark.parametrize(
    "line, verdict",
    [
        (NETWORK_ERROR, "warn"),
        ("gpu01: Test CUDA failure common.cu:1 'out of memory'", "unknown"),
        ("gpu01: Test CUDA failure common.cu:1 'uncorrectable ECC error encountered'", "drain"),
    ],
)
def test_failed_runs(line, verdict):
    report = check_text(nccl(stop=line))
    assert (report["verdict"], report["nccl_runs"][0]["completion"]) == (verdict, "failed")


def test_a_cuda_fault_is_its_own_hosts():
    report = check_text(nccl(PAIR, stop=f"{NETWORK_ERROR}\ngpu02: Test CUDA failure common.cu:1 'uncorrectable ECC error encountered'"))
    assert verdicts(report) == {"gpu01": "unknown", "gpu02": "drain"}


@pytest.mark.parametrize("peak, verdict", [(361, "healthy"), (359, "warn")])
def test_baseline(tmp_path, peak, verdict):
    earlier = write(tmp_path / "good.log", nccl(PAIR, peak=40) + nccl(("gpu09",)))
    assert check_text(nccl(peak=peak), "--baseline", "400")["verdict"] == verdict
    assert check_text(nccl(peak=peak), "--baseline", earlier)["verdict"] == verdict


@pytest.mark.parametrize("other", [dict(name="alltoall"), dict(gpus=2), dict(hosts=PAIR, gpus=2), dict(sizes=(1 << 31,))])
def test_only_like_is_compared_with_like(tmp_path, other):
    report = check_text(nccl(peak=5), "--baseline", write(tmp_path / "good.log", nccl(**other)))
    assert report["verdict"] == "healthy"
    assert "the baseline has no run" in report.why_unchecked("nccl-bandwidth")


def test_small_messages_show_no_peak():
    report = check_text(nccl(sizes=(8, 1024)), "--baseline", "400")
    assert report["verdict"] == "healthy" and "16 MiB" in report.why_unchecked("nccl-bandwidth")


def test_a_bad_baseline_is_a_usage_error(tmp_path):
    for baseline in ("0", "fast", write(tmp_path / "wrong.log", nccl(wrong="1"))):
        done = run("check", "-", "--baseline", baseline, stdin=nccl().encode())
        assert (done.returncode, "--baseline" in done.err) == (64, True)


def test_floors_differ_by_host_and_by_reach(tmp_path):
    config = write(tmp_path / "c.toml", '[[expect]]\nhosts = "gpu01"\nnccl_busbw_in_node = 450\n[[expect]]\nnccl_busbw_between_nodes = 30\n')
    report = check_text(nccl() + nccl(("gpu02",)) + nccl(("gpu03", "gpu04"), peak=40) + nccl(("gpu05", "gpu06"), peak=20), "--config", config)
    assert sorted(host for host, verdict in verdicts(report).items() if verdict == "warn") == ["gpu01", "gpu05", "gpu06"]


@pytest.mark.parametrize("fault, verdict", [(dict(wrong="4"), "drain"), (dict(peak=100), "warn"), (dict(stop=NETWORK_ERROR), "warn")])
def test_pairwise_runs_point_to_the_common_host(tmp_path, fault, verdict):
    hosts = [f"gpu0{i}" for i in range(1, 6)]
    for pair in itertools.combinations(hosts, 2):
        write(tmp_path / f"{'_'.join(pair)}.log", nccl(pair, **(fault if "gpu03" in pair else {})))
    report = check(tmp_path, "--baseline", "400")
    assert verdicts(report) == {host: verdict if host == "gpu03" else "healthy" for host in hosts}
    assert len(report["nccl_runs"]) == 10
    assert check(tmp_path, "--baseline", "400", "--node", "gpu01")["verdict"] == "healthy"


def test_one_bad_pair_clears_neither():
    assert verdicts(check_text(nccl(PAIR, wrong="4") * 2)) == {"gpu01": "drain", "gpu02": "drain"}


def test_a_large_run_names_every_host():
    hosts = [f"n{i}" for i in range(200)]
    report = check_text(nccl(hosts, gpus=1))
    assert (report["nccl_runs"][0]["hosts"], len(report["nodes"])) == (hosts, 200)


@pytest.mark.parametrize("filler", [1, 40_000])
def test_reports_among_kernel_lines(filler):
    log = dmesg(*["usb 1-1: new high-speed USB device"] * filler)
    parts = [nccl(), diag_4_json("pcie", "Detected XID 31"), health_table("Power system", "power violation"), diag_table(("PCIe", "Pass - All"))]
    report = check_text(log + log.join(parts) + dmesg(xid(79)))
    assert (report["verdict"], report.err) == ("drain", "")
    assert [each["completion"] for each in report["nccl_runs"] + report["dcgm_reports"]] == ["complete"] * 4


@pytest.mark.parametrize("path", sorted((FIXTURES / "recorded/h100-580").iterdir()), ids=lambda path: path.name)
def test_reports_straight_after_other_output(path):
    for text in (nccl(("localhost",)), diag_table(("PCIe", "Pass - All")), diag_4_json("pcie", NETWORK_ERROR)):
        report = check_text(path.read_text() + text)
        found = report.get("nccl_runs", []) + report.get("dcgm_reports", [])
        assert ([each["completion"] for each in found], report.err) == (["complete"], "")


def test_a_scrollback_that_ends_with_a_bug_report():
    smi = sample("nvidia-bug-report.log").read_text()
    report = check_text(diag_table(("PCIe", "Pass - All")) + nccl(("localhost",)) + smi)
    assert (len(report["dcgm_reports"]), len(report["nccl_runs"]), report["gpus"] != []) == (1, 1, True)
