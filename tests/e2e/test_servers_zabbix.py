"""The template under deploy/, against a real Zabbix."""

import shutil

from agents import Agent, eventually
from lab_rig import ADA
from rigs import zabbix
from support import PCI, PROJECT, UUID, xid
from workloads import QUICK_JOBS, process


def test_a_lab_watches_its_gpus_containers_and_groups_with_zabbix(lab, postgres):
    node, docker, agent = lab.node, lab.docker, Agent(lab.node)
    for group in "vision", "speech":
        lab.root("group", "remove", group)
    node.scenario({3: {"temperature": 61}})
    agent.configure(f'{QUICK_JOBS}docker_socket = "{docker.socket}"\n')
    lab.processes.append(agent.start().process)
    with zabbix(postgres) as call:
        kinds = ("groups", "templates", "items", "discoveryRules", "triggers", "valueMaps")
        rules = {kind: {"createMissing": True, "updateExisting": True} for kind in kinds}
        call("configuration.import", format="yaml", source=(PROJECT / "deploy/zabbix/gpuward.yaml").read_text(), rules=rules)
        (template,) = call("template.get", filter={"host": "gpuward"})
        hosts = call(
            "host.create",
            host="gpu07",
            groups=[{"groupid": "2"}],
            templates=[{"templateid": template["templateid"]}],
            interfaces=[{"type": 1, "main": 1, "useip": 1, "ip": "127.0.0.1", "dns": "", "port": str(agent.port)}],
            macros=[{"macro": "{$GPUWARD.PORT}", "value": str(agent.port)}, {"macro": "{$GPUWARD.INTERVAL}", "value": "1s"}, {"macro": "{$GPUWARD.IDLE}", "value": "4s"}],
        )["hostids"]

        def values():
            items = call("item.get", hostids=hosts, output=["key_", "lastvalue", "lastclock"])
            return {item["key_"]: item["lastvalue"] for item in items if item["lastclock"] != "0"}

        def problems():
            return {problem["name"] for problem in call("problem.get", hostids=hosts)}

        eventually(lambda: len(values()) == 2 + 8 * 7, seconds=120)
        assert values()[f"gpuward.gpu.temperature[{UUID[3]}]"] == "61" and problems() == set()

        container = docker.run("notebook", "--gpus", "2")[:12]
        eventually(lambda: problems() == {"Container notebook leaves its GPUs idle"}, seconds=120)
        assert [values()[f"gpuward.container.{key}[{container}]"] for key in ("gpus", "utilisation")] == ["2", "0"]
        docker("kill", container)
        eventually(lambda: problems() == set(), seconds=60)

        lab.root("group", "add", "vision", "--pi", ADA)
        lab.root("grant", "vision", "--count", "3")
        node.scenario({0: {"processes": [{"pid": process(node, 700, uid=4711)}]}})
        eventually(lambda: "Someone outside vision uses its GPUs" in problems(), seconds=120)
        eventually(lambda: [values().get(f"gpuward.group.{key}[vision]") for key in ("granted", "held", "utilisation")] == ["3", "0", "0"])
        node.scenario()
        eventually(lambda: problems() == set(), seconds=60)

        node.log(xid(79, gpu=2))
        eventually(lambda: problems() == {"The GPU node must be drained", f"GPU {PCI[2]} is bad"}, seconds=60)

        shutil.rmtree(node.root / "sys/bus/pci/devices" / PCI[7])
        node.scenario(count=7)
        eventually(lambda: f"GPU {PCI[7]} has vanished" in problems(), seconds=60)
