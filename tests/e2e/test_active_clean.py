"""A sound node passes, every time and on every architecture."""

import pytest

from active import Bench

LEVEL_2 = ["context", "memory", "memory-bandwidth", "host-to-device", "device-to-host", "peer-copy"]
LEVEL_3 = [*LEVEL_2, "fp32", "fp64", "fp64-tensor", "fp16-tensor", "all-reduce"]


def test_a_clean_node_passes_100_runs_of_100(node):
    bench = Bench(node, count=2)
    for run in range(100):
        report = bench.test(3)
        assert (report["verdict"], report["findings"]) == ("healthy", []), (run, report["unchecked"])
        assert {result["result"] for result in report.results()} == {"passed"}
    assert report.results("fp32")[0]["usual_speed"] == pytest.approx(report.results("fp32")[0]["speed"], rel=0.1)


@pytest.mark.parametrize("level, tests", [(1, ["context"]), (2, LEVEL_2), (3, LEVEL_3)])
def test_each_level_adds_to_the_one_before(node, level, tests):
    report = Bench(node, count=8).test(level)
    assert report["verdict"] == "healthy", report["unchecked"]
    assert list(dict.fromkeys(result["test"] for result in report.results())) == tests
    assert len(report.results()) == sum(56 if test == "peer-copy" else 8 for test in tests)


@pytest.mark.parametrize("capability", [70, 75, 80, 86, 89, 100, 103, 120])
def test_volta_to_blackwell_load_and_pass(node, capability):
    bench = Bench(node, count=1)
    bench.faults({}, capability=capability)
    report = bench.test(3)
    assert report["verdict"] == "healthy", report["unchecked"]
    skipped = {result["test"] for result in report.results(result="not-applicable")}
    assert skipped == {"peer-copy", "all-reduce"} | (set() if capability in (80, 100) else {"fp64-tensor"})


def test_mig_devices_are_tested_each_by_itself(node):
    bench = Bench(node, count=3, memory_mib=8)
    mig = [{"profile": "3g.40gb"}, {"profile": "3g.40gb"}]
    bench.faults({0: {"mig": mig}})
    report = bench.test(3)
    assert report["verdict"] == "healthy", report["unchecked"]
    devices = [result["mig"] for result in report.results("fp32", index=0, result="passed")]
    assert len(set(devices)) == 2
    assert {result["index"] for result in report.results("peer-copy", result="passed")} == {1, 2}

    bench.faults({0: {"mig": mig, "wrong_product": {"product_fp32": 2}}})
    report = bench.test(3, "--only", "fp32", "--gpus", devices[1])
    assert [result["mig"] for result in report.results()] == [devices[1]]
    assert devices[1] in report.only["evidence"][0]["source"]
