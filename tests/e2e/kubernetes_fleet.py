"""Nodes of a real control plane, each with stand-in GPUs and an agent that has the chart's configuration and rights."""

import json

from active import Bench
from agents import QUICK, Agent, eventually
from kubernetes_rig import pod
from support import PROJECT, Node, write

CHART = PROJECT / "deploy/helm/gpuward"
NAMESPACE = "gpu-health"
REMEDY = {"cap_share": 1.0, "poll": "300ms", "stable_for": "500ms", "settle": "3s", "services": []}
CONFIG = QUICK.format(timeout="10s", agent="", thresholds="").replace('"100ms"', '"500ms"').replace('"300ms"', '"5s"')
CONFIG += "[test]\nlevel_2_duration = 0\nlevel_3_duration = 0\n"
LEASES = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases"


def owned_by(kind):
    return {"ownerReferences": [{"apiVersion": "apps/v1", "kind": kind, "name": "owner", "uid": "1", "controller": True}]}


class Member(Bench):
    def __init__(self, fleet, name, gpus, labels):
        super().__init__(Node(fleet.folder / name), count=gpus)
        self.k8s, self.name = fleet.k8s, name
        self.agent = Agent(self.node)
        self.agent.state = self.state
        self.node.configure(fleet.config)
        self.calls_file = write(self.node.folder / "calls", "")
        self.node.program("nvidia-smi", f'echo "nvidia-smi $*" >> {self.calls_file}')
        self.sentinel = self.node.file("run/reboot-required", "")
        self.sentinel.unlink()
        self.uptime = 5000

        self.k8s.add_node(name, labels=labels)
        own = self.k8s.add_pod(pod(f"agent-{name}", 0, name, NAMESPACE, metadata=owned_by("DaemonSet"), serviceAccountName="gpuward"))
        binding = {"kind": "Pod", "apiVersion": "v1", "name": own["metadata"]["name"]}
        self.token = self.k8s.call("POST", f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/gpuward/token", {"spec": {"boundObjectRef": binding}})["status"]["token"]
        self.token_file = write(self.node.folder / "token", self.token)
        self.node.env |= {"NODE_NAME": name, "KUBECONFIG": str(self.k8s.write_kubeconfig(name, {"tokenFile": str(self.token_file)}))}

    def start(self):
        self.agent.start()
        self.until(lambda: self.condition)
        return self

    def until(self, condition):
        try:
            return eventually(condition, 90)
        except AssertionError:
            raise AssertionError(f"the reason is '{self.reason}':\n{self.agent.log}") from None

    def wait_for_log(self, words, times=1):
        self.until(lambda: self.agent.log.count(words) >= times)

    def wait_for_reason(self, ending):
        return self.until(lambda: (reason := self.reason).endswith(ending) and reason)

    def lets_turns_pass(self):
        """A turn mends a wrong condition, so after two of those the agent has had a whole one."""
        for _ in range(2):
            self.patch({"status": {"conditions": [{"type": "GpuProblem", "reason": "Wrong"}]}}, "/status")
            self.until(lambda: self.condition["reason"] != "Wrong")

    def logs(self, message):
        self.uptime += 1000
        self.node.log(message, at=self.uptime)

    def patch(self, patch, subresource=""):
        self.k8s.call("PATCH", f"/api/v1/nodes/{self.name}{subresource}", patch)

    def label(self, labels):
        self.patch({"metadata": {"labels": labels}})

    def reboot_as_kured_would(self):
        self.until(self.sentinel.exists)
        self.agent.kill()
        self.sentinel.unlink()
        self.agent.reboot("second")

    def kubelet_reports_new_boot(self):
        self.patch({"status": {"nodeInfo": {"bootID": "second"}}}, "/status")

    @property
    def object(self):
        return self.k8s.node(self.name)

    @property
    def reason(self):
        return self.object["metadata"].get("annotations", {}).get("gpuward.io/reason", "")

    @property
    def is_cordoned(self):
        return self.object["spec"].get("unschedulable", False)

    @property
    def condition(self):
        return next((its for its in self.object["status"]["conditions"] if its["type"] == "GpuProblem"), None)

    @property
    def events(self):
        events = self.k8s.call("GET", f"/api/v1/namespaces/default/events?fieldSelector=involvedObject.name={self.name}")["items"]
        return [f"{event['type']} {event['reason']} {event['message']}" for event in events]


class Fleet:
    def __init__(self, k8s, folder):
        self.k8s, self.folder, self.members = k8s, folder, []
        k8s.namespace(NAMESPACE)
        k8s.call("DELETE", LEASES)

    def render(self, **values):
        return self.k8s.tool("helm", "template", "gpuward", CHART, "-n", NAMESPACE, "--kube-version", "1.34.0", "-f", "-", stdin=json.dumps(values))

    def install(self, mode="full", remedy=None, **values):
        self.k8s.kubectl("apply", "-f", "-", stdin=self.render(**{"mode": mode, "remedy": {**REMEDY, **(remedy or {})}, "config": CONFIG, **values}))
        self.config = self.k8s.call("GET", f"/api/v1/namespaces/{NAMESPACE}/configmaps/gpuward")["data"]["gpuward.toml"]
        self.may_cordon = mode != "report"
        return self

    def add(self, gpus=2, labels=None):
        """Its agent is not started yet. The API server takes a moment to go by new policies and roles."""
        member = Member(self, f"gpu-{len(self.members) + 1}.lab", gpus, labels)
        self.members.append(member)

        def status_of(patch):
            return self.k8s.request("PATCH", f"/api/v1/nodes/{member.name}?dryRun=All", patch, member.token)[0]

        eventually(lambda: status_of({"metadata": {"labels": {"a": "b"}}}) != 200 and (status_of({"spec": {"unschedulable": True}}) == 200) == self.may_cordon)
        return member

    def start(self, *arguments, **values):
        return self.install(*arguments, **values).add().start()

    def stop(self):
        for member in self.members:
            member.agent.stop()

    def leases(self):
        holders = {lease["metadata"]["name"]: lease["spec"].get("holderIdentity") for lease in self.k8s.call("GET", LEASES)["items"]}
        return {name: holder for name, holder in holders.items() if not name.endswith("-tally")}

    def is_evicted(self, name):
        return "deletionTimestamp" in self.k8s.pod(name)["metadata"]

    def budget(self, name, labels, allowed):
        """As the disruption controller would keep it."""
        path = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
        self.k8s.request("POST", path, {"metadata": {"name": name}, "spec": {"minAvailable": 1, "selector": {"matchLabels": labels}}})
        status = {"observedGeneration": 1, "disruptionsAllowed": allowed, "currentHealthy": 1 + allowed, "desiredHealthy": 1, "expectedPods": 1 + allowed}
        self.k8s.call("PATCH", f"{path}/{name}/status", {"status": status})

    def node(self, command, *arguments):
        """`gpuward node`, as a person runs it."""
        return self.k8s.gpuward("node", command, "--kubeconfig", self.k8s.kubeconfig, *arguments)
