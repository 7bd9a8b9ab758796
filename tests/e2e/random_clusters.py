"""Small, crowded clusters in which every filter of the scheduler has something to do."""

from pending_pods import GPU, HOST, ZONE, apart_from, container, near, pod, requires, spread, taint

APPS = ["web", "train", "cache"]
NAMESPACES = ["default", "default", "default", "research"]
PRIORITIES = {"why-low": -5, "why-middle": 10, "why-high": 100}
SLICE = "nvidia.com/mig-1g.10gb"


class Dice:
    def __init__(self, random):
        self.pick, self.random = random.choice, random.random

    def some(self, *chances):
        """Merges each dictionary that wins at its odds."""
        return {key: value for odds, fields in chances if self.random() < odds for key, value in fields.items()}

    def node(self):
        """The arguments of the rig's add_node."""
        taints = [taint("dedicated", self.pick(APPS), self.pick(["NoSchedule", "NoExecute", "PreferNoSchedule"]))]
        return {
            "gpus": self.pick([0, 2, 4, 8, 8]),
            "labels": self.some((0.9, {ZONE: self.pick("abc")}), (0.7, {"memory": self.pick(["16", "40", "80"])})),
            "resources": {"cpu": self.pick(["8", "15500m", "32"]), "memory": self.pick(["32Gi", "64G"]), "pods": self.pick(["4", "20", "20"]), **self.some((0.3, {SLICE: "3"}))},
            **self.some((0.25, {"taints": taints}), (0.1, {"unschedulable": True})),
        }

    def container(self, name, **fields):
        asks = self.some((0.7, {GPU: self.pick("11124")}), (0.1, {SLICE: "1"}), (0.6, {"cpu": self.pick(["500m", "2", "6"])}), (0.5, {"memory": self.pick(["1.5Gi", "8G", "16Gi"])}))
        port = {"containerPort": 80, "hostPort": 80, "protocol": self.pick(["TCP", "TCP", "UDP"]), "hostIP": self.pick(["", "10.0.0.1", "10.0.0.2"])}
        return container(name, asks, **self.some((0.25 if name == "main" else 0, {"ports": [port]})), **fields)

    def term_scope(self):
        return self.some((0.2, {"namespaces": ["research"]}), (0.2, {"namespaceSelector": self.pick([{}, {"matchLabels": {"kubernetes.io/metadata.name": "default"}}])}), (0.15, {"matchLabelKeys": ["rev"]}))

    def requirement(self):
        return self.pick([(ZONE, "In", "a", "b"), (ZONE, "NotIn", "a"), ("memory", "Exists"), ("memory", "DoesNotExist"), ("memory", "Gt", "20"), ("memory", "Lt", "80")])

    def pod(self, name, on=None):
        affinity = self.some(
            (0.2, requires(*([self.requirement() for _ in range(self.pick([1, 2]))] for _ in range(self.pick([1, 2]))))),
            (0.15, near(self.pick(APPS), self.pick([HOST, ZONE]), **self.term_scope())),
            (0.2, apart_from(self.pick(APPS), self.pick([HOST, ZONE]), **self.term_scope())),
        )
        spreads = [
            spread(self.pick(APPS), key, **self.some((0.2, {"minDomains": 3}), (0.3, {"nodeAffinityPolicy": "Ignore"}), (0.3, {"nodeTaintsPolicy": "Honor"})))
            for key in self.pick([[ZONE], [HOST], [ZONE, HOST]])
        ]
        toleration = self.pick([{"operator": "Exists"}, {"key": "dedicated", "operator": "Exists", "effect": "NoSchedule"}, {"key": "dedicated", "value": self.pick(APPS)}])
        inits = [self.container(f"init-{i}", **self.some((0.5, {"restartPolicy": "Always"}))) for i in range(self.pick([1, 2]))]
        return pod(
            name, on=on, labels={"app": self.pick(APPS), "rev": self.pick("12")}, metadata={"namespace": self.pick(NAMESPACES)}, status={},
            containers=[self.container("main")], affinity=affinity, terminationGracePeriodSeconds=0,
            **self.some(
                (0.2, {"initContainers": inits}), (0.3, {"topologySpreadConstraints": spreads}), (0.4, {"tolerations": [toleration]}),
                (0.1, {"nodeSelector": {ZONE: self.pick("abc")}}), (0.4, {"priorityClassName": self.pick(list(PRIORITIES))}),
                (0.05, {"resources": {"requests": {"cpu": "18"}}}),
            ),
        )
