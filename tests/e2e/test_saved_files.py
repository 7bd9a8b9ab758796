"""nvidia-smi's outputs and bug reports, alone and together."""

import pytest

from support import FIXTURES, PCI, UUID, check, check_text, dmesg, sample, write, xid

RECORDED = FIXTURES / "recorded/h100-580"
RECORDED_PCI = "0000:00:06.0"


def edited(name, old="", new=""):
    text = sample(name).read_text()
    assert old in text
    return text.replace(old, new, 1)


def listing(gpus, links=0):
    return "".join(
        f"GPU {gpu}: NVIDIA H100 80GB HBM3 (UUID: {UUID[gpu]})\n" + "".join(f"\t Link {link}: 26.562 GB/s\n" for link in range(links))
        for gpu in gpus
    )


@pytest.mark.parametrize("name", ["query.xml", "query.txt", "query.csv", "table.txt", "snapshot.json"])
def test_every_output_of_a_real_h100_gives_the_same_facts(name):
    report = check(sample(name))
    gpu = report["gpus"][0]
    assert (report["verdict"], report["driver"], len(report["gpus"])) == ("healthy", "580.178.04", 1)
    assert (gpu["index"], gpu["pci"], gpu["name"], gpu["memory_total_mib"]) == (0, RECORDED_PCI, "NVIDIA H100 80GB HBM3", 81559)


def test_all_the_outputs_of_a_real_h100_are_one_node_with_one_gpu():
    report = check(RECORDED)
    assert (report["verdict"], len(report["gpus"]), "nodes" in report) == ("healthy", 1, False)


@pytest.mark.parametrize(
    "name, old, new, finding",
    [
        ("query.xml", "<remapped_row_pending>No", "<remapped_row_pending>Yes", "memory-repair-pending"),
        ("query.xml", "<remapped_row_failure>No", "<remapped_row_failure>Yes", "row-remap-failed"),
        ("query.xml", "<sram_threshold_exceeded>No", "<sram_threshold_exceeded>Yes", "memory-worn-out"),
        ("query.xml", "<gpu_recovery_action>None", "<gpu_recovery_action>Drain and Reset", "recovery-needed"),
        ("query.xml", "<fan_speed>N/A", "<fan_speed>GPU is lost", "gpu-off-bus"),
        ("query.xml", "<state>N/A", "<state>In Progress", "fabric-not-joined"),
        ("query.txt", "Remapping Failure Occurred                     : No", "Remapping Failure Occurred : Yes", "row-remap-failed"),
        ("query.txt", "Channel Repair Pending                         : No", "Channel Repair Pending : Yes", "memory-repair-pending"),
        ("query.txt", "Performance State                                  : P0", "Performance State : GPU requires reset", "recovery-needed"),
        ("query.csv", "No, No, None", "Yes, No, None", "memory-repair-pending"),
        ("query.csv", "No, No, None", "No, No, [GPU is lost]", "gpu-off-bus"),
        ("table.txt", "Off |                    0 |", "Off |                    2 |", "ecc-uncorrectable"),
    ],
)
def test_a_fault_in_each_output(name, old, new, finding):
    report = check_text(edited(name, old, new))
    assert (report["verdict"], report.only["id"], report.only["pci"]) == ("drain", finding, RECORDED_PCI)


def test_err_in_the_table():
    lines = edited("table.txt").splitlines(keepends=True)
    row = next(number for number, line in enumerate(lines) if "MiB /" in line)
    for cell, verdict in [("ERR!   42C    P0   128W /  700W", "healthy"), ("ERR!  ERR! ERR!   N/A / N/A", "drain")]:
        lines[row] = f"|{cell} | 0MiB / 81559MiB | 0% Default |\n"
        assert check_text("".join(lines))["verdict"] == verdict


def test_a_process_cannot_name_itself_into_a_fault():
    process = "<processes><process_info><pid>7</pid><process_name>GPU is lost</process_name></process_info>"
    assert check_text(edited("query.xml", "<processes>", process))["verdict"] == "healthy"


@pytest.mark.parametrize(
    "message, verdict, findings",
    [
        ("Unable to determine the device handle for GPU0000:18:00.0: Unknown Error", "drain", ["gpu-unresponsive"]),
        ("Unable to determine the device handle for GPU2: 0000:18:00.0: Unknown Error", "drain", ["gpu-unresponsive"]),
        ("Unable to determine the device handle for GPU 0000:18:00.0: GPU is lost.  Reboot the system", "drain", ["gpu-off-bus"]),
        ("Failed to initialize NVML: Driver/library version mismatch\nNVML library version: 550.127", "drain", ["driver-mismatch"]),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure", "drain", ["driver-not-loaded"]),
        ("No devices were found", "drain", ["gpu-missing"]),
        ("WARNING: infoROM is corrupted at gpu 0000:18:00.0", "warn", ["inforom-corrupt"]),
        ("Failed to initialize NVML: Unknown Error", "unknown", []),
        ("Failed to initialize NVML: Insufficient Permissions", "unknown", []),
    ],
)
def test_nvidia_smi_failure_messages(message, verdict, findings):
    report = check_text(f"$ nvidia-smi\n{message}\n")
    assert (report["verdict"], report.ids) == (verdict, findings)
    assert all(finding["pci"] == (PCI[0] if "18:00" in message else None) for finding in report["findings"])


def test_nvlink_status_and_counters():
    assert check_text(listing(range(4), 12))["verdict"] == "healthy"
    report = check_text(listing(range(3), 18) + listing([3], 17) + "\t Link 17: <inactive>\n")
    assert (report["verdict"], report.only["gpu"], report.only["evidence"][0]["text"]) == ("drain", UUID[3], "inactive links: 17")
    assert check_text(listing([0]) + "\t Link 4: Replay Errors: 0\n\t Link 4: CRC Errors: 7000\n").outcome == ("warn", "nvlink-errors", "watch")


def test_nvlink_status_cut_off_is_no_link_down():
    whole = listing(range(4), 18)
    assert check_text(whole[:-60])["verdict"] == "unknown"
    assert check_text(whole[: whole.index("\t Link 9", len(whole) - 300)])["verdict"] == "unknown"


def test_a_loop_of_csv_rows_is_one_entry_for_each_gpu():
    report = check_text("index, temperature.gpu\n" + "".join(f"{row % 2}, {30 + row // 100}\n" for row in range(1000)))
    assert [gpu["temperature_c"] for gpu in report["gpus"]] == [39, 39]


def test_a_listing_and_a_log_are_joined_by_pci_address(tmp_path):
    log = write(tmp_path / "dmesg.log", dmesg("NVRM: Xid (PCI:0000:00:06): 95, Uncontained"))
    report = check(sample("query.xml"), log)
    assert report.only["gpu"] == report["gpus"][0]["uuid"] is not None
    assert report.only["summary"].startswith("GPU 0 ") and not report.why_unchecked("kernel-log")


def test_a_listing_and_a_log_are_joined_by_uuid():
    report = check_text(listing(range(4)) + dmesg(f"NVRM: GPU at PCI:{PCI[2][:-2]}: {UUID[2]}", xid(79, gpu=2)))
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["healthy", "healthy", "drain", "healthy"]


def test_folders_of_different_nodes_are_kept_apart(tmp_path):
    write(tmp_path / "a/list.txt", listing([0]))
    write(tmp_path / "a/dmesg", dmesg(xid(79)))
    write(tmp_path / "b/list.txt", listing([1]).replace("GPU 1", "GPU 0"))
    write(tmp_path / "b/dmesg", dmesg(0, "Linux version 6.8.0"))
    assert [node["verdict"] for node in check(tmp_path)["nodes"]] == ["drain", "healthy"]


def test_a_terminals_scrollback_with_several_commands():
    report = check_text(f"$ nvidia-smi\n{edited('table.txt')}$ nvidia-smi -L\n{edited('list.txt')}$ dmesg\n{dmesg('NVRM: Xid (PCI:0000:00:06): 79, x')}")
    assert (report["verdict"], len(report["gpus"])) == ("drain", 1) and report.only["gpu"]


def test_a_bug_report():
    text = sample("nvidia-bug-report.log").read_text()
    report = check_text(text)
    assert (report["node"], report["driver"], len(report["gpus"])) == ("gpu07", "550.54.15", 2)
    assert [(finding["id"], finding["pci"]) for finding in report["findings"]] == [("gpu-off-bus", PCI[1]), ("earlier-boot-fault", PCI[0])]
    assert report["findings"][0]["gpu"] == UUID[1]

    assert "cut off" in check_text(text[: text.index("dmesg:")]).err


def test_a_snapshot_of_format_version_1():
    assert check(sample("snapshot-v1.json")).outcome == ("drain", "memory-repair-pending", "reset-gpu")


def test_files_named_after_nodes_are_kept_apart(tmp_path):
    for name, second, pending in [("gpu01", 10, "Yes"), ("gpu02", 40, "No")]:
        write(tmp_path / f"{name}.csv", f"timestamp, pci.bus_id, remapped_rows.pending\n2026/03/01 12:00:{second}.000, {PCI[0]}, {pending}\n")
        write(tmp_path / f"{name}.dmesg", dmesg("hello"))
    assert [node["verdict"] for node in check(tmp_path)["nodes"]] == ["drain", "healthy"]
    assert check(tmp_path, "--node", "one")["verdict"] == "drain"


def test_a_loop_of_csv_rows_that_name_no_gpu():
    rows = "".join(f"2026/03/01 12:00:{row // 2:02}.00{row % 2}, 40\n" for row in range(100))
    assert len(check_text("timestamp, temperature.gpu\n" + rows)["gpus"]) == 2


@pytest.mark.parametrize("separator", [";", "\t", " , "])
def test_a_csv_saved_by_a_spreadsheet(separator):
    rows = [["index", "memory.total [MiB]", "remapped_rows.pending", ""], [""] * 4, ["0", '"81559 MiB"', "Yes", ""]]
    report = check_text("".join(separator.join(row) + "\n" for row in rows))
    assert (report["verdict"], [gpu["memory_total_mib"] for gpu in report["gpus"]]) == ("drain", [81559])
