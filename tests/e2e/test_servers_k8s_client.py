"""Each kind of credential against a real API server, and its rarer answers from a stand-in."""

import base64
import contextlib
import http.server
import json
import select
import socket
import socketserver
import subprocess
import threading
import tomllib

import pytest

from kubernetes_fleet import CHART
from rigs import need
from support import GPUWARD, PROJECT, at_scale, run, write


def list_nodes(*arguments, **env):
    return run("node", "list", "--json", "--scheduler", "kubernetes", *arguments, env=env)


def names(done):
    assert done.returncode == 0, done.err
    return [node["node"] for node in json.loads(done.out)["nodes"]]


def encoded(path):
    return base64.b64encode(path.read_bytes()).decode()


@contextlib.contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.fixture
def certificate(k8s, tmp_path):
    k8s.add_node("gpu-1")
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/O=system:masters/CN=ada",
         "-CA", k8s.authority, "-CAkey", k8s.folder / "tls.key", "-keyout", tmp_path / "ada.key", "-out", tmp_path / "ada.crt"], check=True, capture_output=True,
    )
    return tmp_path / "ada.crt", tmp_path / "ada.key"


def test_contexts_and_certificates_from_several_files_as_people_save_them(k8s, certificate, tmp_path):
    first = write(tmp_path / "first", f"""\
current-context: stale
contexts:
- {{name: stale, context: {{cluster: lab, user: old}}}}
- name: "2024"
  context: &files {{cluster: lab, user: files}}
- name: data
  context: {{<<: *files, user: data}}
users:
- {{name: old, user: {{token: wrong-secret}}}}
- {{name: files, user: {{client-certificate: ada.crt, client-key: ./ada.key}}}}
""".replace("\n", "\r\n").encode("utf-16"))
    second = write(tmp_path / "more/second", f"""\
current-context: data
clusters:
- {{name: lab, cluster: {{server: "https://localhost:{k8s.port}/", tls-server-name: 127.0.0.1, certificate-authority-data: {encoded(k8s.authority)}}}}}
users:
- {{name: files, user: {{token: hidden-by-the-first}}}}
- {{name: data, user: {{client-certificate-data: {encoded(certificate[0])}, client-key-data: {encoded(certificate[1])}}}}}
""")
    both = f"{first}:{tmp_path}/absent:{second}"
    assert names(list_nodes("--context", "2024", KUBECONFIG=both)) == names(list_nodes("--context", "data", KUBECONFIG=both)) == ["gpu-1"]
    stale = list_nodes(KUBECONFIG=both)
    assert (stale.returncode, stale.err) == (3, f"gpuward: cannot list nodes: the credentials from context stale of {first} have expired, or are wrong\n")
    assert "there is no context 'prod'; it has stale, 2024, data" in list_nodes("--context", "prod", KUBECONFIG=both).err


def test_the_servers_certificate_is_verified(k8s, certificate):
    def attempt(**cluster):
        return list_nodes("--kubeconfig", k8s.write_kubeconfig("tls", {"token": k8s.token}, **cluster))

    assert "certificate verify failed: self-signed" in attempt(**{"certificate-authority": str(certificate[0])}).err
    assert "certificate verify failed: self-signed" in attempt(**{"certificate-authority": ""}).err
    assert "certificate verify failed: hostname mismatch" in attempt(server=f"https://localhost:{k8s.port}").err
    assert names(attempt(**{"certificate-authority": "", "insecure-skip-tls-verify": True})) == ["gpu-1"]


def test_an_exec_plugin_is_run_again_when_its_credential_is_refused(k8s, certificate, tmp_path):
    def with_plugin(script, **more):
        write(tmp_path / "plugin", f"#!/bin/sh\n{script}\n").chmod(0o755)
        plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": str(tmp_path / "plugin"), "args": ["a b"], "env": [{"name": "GOOD", "value": k8s.token}]}
        return list_nodes("--kubeconfig", k8s.write_kubeconfig("exec", {"exec": {**plugin, **more}}))

    rotates = f"""[ -e {tmp_path}/asked ] || GOOD=cached; echo "$1 $KUBERNETES_EXEC_INFO" >> {tmp_path}/asked
echo '{{a warning}}' >&2; printf '{{\\n "status": {{"token": "%s"}}\\n}}\\n' $GOOD"""
    assert names(with_plugin(rotates)) == ["gpu-1"]
    assert (tmp_path / "asked").read_text() == 'a b {"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","spec":{"interactive":false}}\n' * 2
    answer = write(tmp_path / "answer", json.dumps({"status": {"clientCertificateData": certificate[0].read_text(), "clientKeyData": certificate[1].read_text()}}))
    assert names(with_plugin(f"cat {answer}")) == ["gpu-1"]
    assert with_plugin("echo please log in >&2; exit 1").err.endswith("plugin exited with status 1: please log in\n")
    assert with_plugin("", command="absent-login", installHint="get it from IT").err.endswith("absent-login is not installed: get it from IT\n")


def test_a_pod_uses_its_service_account(k8s, tmp_path):
    need("unshare", root=True)
    k8s.add_node("gpu-1")
    for name, content in {"token": k8s.token, "ca.crt": k8s.authority.read_text(), "namespace": "gpuward"}.items():
        write(tmp_path / "run/secrets/kubernetes.io/serviceaccount" / name, content)
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /var/run && exec "$@"', tmp_path / "run", GPUWARD, "node", "list", "--scheduler", "kubernetes"],
        env={"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(k8s.port), "PATH": "/usr/bin:/bin"}, capture_output=True, text=True,
    )
    assert (done.returncode, done.stderr, "gpu-1" in done.stdout) == (0, "", True)


def test_a_missing_permission_names_the_verb_and_the_resource(k8s):
    done = list_nodes("--kubeconfig", k8s.write_kubeconfig("as", {"token": k8s.token, "as": "student"}))
    assert (done.returncode, done.err.split(": ")[1]) == (3, "cannot list nodes") and 'User "student" cannot list' in done.err


def test_long_lists_come_whole_through_a_proxy(k8s):
    for number in range(520):
        k8s.call("POST", "/api/v1/nodes", {"metadata": {"name": f"n{number:03}"}})
    tunnels = []

    class Proxy(http.server.BaseHTTPRequestHandler):
        def do_CONNECT(self):
            tunnels.append(self.path)
            self.send_response(200)
            self.end_headers()
            with socket.create_connection(("127.0.0.1", k8s.port)) as server:
                other = {server: self.connection, self.connection: server}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                    other[source].sendall(data)

    with serving(Proxy) as url:
        listed = names(list_nodes("--kubeconfig", k8s.write_kubeconfig("proxy", {"token": k8s.token}, **{"proxy-url": url})))
    assert (listed, tunnels) == ([f"n{number:03}" for number in range(520)], [f"127.0.0.1:{k8s.port}"])


@pytest.mark.parametrize(("cordoned_meanwhile", "status", "patches"), [(False, 0, ["1", "2"]), (True, 3, ["1"])])
def test_an_overload_is_waited_out_and_a_conflict_is_read_afresh(tmp_path, cordoned_meanwhile, status, patches):
    node = {"metadata": {"name": "gpu-1", "resourceVersion": "1"}, "spec": {}}
    overloads, patched = [429, 429], []

    class Server(http.server.BaseHTTPRequestHandler):
        def answer(self, code, body):
            self.send_response(code)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            assert self.path.startswith("/k8s/c-1/api/v1/nodes") and "Authorization" not in self.headers
            self.answer(overloads.pop() if overloads else 200, {"items": [node]} if "?" in self.path else node)

        def do_PATCH(self):
            patched.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["metadata"]["resourceVersion"])
            node["metadata"]["resourceVersion"], node["spec"]["unschedulable"] = "2", cordoned_meanwhile
            self.answer(200 if patched[-1] == "2" else 409, {})

    with serving(Server) as url:
        config = f"{{current-context: c, contexts: [{{name: c, context: {{cluster: c, user: u}}}}], users: [{{name: u, user: {{token: t}}}}], clusters: [{{name: c, cluster: {{server: '{url}/k8s/c-1'}}}}]}}"
        done = run("node", "drain", "gpu-1", "--kubeconfig", write(tmp_path / "config", config))
    assert (done.returncode, patched) == (status, patches), done.out


@pytest.mark.parametrize(("text", "error"), [
    ("users:\n- name: a\n user: secret", "line 3: did not find expected key"),
    ("just words", "it is no kubeconfig"),
    ("", "no context is chosen"),
    ("{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: '127.0.0.1:1', certificate-authority-data: DATA+OMITTED}}]}", "without --raw"),
    ("a: " + "[" * 200, "line 1: it is nested more than 100 deep"),
])
def test_a_bad_kubeconfig_is_named_with_the_place_and_the_cause(tmp_path, text, error):
    done = list_nodes("--kubeconfig", write(tmp_path / "config", text))
    assert (done.returncode, f"{tmp_path}/config: " in done.err, error in done.err, "secret" in done.err) == (3, True, True, False), done.err


def test_the_chart_is_sound_and_refuses_a_mistyped_mode(k8s, k8s_fleet):
    assert "0 chart(s) failed" in k8s.tool("helm", "lint", "--strict", "--kube-version", "1.34.0", CHART)
    monitored = k8s_fleet.render(serviceMonitor={"enabled": True, "labels": {"release": "prometheus"}})
    assert "kind: ServiceMonitor" in monitored and "\n    release: prometheus\n" in monitored
    with pytest.raises(AssertionError, match="mode"):
        k8s_fleet.render(mode="ful")


def test_the_chart_leads_to_a_hub_and_gives_the_right_to_cordon_only_with_orders(k8s, k8s_fleet):
    uplink = {"hubs": ["https://hub.example:9410"], "tokenSecret": "join", "ca": "first\nsecond\n", "settings": {"cluster": "east"}}
    plain, ordered = (k8s_fleet.render(uplink=uplink | {"allow": allow}) for allow in ([], ["drain"]))
    made = {each["kind"]: each for each in json.loads(k8s.kubectl("apply", "--dry-run=server", "-o", "json", "-f", "-", stdin=ordered))["items"]}
    files, pod = made["ConfigMap"]["data"], made["DaemonSet"]["spec"]["template"]["spec"]
    paths = {"token_file": "/etc/gpuward-join/token", "ca_file": "/etc/gpuward/hub-ca.crt"}
    assert tomllib.loads(files["gpuward.toml"])["uplink"] == {"hubs": uplink["hubs"], "allow": ["drain"], "cluster": "east", **paths}
    assert files["hub-ca.crt"] == uplink["ca"] and {"name": "join", "mountPath": "/etc/gpuward-join", "readOnly": True} in pod["containers"][0]["volumeMounts"]
    assert [volume["secret"]["secretName"] for volume in pod["volumes"] if "secret" in volume] == ["join"]
    assert [("may not cordon" in text, "[nodes], verbs: [patch]" in text) for text in (plain, ordered)] == [(True, False), (False, True)]


@at_scale
def test_the_image_has_every_library_that_the_binary_needs():
    need("dpkg")
    in_base = {"libc6", "libstdc++6", "libgcc-s1", "zlib1g"}
    installed = set((PROJECT / "Containerfile").read_text().split("--no-install-recommends")[-1].splitlines()[0].split())
    needed = [line.split()[1] for line in subprocess.check_output(["objdump", "-p", GPUWARD], text=True).splitlines() if "NEEDED" in line]
    owners = [{line.split(":")[0] for line in subprocess.check_output(["dpkg", "-S", f"*/{name}"], text=True).splitlines()} for name in needed]
    assert owners and [its for its in owners if not its & (in_base | installed)] == []
