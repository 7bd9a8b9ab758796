"""Metrics, the network port, site checks, notifications and top."""

import http.server
import json
import os
import pty
import shutil
import signal
import socket
import ssl
import subprocess
import threading

import pytest

from agents import eventually, parse_metrics
from support import DRIVER, GPUWARD, PCI, SHARED, UUID, needs_shared, write, xid

LOAD = {
    "sm_clock": 1410, "temperature": 61, "memory_temperature": 70, "power_w": 312.5, "energy_j": 9000, "utilization": 97,
    "memory_used_mib": 24, "encoder_percent": 3, "pcie_replays": 4, "rows_remapped_corrected": 2, "graphics_percent": 90,
    "sm_percent": 80, "tensor_percent": 45, "dram_percent": 30, "pcie_tx_mib_per_s": 2, "nvlink_tx_mib_per_s": 5,
    "nvlink_rx_mib_per_s": 7, "nvlink_mib_per_s": 5000,
}


def start_with_activity(agent):
    agent.start()
    eventually(lambda: agent.values("DCGM_FI_PROF_SM_ACTIVE"))


def test_dcgm_exporters_names_labels_and_units(agent, node):
    node.scenario({3: LOAD})
    start_with_activity(agent)
    series = {name.removeprefix("DCGM_FI_"): (labels, value) for name, labels, value in parse_metrics(agent.page()) if labels.get("gpu") == "3"}
    assert list(series["DEV_GPU_TEMP"][0].items()) == [
        ("gpu", "3"), ("UUID", UUID[3]), ("pci_bus_id", "00000000:5D:00.0"), ("device", "nvidia3"),
        ("modelName", "NVIDIA H100 80GB HBM3"), ("Hostname", "gpu07"), ("hostname", "gpu07"), ("DCGM_FI_DRIVER_VERSION", DRIVER),
    ]
    expected = {
        "DEV_SM_CLOCK": 1410, "DEV_GPU_TEMP": 61, "DEV_MEMORY_TEMP": 70, "DEV_POWER_USAGE": 312.5, "DEV_TOTAL_ENERGY_CONSUMPTION": 9e6,
        "DEV_GPU_UTIL": 97, "DEV_FB_USED": 24, "DEV_FB_FREE": 40, "DEV_ENC_UTIL": 3, "DEV_PCIE_REPLAY_COUNTER": 4, "DEV_XID_ERRORS": 0,
        "DEV_CORRECTABLE_REMAPPED_ROWS": 2, "PROF_GR_ENGINE_ACTIVE": 0.9, "PROF_SM_ACTIVE": 0.8, "PROF_PIPE_TENSOR_ACTIVE": 0.45,
        "PROF_DRAM_ACTIVE": 0.3, "PROF_PCIE_TX_BYTES": 2 << 20, "PROF_NVLINK_TX_BYTES": 5 << 20, "PROF_NVLINK_RX_BYTES": 7 << 20,
    }
    assert {name: series[name][1] for name in expected} == expected
    eventually(lambda: agent.values("DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL", gpu="3") == [pytest.approx(2 * 5000 * 1.024, rel=0.05)])


@needs_shared
def test_every_family_in_real_dcgm_exporter_pages_is_there_with_its_type(agent):
    start_with_activity(agent)
    theirs = {line for page in (SHARED / "corpus/dcgm-exporter").glob("*.prom") for line in page.read_text().splitlines() if line.startswith("# TYPE")}
    names = {line.split()[2] for line in theirs}
    ours = {line for line in agent.page().splitlines() if line.startswith("# TYPE") and line.split()[2] in names}
    assert len(names) > 20 and {line.split()[2] for line in ours} == names and ours <= theirs


def test_mig_instances(agent, node):
    halves = [{"profile": "1c.3g.40gb", "gpu_instance": 1, "memory_used_mib": 5, "sm_percent": 50}, {"profile": "1c.3g.40gb", "gpu_instance": 1}]
    node.scenario({0: {"nvlinks": 0, "mig": [*halves, {"profile": "1g.10gb"}]}})
    start_with_activity(agent)
    eventually(lambda: agent.values("DCGM_FI_PROF_SM_ACTIVE", gpu="0") == [0.5, 0])
    assert agent.values("DCGM_FI_DEV_FB_USED", UUID=UUID[0], GPU_I_PROFILE="3g.40gb", GPU_I_ID="1") == [5]
    assert agent.values("DCGM_FI_DEV_GPU_UTIL", gpu="0") == []
    node.scenario()
    eventually(lambda: agent.values("DCGM_FI_DEV_GPU_UTIL", gpu="0") == [0] and "GPU_I_ID" not in agent.page())


def test_what_cannot_be_read_is_absent(agent, node):
    start_with_activity(agent)
    node.scenario({0: {"errors": {"nvmlDeviceGetPowerUsage": 999}}, 1: {"errors": {"*": 15}}, 2: {"sm_percent": "unsupported"}})
    eventually(lambda: len(agent.values("DCGM_FI_DEV_POWER_USAGE")) == 6 and len(agent.values("DCGM_FI_PROF_SM_ACTIVE")) == 6)
    assert agent.values("DCGM_FI_DEV_GPU_TEMP", gpu="0") == [34] and agent.values("gpuward_gpu_present", uuid=UUID[1]) == [0]


def test_the_xid_gauge_shows_the_root_and_clears_while_the_counter_stays(agent, node):
    node.log(xid(31), xid(31), xid(62, gpu=1), xid(45, gpu=1), at=86390)
    agent.start()
    assert agent.values("DCGM_FI_DEV_XID_ERRORS")[:3] == [31, 62, 0]
    assert agent.values("DCGM_FI_DEV_XID_ERRORS", err_code="62", err_msg="PMU halted") == [62]
    node.uptime(90000)
    eventually(lambda: agent.values("DCGM_FI_DEV_XID_ERRORS")[:3] == [0, 62, 0])
    assert agent.values("gpuward_xid_total", code="31", pci=PCI[0]) == [2]


def test_a_counters_file(agent, node, tmp_path):
    rows = "# Clocks\r\nDCGM_FI_DEV_GPU_TEMP_CELSIUS ,  gauge, Hot, or not.\r\n\r\nDCGM_FI_DEV_GPU_TEMP_CELSIUS, gauge, again\r\nDCGM_FI_DEV_SERIAL, label, s\r\nDCGM_FI_DEV_CPU_UTIL_TOTAL, gauge, c\r\n"
    agent.configure(agent='host_label = "hostname"')
    agent.start("-f", write(tmp_path / "counters.csv", rows.encode("utf-16")))
    series = [one for one in parse_metrics(agent.page()) if one[0].startswith("DCGM")]
    assert {name for name, _, _ in series} == {"DCGM_FI_DEV_GPU_TEMP_CELSIUS"} and len(series) == 8
    assert list(series[0][1])[-2:] == ["hostname", "DCGM_FI_DEV_SERIAL"] and "Hot, or not." in agent.page()
    assert "DCGM_FI_DEV_CPU_UTIL_TOTAL" in agent.log and agent.status()["agent"]["unsupported_fields"] == ["DCGM_FI_DEV_CPU_UTIL_TOTAL"]

    done = node.run("agent", "--listen", "127.0.0.1:0", "-f", write(tmp_path / "bad.csv", "\nDCGM_FI_DEV_GPU_TEMP, gage, x\n"))
    assert done.returncode == 64 and "bad.csv:2: the type must be" in done.err


def test_nothing_on_the_port_changes_anything(agent):
    agent.start()
    assert [agent.request("/local/pause", method)[0] for method in ("POST", "GET")] == [405, 404]
    assert agent.request("/metrics", "HEAD") == (200, "") and agent.status()["agent"]["paused"] is False


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_other_users_may_read_the_socket_but_change_nothing(agent):
    agent.start()
    agent.state.chmod(0o755)
    folder = os.open(agent.state, os.O_RDONLY)

    def as_nobody(request):
        with socket.socket(socket.AF_UNIX) as client:
            os.fchdir(folder)
            os.seteuid(65534)
            try:
                client.connect("agent.sock")
            finally:
                os.seteuid(0)
            client.sendall(request + b" HTTP/1.1\r\n\r\n")
            return client.recv(20).split()[1]

    assert (as_nobody(b"GET /v1/status"), as_nobody(b"POST /local/pause")) == (b"200", b"403")


@pytest.fixture
def certificate(tmp_path):
    files = tmp_path / "cert.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files


def test_tls_and_a_bearer_token(agent, tmp_path, certificate):
    token = write(tmp_path / "token", "s3cret\r\n")
    agent.configure(agent=f'tls_certificate = "{certificate[0]}"\ntls_key = "{certificate[1]}"\ntoken_file = "{token}"')
    agent.start()
    tls = ssl.create_default_context(cafile=certificate[0])
    statuses = [agent.request("/metrics", headers={"Authorization": f"Bearer {word}"}, tls=tls)[0] for word in ("s3cret", "s3cre", "")]
    assert statuses == [200, 401, 401] and agent.request("/v1/status", tls=tls)[0] == 401
    assert agent.request("/healthz", tls=tls)[0] == 200
    with pytest.raises((OSError, http.client.HTTPException)):
        agent.request("/metrics")


def test_site_checks(agent, node, tmp_path):
    node.program("plugin", f'read status < {tmp_path}/status; echo "LOAD $1 | load=9"; exit $status')
    node.program("systemctl", f'read state < {tmp_path}/unit; echo $state; [ $state = active ]')
    files = {
        "plugin": (tmp_path / "status", "0\n", "2\n"),
        "unit munge": (tmp_path / "unit", "active\n", "failed\n"),
        "mount /my data": (node.root / "proc/mounts", "nfs:/d /my\\040data nfs rw 0 0\n", "none / tmpfs rw 0 0\n"),
        "link ib0": (node.root / "sys/class/net/ib0/operstate", "up\n", "down\n"),
    }
    for path, good, _ in files.values():
        write(path, good)
    (node.root / "my data").mkdir()
    checks = ['command]]\nname = "plugin"\nrun = ["plugin", "$(high); x"]', 'unit]]\nname = "munge"', 'mount]]\npath = "/my data"', 'link]]\nname = "ib0"', 'disk]]\npath = "/"\nmin_free_percent = 0']
    agent.configure("".join(f'[[site.{check}\nevery = "100ms"\n' for check in checks))
    agent.start()
    eventually(lambda: agent.values("gpuward_site_check_result") == [0] * 5)
    for name, (path, good, bad) in files.items():
        write(path, bad)
        finding = agent.wait_for("drain", "site-check")["findings"][0]
        assert finding["subject"] == name and (name != "plugin" or finding["evidence"][0]["text"] == "LOAD $(high); x")
        write(path, good)
        agent.wait_for("healthy")

    agent.configure('[[site.disk]]\npath = "/"\nmin_free_percent = 100\n')
    agent.process.send_signal(signal.SIGHUP)
    agent.wait_for("warn", "site-check")


def test_a_site_check_that_is_changed_while_it_runs_is_run_again(agent, node, tmp_path):
    node.program("plugin", f'[ $1 = old ] || exit 2; echo > {tmp_path}/running; while [ ! -e {tmp_path}/go ]; do {shutil.which("sleep")} 0.1; done')
    check = '[[site.command]]\nname = "a"\nrun = ["plugin", "{}"]\nevery = "1h"\ntimeout = "1m"\n'
    agent.configure(check.format("old"))
    agent.start()
    eventually((tmp_path / "running").exists)
    agent.configure(check.format("new"))
    agent.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in agent.log)
    write(tmp_path / "go", "")
    agent.wait_for("drain", "site-check")


def test_a_broken_site_check_is_unchecked_and_leaves_no_children(agent, node):
    node.program("stuck", f"{shutil.which('sleep')} 600")
    agent.configure('[[site.command]]\nname = "a"\nrun = "stuck"\nevery = "100ms"\ntimeout = "200ms"\n[[site.command]]\nname = "b"\nrun = "absent"\n')
    status = agent.start().wait_rounds(20)
    assert status["verdict"] == "healthy" and len(agent.children()) <= 3
    assert [gap["why"] for gap in status["unchecked"]] == ["it gave no answer in 0.2 s", "it is not installed"]


def test_a_site_pattern_in_the_kernel_log(agent, node):
    node.file("etc/hostname", 'gpu"07\\\n')
    agent.configure('[[site.log]]\nname = "lustre \\"x\\""\npattern = "^LustreError: .* evicted"\nseverity = "critical"\nlasts = "10m"\n')
    agent.start()
    node.log("LustreError: client was evicted", at=86400)
    agent.wait_for("drain", "site-log-pattern")
    assert agent.values("gpuward_finding", subject='lustre \\"x\\"') == [1] and agent.values("DCGM_FI_DEV_GPU_TEMP", Hostname='gpu\\"07\\\\')
    node.uptime(90000)
    agent.wait_for("healthy")


@pytest.fixture
def webhook():
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = server.status
            (server.heard if status == 200 else server.refused).append(body)
            self.send_response(status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.status, server.heard, server.refused = 200, [], []
    threading.Thread(target=lambda: server.serve_forever(0.05), daemon=True).start()
    yield server
    server.shutdown()


def test_a_webhook_and_a_command_hear_once_of_opening_and_once_of_clearing(agent, node, webhook, tmp_path):
    node.program("tell", f"{shutil.which('cat')} >> {tmp_path}/told")
    told = write(tmp_path / "told", "")
    agent.configure(f'[[notify]]\nwebhook = "http://127.0.0.1:{webhook.server_port}/secret"\n[[notify]]\ncommand = ["tell"]\nmin_severity = "critical"\n')
    webhook.status = 503
    node.scenario({1: {"remap_pending": 1}, 2: {"temperature": 95}})
    agent.start()
    eventually(lambda: webhook.refused and agent.values("gpuward_notifications_waiting") == [2])
    agent.kill()
    assert "secret" not in agent.log

    webhook.status = 200
    agent.start().wait_rounds()
    node.scenario({2: {"temperature": 95}})
    agent.wait_for("warn", "thermal-slowdown")
    eventually(lambda: agent.values("gpuward_notifications_waiting") == [0])
    heard = [(body["event"], body["incident"]["finding"]["id"]) for body in webhook.heard]
    assert heard == [("opened", "memory-repair-pending"), ("opened", "thermal-slowdown"), ("cleared", "memory-repair-pending")]
    assert webhook.heard[0]["text"] == "gpu07: critical: GPU 1 has a row remap pending (reset-gpu)"
    assert [line.strip() for line in told.read_text().splitlines() if '"event"' in line] == ['"event": "opened",', '"event": "cleared",']


@pytest.mark.parametrize("trusted", [True, False])
def test_a_webhook_over_tls_must_be_trusted(agent, node, webhook, certificate, trusted):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    accept = webhook.get_request
    webhook.get_request = lambda: (context.wrap_socket(accept()[0], server_side=True), ("", 0))
    if trusted:
        node.env["SSL_CERT_FILE"] = str(certificate[0])
    agent.configure(f'[[notify]]\nwebhook = "https://localhost:{webhook.server_port}/"\n')
    node.log(xid(79))
    agent.start()
    eventually(lambda: webhook.heard or "cannot notify" in agent.log)
    assert bool(webhook.heard) == trusted


@pytest.mark.parametrize("with_agent", [True, False])
def test_top(agent, node, with_agent):
    node.file("proc/4242/comm", "train\x1b[2J\n")
    node.scenario({0: {**LOAD, "processes": [{"pid": 4242, "memory_mib": 24}]}, 1: {"remap_pending": 1}})
    if with_agent:
        agent.start()
    done = agent.run("top")
    assert done.returncode == 2 and "97%" in done.out and "row remap pending" in done.out and "train\\x1b[2J" in done.out
    assert ("no agent" in done.out) != with_agent

    ours, theirs = pty.openpty()
    command = [GPUWARD, "top", "--root", node.root, "--state-dir", agent.state]
    top = subprocess.Popen(command, stdin=theirs, stdout=theirs, env={**node.env, "TERM": "xterm"})
    screen = b""
    while screen.count(b"Utilisation") < 2:
        screen += os.read(ours, 65536)
    os.write(ours, b"q")
    while b"\x1b[?1049l" not in screen:
        screen += os.read(ours, 65536)
    assert top.wait(20) == 0
