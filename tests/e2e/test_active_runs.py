"""How `gpuward test` chooses GPUs, watches them, stops, and what it leaves for `check` and the agent."""

import json
import re
import signal
import sqlite3

import pytest

from active import Bench
from agents import eventually
from support import PCI, UUID, check, write, xid
from tool_outputs import diag_3_table, nccl

STUCK = {"stuck": {"offset": 1 << 20, "bit": 3, "value": 1}}


@pytest.fixture
def bench(node):
    return Bench(node, count=4)


def indices(report, result="passed"):
    return sorted(entry["index"] for entry in report.results(result=result))


@pytest.mark.parametrize("gpus, chosen", [("2", [2]), ("0,2-3", [0, 2, 3]), (UUID[1], [1]), (f"{PCI[3]}, 0", [0, 3])])
def test_gpus_are_chosen_by_index_uuid_or_address(bench, gpus, chosen):
    report = bench.test(1, "--gpus", gpus)
    assert (report["verdict"], indices(report)) == ("healthy", chosen)
    assert [gpu["index"] for gpu in report["gpus"] if gpu["verdict"] == "healthy"] == chosen


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--gpus", "9"], "'9' is not the index"),
        (["--gpus", "1,"], "'' is not the index"),
        (["--gpus", "GPU-57"], "several GPUs"),
        (["--only", "memroy"], "the nearest is 'memory'"),
        (["--duration", "soon"], "--duration must be"),
        (["--level", "4"], "--level"),
    ],
)
def test_a_bad_request_tests_nothing(bench, arguments, message):
    done = bench.run("test", *arguments)
    assert (done.returncode, done.out) == (64, "")
    assert message in done.err


def test_a_prolog_tests_only_its_jobs_gpus(bench):
    bench.faults({0: {"minor": 3}, 3: {"minor": 0}, 1: {"remap_pending": 1}})
    bench.node.env.update(SLURM_SCRIPT_CONTEXT="prolog_slurmd")
    done = bench.run("test")
    assert (done.returncode, done.out) == (0, "")
    bench.node.env.update(SLURM_JOB_GPUS="0,2", CUDA_VISIBLE_DEVICES="0,2")
    report = bench.test(1)
    assert (report["verdict"], indices(report)) == ("healthy", [2, 3])


def test_level_1_fails_a_gpu_whose_repair_is_pending(bench):
    bench.faults({1: {"remap_pending": 1}})
    assert bench.test(1).outcome == ("drain", "memory-repair-pending", "reset-gpu")


@pytest.mark.parametrize("use", [{"processes": [{"pid": 77}]}, {"memory_mib": 1024, "memory_used_mib": 900}])
def test_a_gpu_in_use_is_refused_unless_forced(bench, use):
    bench.faults({2: {**use, "speed": 0.3}})
    report = bench.test(3, "--only", "fp32")
    assert (report["verdict"], indices(report), indices(report, "not-run")) == ("unknown", [0, 1, 3], [2])
    assert "not run on GPU 2: it is in use by" in report.why_unchecked("fp32")
    forced = bench.test(3, "--only", "fp32", "--force")
    assert (forced["verdict"], indices(forced)) == ("healthy", [0, 1, 2, 3])  # its speed is not judged


@pytest.mark.parametrize(
    "keys, why",
    [
        ({"errors": {"cuInit": 802}}, "cuInit: error (802)"),
        ({"errors": {"cuInit": 999}}, "cuInit: error (999)"),
        ({"errors": {"cuInit": "hang"}}, "cuInit had not returned"),
        ({"all": {"errors": {"cuDevicePrimaryCtxRetain": 46}}}, "cuDevicePrimaryCtxRetain"),
        ({"all": {"errors": {"cuModuleLoadData": 222}}}, "cuModuleLoadData"),
        ({"all": {"errors": {"cuMemAlloc_v2": 2}}}, "cuMemAlloc_v2"),
        ({"all": {"errors": {"cuLaunchKernel": "crash"}}}, "in cuLaunchKernel"),
        ({"capability": 61}, "need Volta or later"),
    ],
)
def test_a_test_that_could_not_run_has_not_passed(bench, keys, why):
    # A crash under the sanitisers can take longer than this to end.
    if "had not returned" in why:
        bench.configure('hang_after = "2s"')
    bench.faults({}, **keys)
    report = bench.test(1)
    assert (report["verdict"], report["findings"], indices(report)) == ("unknown", [], [])
    assert why in report.why_unchecked("context")


def test_without_the_libraries_nothing_has_passed(bench, tmp_path):
    (tmp_path / "lib").mkdir()
    stand_ins = bench.node.env["LD_LIBRARY_PATH"]
    bench.node.env["LD_LIBRARY_PATH"] = str(tmp_path / "lib")
    (tmp_path / "lib/libcuda.so.1").write_text("broken")
    (tmp_path / "lib/libnvidia-ml.so.1").symlink_to(f"{stand_ins}/libnvidia-ml.so.1")
    assert "cannot load the CUDA driver" in bench.test(1).why_unchecked("context")
    bench.faults({}, errors={"nvmlInit_v2": 4})
    report = bench.test(1)
    assert (report["verdict"], report.results()) == ("unknown", [])


@pytest.mark.parametrize("key", [signal.SIGINT, signal.SIGTSTP])
def test_ctrl_c_frees_everything_and_reports_what_was_left(bench, key):
    bench.start("--level", "2", "--duration", "10m")
    assert re.fullmatch(r"context, (9:\d\d|10:00) left\n", bench.first_progress)
    assert bench.process.stderr.readline().startswith(b"memory, ")
    bench.process.send_signal(key)
    report = bench.finish()
    assert report["verdict"] == "unknown"
    assert {result["test"] for result in report.results(result="passed")} == {"context"}
    assert "interrupted" in report.why_unchecked("peer-copy")
    assert bench.leftover_processes() == []


def test_a_killed_test_leaves_no_process(bench):
    bench.start("--only", "fp32", "--duration", "10m").kill()
    bench.process.communicate()
    eventually(lambda: bench.leftover_processes() == [])


@pytest.mark.parametrize("hot", [{"temperature": 89}, {"memory_temperature": 99}])
def test_a_critical_temperature_stops_all_load(bench, hot):
    bench.start("--only", "fp32,fp64", "--duration", "10m")
    bench.faults({1: hot})
    report = bench.finish()
    assert report.outcome == ("drain", "test-overheated", "service-hardware")
    assert report.only["gpu"] == UUID[1]
    assert "since GPU 1 overheated" in report.why_unchecked("fp64")
    bench.faults({})
    assert bench.check().ids == ["test-overheated"]


def test_the_sites_own_temperature_limit_stops_the_load_and_blames_no_gpu(bench):
    bench.configure("stop_temperature = 75")
    bench.start("--only", "fp32", "--duration", "10m")
    bench.faults({1: {"temperature": 75}})
    report = bench.finish()
    assert (report["verdict"], report["findings"]) == ("unknown", [])
    assert "GPU 1 reached stop_temperature" in report.why_unchecked("fp32")


def test_a_gpu_with_no_thermometer_is_tested_and_that_is_said(bench):
    bench.faults({1: {"temperature": "unsupported"}})
    report = json.loads(bench.run("test", "--json", "--only", "memory", "--duration", "2s", "--gpus", "1").out)
    assert (report["verdict"], [gap["what"] for gap in report["unchecked"]]) == ("healthy", ["temperature"])


def test_overheating_among_pairs_is_cleared_by_a_run_as_long(bench):
    bench.start("--only", "peer-copy", "--duration", "10m")
    with pytest.raises(Exception, match="timed out"):
        bench.process.wait(1)
    bench.faults({3: {"temperature": 89}})
    assert bench.finish().ids == ["test-overheated"]
    bench.faults({})
    assert bench.run("test", "--only", "peer-copy", "--duration", "5s").returncode == 0


def test_load_is_not_kept_up_on_a_gpu_that_cannot_be_watched(bench):
    bench.node.configure('[check]\ntimeout = "2s"\n[test]\nhang_after = "3s"\n')
    bench.start("--only", "memory", "--duration", "10m")
    bench.faults({3: {"errors": {"nvmlDeviceGetPowerUsage": "hang"}}})
    assert "the temperature of GPU 3 could not be watched" in bench.finish().why_unchecked("memory")


@pytest.mark.parametrize(
    "change, outcome",
    [
        ({"corrected_volatile": 40}, ("warn", "ecc-correctable", "watch")),
        ({"uncorrected_volatile": 1}, ("drain", "ecc-uncorrectable", "reset-gpu")),
        ({"links": {"4": {"crc_errors": 50}}}, ("warn", "nvlink-errors", "watch")),
        ({"links": {"4": {"replays": 9000}}}, ("drain", "nvlink-errors", "reset-gpu")),
        ({"clock_reasons": 0x40, "sm_clock": 900}, ("warn", "thermal-slowdown", "watch")),
    ],
)
def test_what_a_test_provokes_is_in_its_result(bench, change, outcome):
    bench.start("--only", "memory", "--duration", "3s", "--gpus", "2")
    bench.faults({2: change})
    report = bench.finish()
    assert report.outcome == outcome
    assert report.only["gpu"] == UUID[2]
    assert any(evidence["source"] == "memory" for evidence in report.only["evidence"])
    assert outcome[0] != "drain" or bench.check()["verdict"] == "drain"


def test_the_power_limit_and_old_errors_are_not_held_against_a_test(bench):
    bench.node.log(xid(31, gpu=2))
    bench.faults({2: {"clock_reasons": 0x4, "power_w": 699, "corrected_volatile": 40}})
    report = bench.test(2, "--only", "memory", "--gpus", "2")
    assert (report["verdict"], report["findings"], report["codes_seen"]) == ("healthy", [], {})


def test_an_xid_that_a_test_provokes_is_the_tests_and_no_applications(bench):
    bench.start("--only", "memory", "--duration", "10m", "--gpus", "1")
    bench.node.log(xid(13, "Graphics Exception: ESR 0x404600=0x80000001", gpu=1), xid(31, gpu=3))
    bench.faults({1: {"errors": {"cuStreamSynchronize": 715}}})
    report = bench.finish()
    assert (report.only["id"], report.only["consequences"]) == ("test-gpu-error", ["xid:13"])

    bench.faults({})
    assert [(finding["id"], finding["pci"]) for finding in bench.check()["findings"]] == [("test-gpu-error", PCI[1]), ("application-fault", PCI[3])]


def test_a_critical_xid_during_a_test_fails_it_and_still_counts_for_check(bench):
    bench.start("--only", "memory", "--duration", "2s")
    bench.node.log(xid(79, "GPU has fallen off the bus.", gpu=1))
    assert bench.finish().outcome == ("drain", "gpu-off-bus", "reboot")
    assert bench.check().ids == ["gpu-off-bus"]


def test_the_agent_leaves_a_tests_throttling_to_the_test(bench, agent):
    agent.configure(thresholds='throttle_window = "1s"')
    agent.start()
    bench.start("--only", "memory", "--duration", "10m", "--gpus", "0")
    agent.wait_rounds(2)
    throttled = {"clock_reasons": 0x20, "sm_clock": 900, "utilization": 100}
    bench.faults({0: throttled, 1: throttled})
    assert agent.wait_for("warn", "thermal-slowdown")["findings"][0]["gpu"] == UUID[1]
    assert len(agent.wait_rounds(15)["findings"]) == 1
    bench.process.terminate()
    bench.finish()


def test_a_failure_stands_until_that_gpu_passes_that_test(bench, agent, tmp_path):
    agent.start()
    bench.faults({1: STUCK})
    assert bench.test(2, "--only", "memory")["verdict"] == "drain"
    bench.faults({})
    agent.wait_for("drain", "test-memory")
    agent.reboot("second").wait_for("drain", "test-memory")

    assert bench.run("bundle", "-o", tmp_path / "bundle.tar.gz").returncode == 0
    assert check(tmp_path / "bundle.tar.gz").ids == ["test-memory"]
    assert bench.test(1, "--only", "context,fp32").ids == ["test-memory"]
    assert bench.test(1, "--only", "memory", "--gpus", "0")["verdict"] == "healthy"
    assert json.loads(bench.run("check", "--json", "--no-agent").out)["verdict"] == "drain"

    assert bench.run("test", "--only", "memory", "--duration", "3s", "--gpus", "1").returncode == 0
    agent.wait_for("healthy")


def test_a_short_pass_does_not_clear_a_failure_that_took_long_to_show(bench):
    bench.start("--only", "memory", "--duration", "10m", "--gpus", "1")
    with pytest.raises(Exception, match="timed out"):
        bench.process.wait(3)
    bench.faults({1: STUCK})
    assert bench.finish().ids == ["test-memory"]
    bench.faults({})
    assert indices(bench.test(2, "--only", "memory", "--gpus", "1")) == [1]
    assert bench.check().ids == ["test-memory"]


def test_a_fault_logged_earlier_in_this_boot_fails_its_gpu(bench):
    bench.node.log(xid(119, "Timeout waiting for RPC from GSP", gpu=1))
    assert bench.test(1).outcome == ("drain", "firmware-fault", "reset-gpu")
    assert bench.test(1, "--gpus", "0")["verdict"] == "healthy"


def test_bad_links_are_cleared_only_by_a_run_that_uses_them(bench):
    bench.faults({2: {"corrupts": {"to_3": 1, "to_0": 1}}})
    assert bench.test(2, "--only", "peer-copy").ids == ["test-link-corrupt"]
    bench.faults({})
    assert bench.run("test", "--only", "peer-copy", "--gpus", "1,2,3", "--duration", "2s").returncode == 2
    assert bench.run("test", "--only", "peer-copy", "--gpus", "0,2,3", "--duration", "2s").returncode == 0


def test_a_failure_goes_with_its_gpu_or_on_a_persons_word(bench):
    bench.faults({1: STUCK})
    bench.test(2, "--only", "memory")
    bench.faults({1: {"uuid": "GPU-11111111-2222-3333-4444-555555555555"}})
    assert bench.check()["verdict"] == "healthy"
    bench.faults({})
    assert bench.check()["verdict"] == "drain"
    assert bench.run("node", "accept", "--repaired", UUID[1]).returncode == 0
    assert bench.check()["verdict"] == "healthy"


def test_results_are_stored_and_shown(bench):
    assert bench.run("history", "--tests").out == "No tests.\n"
    bench.faults({1: STUCK})
    done = bench.run("test", "--level", "2", "--duration", "0")
    assert re.search(r"\nmemory +3 passed, 1 wrong data +3 MiB", done.out), done.out
    assert re.search(r"\nmemory-bandwidth +3 passed, 1 not run +\d+( to \d+)? GB/s +9\d", done.out), done.out
    assert "memory on GPU 1" in bench.run("history", "--tests").out
    (run,) = json.loads(bench.run("history", "--tests", "--json", UUID[1]).out)["tests"]
    assert [result["result"] for result in run["results"]][:2] == ["passed", "wrong-data"]


def test_a_store_that_cannot_be_used_costs_only_the_history(bench):
    bench.state.mkdir()
    (bench.state / "tests.db").write_text("not a database, but somebody's notes" * 100)
    assert "tests.db" in bench.check().why_unchecked("test-results")
    report = bench.test(1)
    assert (report["verdict"], "it is kept as" in report.why_unchecked("test-results")) == ("healthy", True)
    assert len(list(bench.state.glob("tests.db.damaged-*"))) == 1

    sqlite3.connect(bench.state / "tests.db").execute("PRAGMA user_version = 99")
    assert "schema version 99" in bench.test(1).why_unchecked("test-results")
    assert sqlite3.connect(bench.state / "tests.db").execute("SELECT count(*) FROM runs").fetchone() == (1,)


@pytest.mark.parametrize(
    "script, verdict, result",
    [("exit 0", "healthy", "passed"), ("echo hm; exit 1", "warn", "warned"), ("echo bad >&2; exit 2", "drain", "failed"), ("exit 3", "unknown", "not-run"), ("exec /bin/sleep 60", "unknown", "not-run")],
)
def test_a_site_command_answers_as_a_monitoring_plugin(bench, script, verdict, result):
    bench.node.program("site", f'echo "$1 $2 $CUDA_VISIBLE_DEVICES" > {bench.node.folder}/seen; {script}')
    bench.configure('[[test.command]]\nlevel = 2\nrun = ["site", "{gpus}", "$HOME;{count}"]\ntimeout = "3s"')
    assert bench.test(1)["test"]["commands"] == []
    report = bench.test(2, "--gpus", "1,3")
    assert (report["verdict"], report["test"]["commands"][0]["result"]) == (verdict, result)
    assert (bench.node.folder / "seen").read_text() == f"1,3 $HOME;2 {UUID[1]},{UUID[3]}\n"


@pytest.mark.parametrize(
    "output, verdict, ids",
    [
        (nccl(hosts=("gpu07",)), "healthy", []),
        (nccl(hosts=("gpu07",), wrong="12"), "drain", ["nccl-wrong-result"]),
        (nccl(hosts=("gpu07",))[:700], "unknown", []),
        (diag_3_table("Persistence Mode", "Persistence mode for GPU 0 is disabled."), "healthy", None),
    ],
    ids=["nccl-passes", "nccl-wrong", "nccl-cut-short", "dcgmi-persistence"],
)
def test_dcgmi_and_nccl_tests_are_judged_by_their_output(bench, output, verdict, ids):
    bench.node.program("tool", f"/bin/cat {write(bench.node.folder / 'output', output)}; exit {0 if ids == [] else 226}")
    bench.configure('[[test.command]]\nlevel = 1\nrun = ["tool"]')
    report = bench.test(1)
    assert report["verdict"] == verdict
    assert ids is None or report.ids == ids


@pytest.mark.parametrize("ending, verdict", [("exit 2", "drain"), ("exit 9", "unknown"), ("kill -SEGV $$", "unknown"), ("exec /bin/sleep 60", "unknown")])
def test_a_clean_report_does_not_hide_how_its_command_ended(bench, ending, verdict):
    bench.node.program("tool", f"/bin/cat {write(bench.node.folder / 'output', nccl(hosts=('gpu07',)))}; {ending}")
    bench.configure('[[test.command]]\nlevel = 1\nrun = ["tool"]\ntimeout = "2s"')
    assert bench.test(1)["verdict"] == verdict


def test_a_failed_command_stands_until_its_level_passes(bench):
    bench.node.program("site", "exit 2")
    bench.configure('[[test.command]]\nlevel = 2\nrun = ["site"]')
    assert bench.test(2).ids == bench.check().ids == ["test-command"]
    assert re.search(r" drain .* site\n", bench.run("history", "--tests").out)
    bench.node.program("site", "exit 0")
    assert bench.test(1).ids == bench.test(2, "--only", "memory").ids == ["test-command"]
    assert bench.test(2).ids == bench.check().ids == []
