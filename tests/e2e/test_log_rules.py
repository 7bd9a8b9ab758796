"""What kernel and Fabric Manager logs mean: single events, cascades, boots and hosts."""

import json

import pytest

from support import PCI, UUID, check, check_text, dmesg, recovery, sxid, write, xid

LOADED = "NVRM: loading NVIDIA UNIX Open Kernel Module for x86_64  570.158.01  Release Build"
BOOTED = "Linux version 6.8.0-79-generic"


def link5(code, grade, info, status, gpu=0):
    return xid(code, f"UNIT {grade} XC0 i0 Link 01 ({info:#010x} {status:#010x} 0x00000000)", gpu)


def aer(severity, driver="nvidia", address=PCI[0]):
    return f"{driver} {address}: PCIe Bus Error: severity={severity}, type=Physical Layer, (Receiver ID)"


def syslog(*lines, host="gpu07"):
    return "".join(f"{stamp} {host} kernel: {message}\n" for stamp, message in lines)


@pytest.mark.parametrize(
    "entries, outcome",
    [
        ([xid(31)], ("healthy", "application-fault", "check-application")),
        ([xid(45)], ("healthy", "channel-cleanup", "none")),
        ([xid(38)], ("healthy", "gpu-notice", "none")),
        ([xid(165)], ("warn", "gpu-event", "watch")),
        ([xid(999)], ("warn", "unknown-code", "watch")),
        ([xid(54)], ("drain", "gpu-power-cable", "service-hardware")),
        ([xid(63)], ("warn", "memory-repair-recorded", "watch")),
        ([xid(63), recovery(4)], ("drain", "memory-repair-recorded", "reset-gpu")),
        ([xid(92)], ("warn", "ecc-correctable", "watch")),
        ([xid(94, "Contained: SM (0x1). RST: No, D-RST: No")], ("warn", "ecc-contained", "check-application")),
        ([xid(94, "Contained: SM (0x1). RST: No, D-RST: Yes")], ("drain", "ecc-contained", "reset-gpu")),
        ([xid(48), xid(171), xid(64), xid(45)], ("drain", "ecc-uncorrectable", "service-hardware")),
        ([xid(109, "pid=1, name=a, Ch 8"), xid(109, "pid=2, name=a, Ch 8")], ("warn", "context-switch-timeout", "check-application")),
        ([xid(109, "pid=1, name=a, Ch 8"), 9000, xid(109, "pid=2, name=b, Ch 8")], ("drain", "context-switch-timeout", "reset-gpu")),
        ([xid(120)], ("drain", "firmware-fault", "reset-gpu")),
        ([xid(119), 1060, xid(79)], ("drain", "firmware-fault", "reboot")),
        ([xid(155)], ("warn", "nvlink-errors", "watch")),
        ([xid(155), recovery(1)], ("drain", "nvlink-errors", "reset-gpu")),
        ([recovery(2, gpu) for gpu in range(8)], ("drain", "recovery-needed", "reboot")),
        ([recovery(5)], ("warn", "recovery-needed", "watch")),
        ([xid(74, "NVLink: fatal error detected on link 3(0x0, 0x0, 0x10000, 0x0, 0x0, 0x0, 0x0)")], ("drain", "nvlink-fault", "reset-gpu")),
        ([xid(74, "NVLink: error detected on link 3(0x800000, 0x0, 0x0, 0x0, 0x0, 0x0, 0x0)")], ("warn", "nvlink-errors", "watch")),
        ([link5(145, "Nonfatal", 0x040868E2, 8)], ("warn", "nvlink-errors", "watch")),
        ([link5(145, "Nonfatal", 0x040868E2, 8), recovery(4)], ("drain", "nvlink-errors", "reset-gpu")),
        ([link5(146, "Fatal", 0x03F00000, 1)], ("drain", "nvlink-fault", "reset-gpu")),
        ([link5(144, "Fatal", 0x21, 2), xid(48), xid(45)], ("drain", "nvlink-fault", "reset-gpu")),
        ([sxid(11012, "Non-fatal, Link 1 single bit")], ("healthy", "nvswitch-errors", "watch")),
        ([sxid(19055)], ("warn", "nvswitch-errors", "watch")),
        ([sxid(11001, "Non-fatal, Link 1 x")], ("warn", "nvswitch-errors", "watch")),
        ([sxid(10003, "Non-fatal, x")], ("drain", "nvswitch-fault", "reboot")),
        ([sxid(99001, "Non-fatal, x")], ("warn", "unknown-code", "watch")),
        ([sxid(99001)], ("drain", "nvswitch-fault", "reboot")),
        ([f"NVRM: GPU {PCI[0]}: GPU has fallen off the bus."], ("drain", "gpu-off-bus", "reboot")),
        ([f"NVRM: GPU {PCI[0]}: RmInitAdapter failed! (0x24:0x72:1568)"], ("drain", "gpu-init-failed", "reboot")),
        ([f"NVRM: GPU {PCI[0]}: GPU does not have the necessary power cables connected."], ("drain", "gpu-power-cable", "service-hardware")),
        ([aer("Correctable")], ("healthy", "pcie-errors", "watch")),
        ([aer("Correctable")] * 100, ("warn", "pcie-errors", "watch")),
        ([aer("Uncorrectable (Non-Fatal)"), f"nvidia {PCI[0]}: AER: can't recover (no callback)"], ("warn", "pcie-errors", "watch")),
        ([aer("Uncorrectable (Fatal)")], ("drain", "pcie-fault", "reboot")),
        ([aer("Uncorrectable (Fatal)"), 1030, xid(79)], ("drain", "gpu-off-bus", "reboot")),
    ],
    ids=lambda value: None if isinstance(value, tuple) else value[0][-40:],
)
def test_events(entries, outcome):
    assert check_text(dmesg(*entries)).outcome == outcome


def test_an_unknown_code_says_so():
    assert "not in the catalogue" in check_text(dmesg(xid(999))).only["summary"]


@pytest.mark.parametrize(
    "log",
    [
        dmesg(aer("Uncorrectable (Fatal)", "nvme", "0000:81:00.0"), "nvme 0000:81:00.0: AER: can't recover"),
        dmesg(f"Out of memory: Killed process 7 ({xid(79)})"),
        f"Mar  1 12:00:00 gpu07 mallory[7]: {xid(79)}\n",
        json.dumps({"_TRANSPORT": "syslog", "SYSLOG_IDENTIFIER": "kernel", "MESSAGE": xid(79)}),
    ],
)
def test_lines_that_are_not_about_a_gpu(log):
    report = check_text(log)
    assert (report["verdict"], report["findings"], report["codes_seen"]) == ("healthy", [], {})


def test_xid_13_in_one_place_over_separate_runs_points_at_the_gpu():
    def runs(*places):
        return dmesg(*[entry for run, gpc in enumerate(places) for entry in (1000 * run + 1000, xid(13, f"Warp Exception on (GPC {gpc}, TPC 2, SM 0): x"))])

    assert check_text(runs(4, 4, 4)).outcome == ("warn", "repeated-sm-fault", "watch")
    assert check_text(runs(4, 1, 4)).only["id"] == "application-fault"


def test_a_cascade_across_devices_is_one_finding():
    peers = [entry for gpu in (1, 2) for entry in (xid(74, "NVLink: fatal error", gpu), xid(45, gpu=gpu), recovery(2, gpu))]
    report = check_text(dmesg(sxid(20034), xid(79), *peers, recovery(2, 3)))
    assert (report.only["code"], report.only["pci"]) == ("xid:79", PCI[0])
    assert report.only["consequences"] == ["sxid:20034", "xid:74", "xid:45", "xid:154"]
    assert [gpu["verdict"] for gpu in report["gpus"]] == ["drain", "drain", "drain", "healthy"]


def test_unrelated_faults_stay_apart_and_come_worst_first_then_earliest():
    report = check_text(dmesg(xid(31), xid(63, gpu=1), xid(95, gpu=2), xid(119, gpu=3)))
    assert [finding["code"] for finding in report["findings"]] == ["xid:95", "xid:119", "xid:63", "xid:31"]


def test_an_application_fault_is_not_blamed_for_the_drivers_demand():
    assert check_text(dmesg(xid(31), recovery(1)))["findings"][0]["code"] == "xid:154"


def test_a_storm_is_one_finding_with_its_count():
    report = check_text("".join(f"[{1000 + line}.000000] {xid(95, f'pid={line}, name=a, x')}\n" for line in range(50000)))
    assert (report.only["log_lines"], report["codes_seen"]) == (50000, {"xid:95": 50000})


def test_the_lines_that_trail_an_sxid_are_not_counted_again():
    assert check_text(dmesg(sxid(20034), sxid(20034, "Severity 1 Engine"), sxid(20034, "Data {0x0}")))["codes_seen"] == {"sxid:20034": 1}


@pytest.mark.parametrize(
    "entries, verdict",
    [
        ([xid(95), recovery(1), 2000, recovery(0, before=1)], "healthy"),
        ([xid(95), recovery(1), 2000, recovery(0, gpu=1, before=1)], "drain"),
        ([xid(95), recovery(1), 2000, recovery(0, before=1), 3000, xid(95)], "drain"),
        ([xid(119), 2000, LOADED], "warn"),
        ([xid(79), 2000, LOADED], "drain"),
        (["NVRM: API mismatch: the client has the version 1.2, but", 2000, LOADED], "healthy"),
    ],
)
def test_cures_within_one_boot(entries, verdict):
    assert check_text(dmesg(*entries))["verdict"] == verdict


def journal(boot, seconds, message):
    entry = {"_TRANSPORT": "kernel", "_BOOT_ID": boot, "__REALTIME_TIMESTAMP": str(seconds * 10**6), "MESSAGE": message}
    return json.dumps(entry) + "\n"


REBOOTS = {
    "banner": lambda fault: syslog(("Mar  1 12:00:00", fault), ("Mar  1 12:09:00", BOOTED)),
    "marker": lambda fault: syslog(("Mar  1 12:00:00", fault)) + "-- Reboot --\n" + syslog(("Mar  1 12:09:00", LOADED)),
    "uptime": lambda fault: syslog(("Mar  1 12:00:00", f"[9000.000000] {fault}"), ("Mar  1 12:09:00", f"[  20.000000] {LOADED}")),
    "new year": lambda fault: syslog(("Dec 31 23:58:00", f"[9000.000000] {fault}"), ("Jan  1 00:09:00", f"[  20.000000] {LOADED}")),
    "dmesg": lambda fault: dmesg(fault, 0, BOOTED),
    "boot id": lambda fault: journal("a", 1700000000, fault) + journal("b", 1700000900, LOADED),
    "newest first": lambda fault: syslog(("Mar  1 12:09:00", LOADED)) + "-- Boot 1f --\n" + syslog(("Mar  1 12:00:00", fault)),
}


@pytest.mark.parametrize("shape", REBOOTS)
def test_a_reboot_cures_a_lost_gpu_but_not_a_failed_remap(shape):
    report = check_text(REBOOTS[shape](xid(79)))
    assert (report.outcome, report["codes_seen"]) == (("healthy", "earlier-boot-fault", "none"), {"xid:79": 1})
    assert check_text(REBOOTS[shape](xid(64))).outcome == ("drain", "row-remap-failed", "service-hardware")


@pytest.mark.parametrize(
    "log",
    [
        syslog(("Mar  1 12:09:00", f"[9000.000000] {xid(79)}"), ("Mar  1 09:39:20", f"[  20.000000] {LOADED}")),
        syslog(("Mar  1 12:09:00", xid(79))) + "-- Boot 1f --\n" + syslog(("Mar  1 11:00:00", LOADED)),
        dmesg(9000, xid(79), 8999, "a line logged slightly out of order"),
    ],
)
def test_a_log_out_of_order_is_no_reboot(log):
    assert check_text(log)["verdict"] == "drain"


def test_a_failed_remap_leaves_with_its_gpu():
    before = [f"NVRM: GPU at PCI:{PCI[0][:-2]}: {UUID[0]}", xid(64), 0, BOOTED]
    assert check_text(dmesg(*before, f"NVRM: GPU at PCI:{PCI[0][:-2]}: {UUID[1]}"))["verdict"] == "healthy"
    assert check_text(dmesg(*before, f"NVRM: GPU at PCI:{PCI[2][:-2]}: {UUID[0]}")).only["pci"] == PCI[2]


@pytest.mark.parametrize("order", [1, -1])
def test_rotated_logs_are_ordered_by_their_clocks(tmp_path, order):
    old = write(tmp_path / "kern.log.1", syslog(("Dec 30 12:00:00", f"[9000.000000] {xid(79)}")))
    same_boot = write(tmp_path / "same.log", syslog(("Dec 30 13:00:00", "[12600.000000] hello")))
    next_boot = write(tmp_path / "kern.log", syslog(("Jan  2 08:00:00", "[  30.000000] hello")))
    assert check(*[old, same_boot][::order])["verdict"] == "drain"
    assert check(*[old, next_boot][::order])["verdict"] == "healthy"


def test_hosts_in_one_log_are_kept_apart():
    log = syslog(("Mar  1 12:00:00", xid(79)), host="gpu01") + syslog(("Mar  1 12:05:00", BOOTED), host="gpu02")
    report = check_text(log)
    assert (report["verdict"], report["node"], report.only["node"]) == ("drain", None, "gpu01")
    assert [(node["node"], node["verdict"]) for node in report["nodes"]] == [("gpu01", "drain"), ("gpu02", "healthy")]
    assert check_text(log, "--node", "gpu02")["verdict"] == "healthy"


def test_a_fault_deep_in_a_large_log_keeps_its_line_number_and_its_boot():
    noise = dmesg(*["eth0: renamed from veth37611c0"] * 60000)
    assert check_text(noise + dmesg(2000, xid(79), 3000, "x")).only["evidence"][0]["source"] == "stdin:60001"
    assert check_text(noise + dmesg(9000, xid(79), 5, *["early in a boot that lost its banner"] * 9000))["verdict"] == "healthy"


def fabric_manager(*messages):
    return "".join(f"[Mar 01 2026 12:00:{second:02}] [INFO] [tid 1803] {message}\n" for second, message in enumerate(messages))


def test_fabric_manager_logs():
    started = "Fabric Manager version 550.54.15 is running with the following configuration options"
    working = "Successfully configured all the available GPUs and NVSwitches to route NVLink traffic."
    refused = "fabric manager NVIDIA GPU driver interface version 550.54.15 don't match with driver version 550.90.07. Please update"
    fatal = "detected NVSwitch fatal error 20034 on fid 0 on NVSwitch pci bus id 00000000:86:00.0 physical id 3 port 33"

    assert check_text(fabric_manager(started, working))["findings"] == []
    assert check_text(fabric_manager(started, refused)).outcome == ("drain", "fabric-manager-mismatch", "fix-driver")
    assert check_text(fabric_manager(started, refused, started, working))["findings"] == []
    finding = check_text(fabric_manager(started, working, fatal)).only
    assert (finding["code"], finding["pci"], finding["severity"]) == ("sxid:20034", "0000:86:00.0", "critical")


def test_fabric_manager_failing_for_want_of_switches_is_no_fault():
    log = (
        "Mar  1 12:00:00 gpu07 nv-fabricmanager[9]: failed with error:WARNING Nothing to do [NV_WARN_NOTHING_TO_DO]\n"
        "Mar  1 12:00:00 gpu07 systemd[1]: Failed to start NVIDIA fabric manager service.\n"
    )
    assert check_text(log)["findings"] == []
    assert check_text(log.splitlines()[1]).outcome == ("warn", "fabric-manager-down", "fix-driver")


@pytest.mark.parametrize(
    "log",
    [
        dmesg(xid(79)) + f"$ cat /proc/version\n{BOOTED}\n",
        dmesg(90000, xid(79)) + "root@gpu07:~# dmesg | grep -i nvidia\n" + dmesg(20, "nvidia: loading out-of-tree module"),
        dmesg(xid(79)) + fabric_manager("Fabric Manager version 550.54.15 is running"),
        syslog(("Mar  1 08:00:00", BOOTED), ("Mar  1 09:00:00", xid(79)), ("Mar  1 09:00:12", LOADED)),
        "gpu[01-02]: " + dmesg(90000, xid(79)) + "gpu[03-04]: " + dmesg(20, LOADED),
        syslog(("Mar  1 01:00:00", f"[18.000000] {xid(79)}"), ("Mar  1 09:00:10", "[28.000000] after the clock was set")),
    ],
)
def test_what_only_looks_like_a_reboot(log):
    assert check_text(log)["verdict"] == "drain"


@pytest.mark.parametrize("uptime", [16, 400])
def test_a_reboot_that_only_the_two_clocks_together_show(uptime):
    assert check_text(syslog(("Mar  1 09:00:00", f"[18.000000] {xid(79)}"), ("Mar  3 09:00:00", f"[{uptime}.000000] {LOADED}")))["verdict"] == "healthy"


@pytest.mark.parametrize(
    "prefix",
    ["[2026-03-01 09:00:00] [Sun Mar  1 09:00:00 2026] ", "kern: warning: [2026-03-01T09:00:00.1Z]: ", "Mar  1 09:00:00 gpu07 vmunix: ", "> "],
)
def test_an_xid_in_unusual_framing(prefix):
    assert check_text(prefix + xid(79))["codes_seen"] == {"xid:79": 1}


def test_a_failed_probe():
    failed = "NVRM: The NVIDIA probe routine failed for 1 device(s)."
    assert check_text(dmesg(failed, LOADED)).outcome == ("warn", "gpu-init-failed", "watch")
    assert check_text(dmesg(failed, "NVRM: None of the NVIDIA devices were initialized."))["verdict"] == "drain"


def test_a_restart_of_fabric_manager_is_not_taken_for_a_reboot():
    started = "Fabric Manager version 550.54.15 is running"
    log = fabric_manager(started, "detected NVSwitch fatal error 20034 on fid 0 on NVSwitch pci bus id 00000000:86:00.0", started)
    assert check_text(log).outcome == ("warn", "nvswitch-fault", "watch")
