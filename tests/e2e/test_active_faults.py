"""`gpuward test` against the stand-in CUDA driver, which runs the real kernels on the CPU and injects faults."""

import pytest

from active import Bench
from support import PCI, UUID

MIB = 1 << 20


@pytest.fixture
def bench(node):
    return Bench(node, count=4)


def blamed(report):
    return [(finding["id"], finding["severity"], PCI.index(finding["pci"])) for finding in report["findings"]]


@pytest.mark.parametrize("value", [0, 1])
def test_a_stuck_bit_is_named_with_its_address(bench, value):
    bench.faults({2: {"stuck": {"offset": 3 * MIB + 40, "bit": 37, "value": value}}})
    report = bench.test(2)
    assert report.outcome == ("drain", "test-memory", "service-hardware")
    assert report.only["gpu"] == UUID[2]
    assert "in bit 37, at address 0x" in report.only["summary"]
    assert "(offset 0x2ff028)" in report.only["evidence"][0]["text"]  # the first page holds the test's own notes
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["healthy", "healthy", "drain", "healthy"]
    assert report.results("peer-copy", index=2)[0]["detail"] == "it failed the memory test"


def test_an_aliased_address_is_named_with_its_twin(bench):
    bench.faults({1: {"aliased": [MIB, 3 * MIB]}, 0: {"largest_allocation": MIB}})
    report = bench.test(2)
    assert blamed(report) == [("test-memory", "critical", 1)]
    assert "offset 0xff000 holds what was written to offset 0x2ff000" in report.only["evidence"][0]["text"]


def test_aliases_are_found_between_separate_allocations(bench):
    bench.faults({1: {"aliased": [MIB, 3 * MIB], "largest_allocation": MIB}})
    report = bench.test(2, "--only", "memory")
    assert blamed(report) == [("test-memory", "critical", 1)]
    assert all(result["bytes"] > 0.97 * 4 * MIB for result in report.results("memory"))


@pytest.mark.parametrize(
    "test, kernel, capability",
    [
        ("fp32", "product_fp32", 90),
        ("fp64", "product_fp64", 90),
        ("fp64-tensor", "product_fp64_tensor", 80),
        ("fp16-tensor", "product_fp16_hopper", 90),
        ("fp16-tensor", "product_fp16_tensor", 70),
    ],
)
@pytest.mark.parametrize("launch", [1, 3], ids=["in the reference", "later"])
def test_one_wrong_product_among_millions_is_caught(bench, test, kernel, capability, launch):
    bench.faults({3: {"wrong_product": {kernel: launch}}}, capability=capability)
    report = bench.test(3, "--only", test)
    assert blamed(report) == [("test-wrong-result", "critical", 3)]
    assert report.only["evidence"][1]["text"].startswith("row ")


def test_a_gpu_that_is_wrong_the_same_way_every_time_is_caught(bench):
    bench.faults({0: {"skips": {"product_fp32": True}}})
    report = bench.test(3, "--only", "fp32")
    assert blamed(report) == [("test-wrong-result", "critical", 0)]
    assert "differs from the host's answer" in report.only["evidence"][0]["text"]


def test_level_1_catches_a_kernel_that_does_nothing(bench):
    bench.faults({1: {"skips": {"sweep": True}}})
    assert blamed(bench.test(1)) == [("test-wrong-result", "critical", 1)]


def test_a_corrupting_link_is_named_by_both_ends(bench):
    bench.faults({1: {"corrupts": {"to_3": 1}}, 3: {"corrupts": {"to_1": 1}}})
    report = bench.test(2)
    assert blamed(report) == [("test-link-corrupt", "critical", 1)]
    assert report.only["summary"] == "GPU 1 has a link to GPU 3 that corrupts data"
    assert len(report.results("peer-copy")) == 12
    assert len(report.results("peer-copy", result="passed")) == 10


def test_a_gpu_that_corrupts_whatever_it_receives_takes_the_blame_alone(bench):
    bench.faults({sender: {"corrupts": {"to_2": 1}} for sender in (0, 1, 3)})
    assert blamed(bench.test(2, "--only", "peer-copy")) == [("test-link-corrupt", "critical", 2)]


@pytest.mark.parametrize("direction, level", [("from_host", 2), ("to_host", 2), ("to_host", 1)])
def test_a_corrupting_host_link_is_not_taken_for_bad_memory(bench, direction, level):
    bench.faults({2: {"corrupts": {direction: 1}}})
    report = bench.test(level)
    assert blamed(report) == [("test-link-corrupt", "critical", 2)]
    assert report.only["summary"] == "GPU 2 has a link to the host that corrupts data"


def test_the_all_reduce_pins_corruption_on_the_hop_where_it_began(bench):
    bench.faults({1: {"corrupts": {f"to_{peer}": 2 for peer in (0, 2, 3)}}})
    report = bench.test(3, "--only", "all-reduce")
    assert blamed(report) == [("test-link-corrupt", "critical", 1)]
    assert "after a hop of an all-reduce" in report.only["evidence"][0]["text"]


def test_the_all_reduce_blames_a_wrong_sum_on_its_gpu_and_not_on_a_link(bench):
    bench.faults({2: {"skips": {"add": True}}})
    assert blamed(bench.test(3, "--only", "all-reduce")) == [("test-wrong-result", "critical", 2)]


def test_the_load_behind_the_all_reduce_is_verified_too(bench):
    bench.faults({0: {"wrong_product": {"product_fp16_hopper": 2}}})
    assert blamed(bench.test(3, "--only", "all-reduce")) == [("test-wrong-result", "critical", 0)]


@pytest.mark.parametrize("speed, severity", [(0.75, "warning"), (0.5, "critical")])
def test_a_slow_link_stands_out_from_its_like(bench, speed, severity):
    bench.faults({0: {"link_speed": {"to_2": speed}}})
    report = bench.test(2, "--only", "peer-copy")
    assert blamed(report) == [("test-link-slow", severity, 0)]
    assert report.only["summary"].startswith("GPU 0 has a link to GPU 2 that is slow")


def test_a_gpu_whose_links_are_all_slow_is_one_finding(node):
    bench = Bench(node, count=3)
    bench.faults({1: {"link_speed": {"to_0": 0.5, "to_2": 0.5}}, 0: {"link_speed": {"to_1": 0.5}}, 2: {"link_speed": {"to_1": 0.5}}})
    assert blamed(bench.test(2, "--only", "peer-copy")) == [("test-link-slow", "critical", 1)]


def test_a_slow_host_link_warns_and_a_slot_that_explains_it_does_not(bench):
    half = {"link_speed": {"to_host": 0.5, "from_host": 0.5}}
    bench.faults({1: half, 2: {**half, "pcie_width": 8}})
    assert blamed(bench.test(2, "--only", "host-to-device")) == [("test-link-slow", "warning", 1)]


@pytest.mark.parametrize("key, test", [("speed", "fp32"), ("memory_speed", "memory-bandwidth")])
@pytest.mark.parametrize("speed, severity", [(0.78, "warning"), (0.6, "critical")])
def test_a_slow_gpu_stands_out_from_its_siblings(bench, key, test, speed, severity):
    bench.faults({3: {key: speed}})
    report = bench.test(3, "--only", test)
    assert blamed(report) == [("test-slow", severity, 3)]
    assert "of others like it" in report.only["summary"]


def test_a_gpu_of_another_model_or_power_limit_is_no_sibling(bench):
    bench.faults({1: {"speed": 0.6, "name": "NVIDIA H100 PCIe"}, 2: {"speed": 0.7, "power_limit_w": 300}})
    assert bench.test(3, "--only", "fp32")["verdict"] == "healthy"


def test_a_lone_gpu_is_judged_by_its_past_and_else_by_its_ceiling(node):
    bench = Bench(node, count=1)
    only = (2, "--only", "memory-bandwidth")
    bench.faults({0: {"memory_speed": 0.3}})
    assert "of its ceiling" in (report := bench.test(*only)).only["summary"]
    assert report["verdict"] == "warn"
    bench.faults({})
    assert bench.test(*only)["verdict"] == "healthy"

    bench.faults({0: {"memory_speed": 0.78}})
    for _ in range(3):  # slow results never become the usual ones by themselves
        assert "of its own earlier results" in bench.test(*only).only["summary"]
    assert bench.test(*only, "--new-baseline")["verdict"] == "healthy"
    assert bench.test(*only)["verdict"] == "healthy"


@pytest.mark.parametrize("kernel, test", [("sweep", "context"), ("product_fp64", "fp64"), ("add", "all-reduce")])
def test_a_kernel_that_never_returns_is_a_finding(bench, kernel, test):
    bench.configure('hang_after = "3s"')
    bench.faults({2: {"hangs_in": kernel}})
    report = bench.test(1, "--only", test)
    assert blamed(report) == [("test-hung", "critical", 2)]
    assert report.only["action"] == "reset-gpu"
    assert "cuStreamSynchronize had not returned" in report.only["evidence"][0]["text"]
    others = "not-run" if test == "all-reduce" else "passed"
    assert [result["result"] for result in sorted(report.results(test), key=lambda r: r["index"])] == [others, others, "hung", others]
    assert bench.leftover_processes() == []


def test_a_failed_launch_is_the_gpus_fault(bench):
    bench.faults({1: {"errors": {"cuStreamSynchronize": 700}}})
    report = bench.test(1)
    assert blamed(report) == [("test-gpu-error", "critical", 1)]
    assert "CUDA_ERROR_ILLEGAL_ADDRESS (700)" in report.only["evidence"][0]["text"]


@pytest.mark.parametrize(
    "test, unlike, finding",
    [
        ("host-to-device", {"pcie_width": 4, "link_speed": {"from_host": 0.25}}, "test-link-slow"),
        ("fp32", {"speed": 0.2, "clock_reasons": 2, "sm_clock": 345}, "test-slow"),
        ("fp32", {"speed": 0.3, "power_limit_w": 200}, "test-slow"),
    ],
)
def test_a_new_gpu_that_is_set_up_worse_than_the_others_warns_until_it_is_accepted(bench, test, unlike, finding):
    bench.faults({2: unlike})
    assert blamed(bench.test(2, "--only", test)) == [(finding, "warning", 2)]
    assert bench.test(2, "--only", test, "--new-baseline").ids == bench.test(2, "--only", test).ids == []


def test_a_gpu_that_does_not_use_its_nvlinks_warns(bench):
    bench.faults({2: {"peer_access": 0, "link_speed": {"to_0": 0.05, "to_1": 0.05, "to_3": 0.05}}})
    assert blamed(bench.test(2, "--only", "peer-copy")) == [("test-link-slow", "warning", 2)]


@pytest.mark.parametrize("name, verdict", [("NVIDIA H800", "healthy"), ("NVIDIA H20-3e", "healthy"), ("NVIDIA H200", "warn")])
def test_a_model_with_cut_down_arithmetic_is_not_held_to_the_full_one(bench, name, verdict):
    bench.faults({}, name=name, speed=0.03)
    assert bench.test(3, "--only", "fp64")["verdict"] == verdict
