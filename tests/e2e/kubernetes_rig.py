"""A real etcd, API server and scheduler on loopback. No kubelet runs, so the tests write nodes' and pods' status."""

import contextlib
import json
import os
import secrets
import ssl
import subprocess
import urllib.error
import urllib.request

import pytest

from agents import eventually, free_port
from rigs import need
from support import PROJECT, run, write

PROGRAMS = PROJECT / ".cache/k8s/bin"


def pod(name, gpus=1, node=None, namespace="default", resource="nvidia.com/gpu", metadata=None, **spec):
    container = {"name": "main", "image": "trainer", "resources": {"limits": {resource: gpus} if gpus else {}}}
    return {
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace, **(metadata or {})},
        "spec": {"containers": [container], **({"nodeName": node} if node else {}), **spec},
    }


class Kubernetes:
    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.token = secrets.token_hex(16)
        self.processes = {}
        self.commands = {}
        self.authority = folder / "tls.crt"

    def start(self):
        need(*(str(PROGRAMS / name) for name in ("etcd", "kube-apiserver", "kube-scheduler", "kubectl")))
        key, tokens = self.folder / "tls.key", write(self.folder / "tokens.csv", f"{self.token},admin,1,system:masters\n")
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2", "-subj", "/CN=rig",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.authority], check=True, capture_output=True,
        )
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=self.authority))
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self.token})
        self.env = {"KUBECONFIG": str(self.kubeconfig)}

        etcd = f"http://127.0.0.1:{free_port()}"
        self.launch("etcd", "--data-dir", self.folder / "etcd", "--listen-client-urls", etcd, "--advertise-client-urls", etcd,
                    "--listen-peer-urls", f"http://127.0.0.1:{free_port()}")
        self.launch(
            "kube-apiserver", "--etcd-servers", etcd, "--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1",
            "--endpoint-reconciler-type", "none", "--secure-port", self.port, "--tls-cert-file", self.authority, "--tls-private-key-file", key,
            "--client-ca-file", self.authority, "--token-auth-file", tokens, "--authorization-mode", "RBAC", "--allow-privileged",
            "--service-account-key-file", key, "--service-account-signing-key-file", key, "--service-account-issuer", "https://rig",
            "--service-cluster-ip-range", "10.96.0.0/24",
        )
        self.await_ready()
        self.launch("kube-scheduler", "--kubeconfig", self.kubeconfig, "--leader-elect=false", "--secure-port", 0, "--kube-api-qps", 1000, "--kube-api-burst", 1000)
        self.namespace("default")

    def launch(self, name, *arguments):
        """Without arguments, as it was the last time."""
        command = self.commands.setdefault(name, [PROGRAMS / name, *map(str, arguments)])
        with open(self.folder / f"{name}.log", "a") as log:
            self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log, env={"ETCD_UNSUPPORTED_ARCH": "arm64"})

    def await_ready(self):
        def is_ready():
            for name, process in self.processes.items():
                assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-2000:]
            with contextlib.suppress(OSError):
                return self.request("GET", "/readyz")[0] == 200

        eventually(is_ready, 180)

    def kill(self, name):
        self.processes[name].kill()
        self.processes.pop(name).wait()

    def stop(self):
        for name in list(self.processes):
            self.kill(name)

    def write_kubeconfig(self, name, user, **cluster):
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.authority), **cluster}
        return write(self.folder / f"{name}.conf", json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "rig", "clusters": [{"name": "rig", "cluster": cluster}],
            "users": [{"name": name, "user": user}], "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": name}}],
        }))

    def request(self, method, path, body=None, token=None):
        """The status, and the answer as JSON if it is that."""
        kind = "application/strategic-merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": kind, "User-Agent": "tests"}
        request = urllib.request.Request(f"https://127.0.0.1:{self.port}{path}", body and json.dumps(body).encode(), headers, method=method)
        try:
            response = self.opener.open(request, timeout=60)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            text = response.read()
            return response.status, json.loads(text) if text.startswith(b"{") else text

    def call(self, method, path, body=None):
        status, answer = self.request(method, path, body)
        assert status < 300, answer
        return answer

    def tool(self, name, *arguments, stdin=""):
        command = [PROGRAMS / name, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, text=True, capture_output=True, env={**self.env, "HOME": str(self.folder), "PATH": os.defpath}, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def kubectl(self, *arguments, stdin=""):
        return self.tool("kubectl", *arguments, stdin=stdin)

    def gpuward(self, *arguments, **options):
        return run(*arguments, env=self.env, **options)

    def namespace(self, name):
        """No controller is there to give it its service account, or to delete it."""
        assert self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name}})[0] in (201, 409)
        assert self.request("POST", f"/api/v1/namespaces/{name}/serviceaccounts", {"metadata": {"name": "default"}})[0] in (201, 409)

    def add_node(self, name, gpus=8, labels=None, taints=None, resources=None, **spec):
        capacity = {"cpu": "128", "memory": "1000Gi", "pods": "110", **({"nvidia.com/gpu": str(gpus)} if gpus else {}), **(resources or {})}
        status = {"capacity": capacity, "conditions": [{"type": "Ready", "status": "True"}], "nodeInfo": {"bootID": "first"}}
        self.call("POST", "/api/v1/nodes", {"metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **(labels or {})}}, "status": status})
        return self.call("PATCH", f"/api/v1/nodes/{name}", {"spec": {"taints": taints, **spec}})  # which drops the not-ready taint

    def node(self, name):
        return self.call("GET", f"/api/v1/nodes/{name}")

    def add_pod(self, manifest):
        """One that names its node is also made to run."""
        namespace = manifest["metadata"].get("namespace", "default")
        made = self.call("POST", f"/api/v1/namespaces/{namespace}/pods", manifest)
        if "nodeName" not in manifest["spec"]:
            return made
        running = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        return self.call("PATCH", f"/api/v1/namespaces/{namespace}/pods/{made['metadata']['name']}/status", {"status": running})

    def pod(self, name, namespace="default"):
        return self.call("GET", f"/api/v1/namespaces/{namespace}/pods/{name}")

    def remove_pod(self, name, namespace="default"):
        self.call("DELETE", f"/api/v1/namespaces/{namespace}/pods/{name}?gracePeriodSeconds=0")

    def reset(self):
        """Removes all pods, nodes, events and budgets."""
        for item in self.call("GET", "/api/v1/namespaces")["items"]:
            for group, kind in (("api/v1", "pods"), ("api/v1", "events"), ("apis/policy/v1", "poddisruptionbudgets")):
                self.call("DELETE", f"/{group}/namespaces/{item['metadata']['name']}/{kind}", {"gracePeriodSeconds": 0})
        self.call("DELETE", "/api/v1/nodes")


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    rig = Kubernetes(tmp_path_factory.mktemp("k8s"))
    try:
        rig.start()
        yield rig
    finally:
        rig.stop()


@pytest.fixture
def k8s(control_plane):
    control_plane.reset()
    return control_plane
