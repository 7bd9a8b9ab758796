"""`mig apply` beside the GPU Operator's mig-manager, whose labels a real API server holds."""

import shlex

from mig_node import BALANCED, MigNode

DEPLOY = "nvidia.com/gpu.deploy.mig-manager"


def test_the_nodes_labels_say_who_changes_mig(k8s, node):
    mig = MigNode(node)
    node.configure(f'[kubernetes]\nkubeconfig = "{k8s.kubeconfig}"\n')
    unknown = mig.run("apply", *BALANCED)
    assert unknown.returncode == 3 and "nodes" in unknown.err and "--ignore-manager" in unknown.err

    k8s.add_node("gpu07", labels={DEPLOY: "true", "nvidia.com/mig.config": "all-disabled", "nvidia.com/mig.config.state": "success"})
    report = mig.json("apply", *BALANCED, status=2)
    assert DEPLOY in report["reason"] and mig.calls() == []
    k8s.kubectl(*shlex.split(report["mig_manager"]["command"])[1:])
    name = k8s.node("gpu07")["metadata"]["labels"]["nvidia.com/mig.config"]
    k8s.kubectl("apply", "-f", "-", stdin=mig.run("plan", *BALANCED, "--format", "configmap").out)
    stored = k8s.kubectl("get", "configmaps", "-o", "yaml")

    k8s.kubectl("label", "node", "gpu07", f"{DEPLOY}=false", "--overwrite")
    assert mig.run("apply", "-f", "-", "-c", name, stdin=stored.encode()).returncode == 0
    assert [len(layout) for layout in mig.layouts()] == [4, 4]
