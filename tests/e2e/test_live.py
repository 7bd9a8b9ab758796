"""check on a live node: the stand-in driver, and a made-up /proc, /sys and /dev/kmsg."""

import shutil
import tarfile

import pytest

from support import DRIVER, PCI, SHARED, STAND_INS, UUID, check, needs_shared, recovery, xid


def test_a_healthy_node(node):
    report = node.check()
    assert (report["schema"], report["node"], report["verdict"], report["driver"]) == (1, "gpu07", "healthy", DRIVER)
    assert [(gpu["index"], gpu["uuid"], gpu["pci"]) for gpu in report["gpus"]] == list(zip(range(8), UUID, PCI))
    assert (report["findings"], report["unchecked"], report["codes_seen"]) == ([], [], {})


def test_the_stand_in_needs_no_scenario(tmp_path):
    report = check("--root", tmp_path, env={"LD_LIBRARY_PATH": str(STAND_INS)})
    assert (report["verdict"], len(report["gpus"])) == ("healthy", 8)


@pytest.mark.parametrize(
    "state, outcome",
    [
        ({"remap_pending": 1}, ("drain", "memory-repair-pending", "reset-gpu")),
        ({"retirement_pending": 1}, ("drain", "memory-repair-pending", "reset-gpu")),
        ({"repair_pending": 1}, ("drain", "memory-repair-pending", "reset-gpu")),
        ({"remap_failed": 1, "remap_pending": 1}, ("drain", "row-remap-failed", "service-hardware")),
        ({"sram_threshold_exceeded": 1}, ("drain", "memory-worn-out", "service-hardware")),
        ({"unrepairable_memory": 1}, ("drain", "memory-worn-out", "service-hardware")),
        ({"pages_retired_corrected": 60}, ("warn", "memory-spares-low", "watch")),
        ({"pages_retired_corrected": 60, "pages_retired_uncorrected": 3}, ("drain", "memory-worn-out", "service-hardware")),
        ({"banks_without_spares": 1}, ("warn", "memory-spares-low", "watch")),
        ({"uncorrected_volatile": 2}, ("warn", "ecc-uncorrectable", "watch")),
        ({"recovery_action": 1}, ("drain", "recovery-needed", "reset-gpu")),
        ({"recovery_action": 2}, ("drain", "recovery-needed", "reboot")),
        ({"recovery_action": 3}, ("warn", "recovery-needed", "check-application")),
        ({"recovery_action": 4}, ("drain", "recovery-needed", "reset-gpu")),
        ({"links": {3: {"state": 0}}}, ("drain", "nvlink-down", "reset-gpu")),
        ({"links": {3: {"replays": 2}}}, ("healthy", "nvlink-errors", "watch")),
        ({"fabric_status": 999}, ("drain", "fabric-not-joined", "reset-gpu")),
        ({"fabric_health_summary": 2}, ("drain", "fabric-unhealthy", "reset-gpu")),
        ({"fabric_health_mask": 0x1A9}, ("warn", "fabric-unhealthy", "watch")),
        ({"clock_reasons": 0x88, "sm_clock": 210}, ("drain", "power-brake", "service-hardware")),
        ({"clock_reasons": 0x88, "sm_clock": 1980}, ("warn", "power-brake", "watch")),
        ({"clock_reasons": 0x48, "sm_clock": 600}, ("drain", "thermal-slowdown", "service-hardware")),
        ({"clock_reasons": 0x9}, ("warn", "hardware-slowdown", "watch")),
        ({"temperature": 91}, ("warn", "thermal-slowdown", "watch")),
        ({"memory_temperature": 97}, ("warn", "thermal-slowdown", "watch")),
        ({"power_brake_s": 9000}, ("warn", "power-brake", "watch")),
        ({"pcie_replays": 65535}, ("warn", "pcie-errors", "watch")),
        ({"errors": {"*": 15}}, ("drain", "gpu-off-bus", "reboot")),
        ({"errors": {"*": 999}}, ("drain", "gpu-unresponsive", "reboot")),
        ({"errors": {"*": 8}}, ("drain", "gpu-power-cable", "service-hardware")),
        ({"errors": {"nvmlDeviceGetPowerUsage": 16}}, ("drain", "recovery-needed", "reset-gpu")),
        ({"errors": {"nvmlDeviceGetSerial": 14}}, ("warn", "inforom-corrupt", "service-hardware")),
        ({"errors": {"nvmlDeviceGetPowerUsage": 999}}, ("warn", "gpu-unresponsive", "watch")),
        ({"errors": {"nvmlDeviceGetPowerUsage": 999, "nvmlDeviceGetClockInfo": 999}}, ("drain", "gpu-unresponsive", "reset-gpu")),
    ],
    ids=str,
)
def test_one_gpu_in_a_bad_state(node, state, outcome):
    node.scenario({5: state})
    report = node.check()
    assert report.outcome == outcome
    assert report.only["pci"] == PCI[5] and report.only["fix"] and report.only["clears_when"]
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["healthy"] * 5 + [outcome[0]] + ["healthy"] * 2


@pytest.mark.parametrize(
    "state",
    [
        {"pcie_generation": 1, "pcie_width": 8},
        {"rows_remapped_uncorrected": 8, "uncorrected_aggregate": 12},
        {"links": {3: {"state": 2}}},
        {"nvlinks": 0, "mig": [{"profile": "3g.40gb"}, {"profile": "1g.10gb"}]},
        {"nvlinks": 0, "fabric_state": 0, "name": "NVIDIA H100 PCIe"},
        {"fabric_state": 3, "fabric_status": 3},
        {"ecc": "unsupported", "remap_pending": "unsupported", "power_w": "unsupported", "temperature": "unsupported"},
        {"processes": [{"pid": pid} for pid in range(100, 160)]},
    ],
    ids=lambda state: ",".join(state),
)
def test_states_that_are_no_fault(node, state):
    node.scenario({5: state})
    report = node.check()
    assert (report["verdict"], report["findings"], report["unchecked"]) == ("healthy", [], [])


def test_uncorrectable_errors_drain_where_the_driver_cannot_say_that_it_coped(node):
    node.scenario({0: {"uncorrected_volatile": 2}}, driver="535.161.08")
    assert node.check().outcome == ("drain", "ecc-uncorrectable", "reset-gpu")


@pytest.mark.parametrize("driver, noticed", [("570.86.15", False), ("575.57.08", True), ("580.105.08", True)])
def test_field_ids_are_chosen_by_driver_branch(node, driver, noticed):
    node.scenario({0: {"hardware_thermal_s": 120}}, driver=driver)
    summaries = [finding["summary"] for finding in node.check()["findings"]]
    assert ["for 2 min" in summary for summary in summaries] == [True] * noticed


def test_an_old_library_without_the_newer_symbols(node):
    node.env["LD_LIBRARY_PATH"] = str(STAND_INS / "legacy")
    node.scenario({1: {"clock_reasons": 0x80, "sm_clock": 210}, 2: {"links": {0: {"crc_errors": 5000}}}}, driver="470.57.02")
    report = node.check()
    assert report.ids == ["power-brake", "nvlink-errors"]
    assert (report["gpus"][0]["temperature_c"], report["gpus"][0]["memory_total_mib"], report["gpus"][0]["nvlinks_up"]) == (34, 64, 18)


def test_a_reading_that_needs_root_is_listed_as_unchecked(node):
    node.scenario(count=1, all={"errors": {"nvmlDeviceGetSramEccErrorStatus": 4}})
    shutil.rmtree(node.root / "sys/bus")
    report = node.check()
    assert report["verdict"] == "healthy" and "SRAM errors: no permission" in report.why_unchecked("GPU 0")


def test_one_hung_gpu_does_not_hide_the_others(node):
    node.scenario({2: {"errors": {"nvmlDeviceGetPowerUsage": "hang"}}, 6: {"remap_failed": 1}})
    report = node.check("--timeout", "2s")
    assert [(finding["id"], finding["pci"]) for finding in report["findings"]] == [("gpu-unresponsive", PCI[2]), ("row-remap-failed", PCI[6])]
    assert "nvmlDeviceGetPowerUsage had not returned" in report["findings"][0]["evidence"][0]["text"]


def test_one_crashing_gpu_does_not_hide_the_others(node):
    node.scenario({2: {"errors": {"nvmlDeviceGetEccMode": "crash"}}})
    report = node.check()
    assert report["verdict"] == "unknown" and "nvmlDeviceGetEccMode" in report.why_unchecked("GPU 2")
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["healthy"] * 2 + ["unknown"] + ["healthy"] * 5


@pytest.mark.parametrize("error, said", [("hang", "hangs"), ("crash", "crashed"), (4, "may not open"), (999, "refused")])
def test_a_driver_that_gives_no_answer_is_unknown_unless_the_log_has_a_fault(node, error, said):
    node.scenario(errors={"*": error})
    report = node.check("--timeout", "1s")
    assert report["verdict"] == "unknown" and said in report.why_unchecked("gpus")
    assert {gpu["verdict"] for gpu in report["gpus"]} == {"unknown"}

    node.log(xid(119, gpu=1))
    assert node.check("--timeout", "1s").outcome == ("drain", "firmware-fault", "reset-gpu")


def test_a_failed_start_is_tried_again_without_attaching_the_gpus(node):
    node.scenario({7: {"errors": {"*": 15}}}, errors={"nvmlInit_v2": 999})
    assert node.check().only["pci"] == PCI[7]


def test_libraries_upgraded_under_the_loaded_module(node):
    node.scenario(errors={"*": 18})
    library = node.folder / "lib/libnvidia-ml.so.580.126.09"
    library.parent.mkdir()
    shutil.copy(STAND_INS / "libnvidia-ml.so.1", library)
    library.with_name("libnvidia-ml.so.1").symlink_to(library)
    node.env["LD_LIBRARY_PATH"] = str(library.parent)
    report = node.check()
    assert report.outcome == ("drain", "driver-mismatch", "fix-driver")
    assert "580.126.09" in report.only["summary"] and DRIVER in report.only["summary"]


def test_a_container_with_its_own_libraries_does_not_drain_the_node(node):
    node.log(r"NVRM: API mismatch: the client has the version 535.54.03, but\x0aNVRM: this kernel module has the version 580.105.08.")
    assert node.check().outcome == ("warn", "driver-mismatch", "watch")


def test_gpus_without_a_driver_drain_and_a_machine_without_gpus_is_unknown(node):
    node.scenario(errors={"*": 9})
    for address in PCI:
        node.pci_device(address, driver=None)
    assert node.check().outcome == ("drain", "driver-not-loaded", "fix-driver")

    for address in PCI:
        node.pci_device(address, vendor="0x8086")
    report = node.check()
    assert report["verdict"] == "unknown" and "no NVIDIA GPU" in report.why_unchecked("gpus")


def test_a_gpu_on_the_bus_that_the_driver_does_not_list(node):
    node.scenario(count=7)
    report = node.check()
    assert report.outcome == ("drain", "gpu-missing", "reboot") and report.only["pci"] == PCI[7]

    node.pci_device(PCI[7], config=b"\xff" * 64)
    assert node.check().outcome == ("drain", "gpu-off-bus", "reboot")


def test_gpus_that_are_not_the_drivers_to_list(node):
    node.scenario(count=5)
    node.pci_device(PCI[5], driver="vfio-pci")
    node.pci_device(PCI[6], pci_class="0x030000", driver=None)
    node.file(f"proc/driver/nvidia/gpus/{PCI[7]}/information", "GPU Excluded:\t Yes\n")
    report = node.check()
    assert (report["verdict"], len(report["gpus"]), len(report["unchecked"])) == ("healthy", 5, 3)


@pytest.mark.parametrize(
    "file, total, verdict",
    [("correctable", "COR 3", "healthy"), ("correctable", "COR 5000", "warn"), ("nonfatal", "NONFATAL 1", "warn"), ("fatal", "FATAL 1", "drain")],
)
def test_aer_counters(node, file, total, verdict):
    node.pci_device(PCI[4], **{f"aer_dev_{file}": f"RxErr 0\nTOTAL_ERR_{total}\n"})
    report = node.check()
    assert (report["verdict"], report.only["pci"]) == (verdict, PCI[4])


def test_a_running_fabric_manager_that_was_upgraded_on_disk_only_warns(node):
    node.nvswitches(fabric_manager_runs=True, installed="580.126.09")
    assert node.check().outcome == ("warn", "fabric-manager-mismatch", "fix-driver")


def test_fabric_manager_cannot_be_judged_from_inside_a_container(node):
    node.nvswitches(fabric_manager_runs=False)
    node.file("proc/2/comm", "python\n")
    node.file("proc/self/comm", "gpuward\n")
    report = node.check()
    assert report["verdict"] == "healthy" and report.why_unchecked("fabric-manager")


def test_infiniband_ports(node):
    for adapter in range(3):
        node.infiniband(f"mlx5_{adapter}")
    node.infiniband("mlx5_never_cabled", "1: DOWN")
    node.infiniband("mlx5_ethernet", "1: DOWN", downed=4, layer="Ethernet")
    assert node.check()["findings"] == []

    for state, said in [({"rate": 100}, "100 Gb/s"), ({"state": "2: INIT"}, "subnet manager"), ({"state": "1: DOWN", "downed": 1}, "now down")]:
        node.infiniband("mlx5_2", **state)
        report = node.check()
        assert report["verdict"] == "warn" and said in report.only["summary"] and "mlx5_2/1" in report.only["summary"]

    node.configure("[[expect]]\ninfiniband_ports = 3\n")
    assert node.check().outcome == ("drain", "infiniband-port", "service-hardware")


@needs_shared
def test_the_infiniband_tree_of_a_real_h100_node_does_not_drain(node):
    with tarfile.open(SHARED / "corpus/infiniband/sysfs-h100.tar.gz") as tree:
        tree.extractall(node.root)
    assert node.check()["verdict"] == "healthy"
    node.configure("[[expect]]\ninfiniband_ports = 99\n")
    assert "has 0 " not in node.check().only["summary"]


def test_the_journal_supplies_what_the_ring_has_dropped(node):
    node.file("dev/kmsg", f"4,9000,7000000000,-;{xid(13)}\n")
    report = node.check()
    assert report["verdict"] == "healthy" and "journalctl is not installed" in report.why_unchecked("kernel-log")

    node.program("journalctl", f"echo '[  100.000000] gpu07 kernel: {xid(95, gpu=4)}'\necho '[ 7000.000000] gpu07 kernel: {xid(13)}'")
    report = node.check()
    assert (report["verdict"], report["codes_seen"], report["unchecked"]) == ("drain", {"xid:13": 1, "xid:95": 1}, [])


def test_an_unreadable_kernel_log_is_listed_as_unchecked(node):
    (node.root / "dev/kmsg").unlink()
    node.program("journalctl", "while :; do :; done")
    report = node.check("--timeout", "2s")
    assert (report["verdict"], len(report["gpus"])) == ("healthy", 8)
    assert "/dev/kmsg" in report.why_unchecked("kernel-log") and "did not finish" in report.why_unchecked("kernel-log")


def test_a_reset_that_the_driver_confirms_ends_the_drain(node):
    node.log(xid(95, "Uncontained: LTC. RST: Yes"), recovery(1))
    node.scenario({0: {"recovery_action": 1}})
    assert node.check().outcome == ("drain", "ecc-uncontained", "reset-gpu")
    node.scenario()
    assert node.check().outcome == ("warn", "ecc-uncontained", "watch")


def test_a_reset_that_the_ecc_counters_show_ends_the_drain(node):
    node.log(xid(48), xid(63))
    repaired = {"uncorrected_aggregate": 1, "rows_remapped_uncorrected": 1}
    node.scenario({0: {**repaired, "uncorrected_volatile": 1, "remap_pending": 1}}, driver="550.54.15")
    assert node.check()["verdict"] == "drain"
    node.scenario({0: repaired}, driver="550.54.15")
    assert node.check().outcome == ("warn", "ecc-uncorrectable", "watch")
