"""Orders from a hub, on a real API server and with the rights that the chart gives."""

from uplink_rig import StandInHub, uplink_table


def test_in_report_mode_a_node_that_allows_it_is_cordoned_tested_and_returned(k8s_fleet):
    k8s_fleet.install("report", uplink={"hubs": ["https://hub.example"], "allow": ["drain", "test", "resume"]}).may_cordon = True
    member, hub = k8s_fleet.add(), StandInHub()
    table = k8s_fleet.config[k8s_fleet.config.index("[uplink]") :].split("\n\n")[0]
    member.node.configure(k8s_fleet.config.replace(table, uplink_table(member.node.folder, hub, allow=["drain", "test", "resume"])))
    member.start().until(lambda: hub.taken)

    def order(kind):
        done = len(hub.records("order"))
        hub.order(done + 1, kind, node="gpu-1.lab", reason="new cables")
        return member.until(lambda: hub.records("order")[done:])[0]["end"]

    assert order("drain") == "done" and member.is_cordoned and member.reason.endswith("new cables (ada, from the hub) [manual]")
    assert order("resume") == "done" and not member.is_cordoned
    assert order("test") == "done"
    member.wait_for_log("back in service")
    assert member.until(lambda: hub.records("test"))[0]["verdict"] == "healthy" and not member.is_cordoned
    member.patch({"spec": {"unschedulable": True}})
    assert order("resume") == "skipped" and member.is_cordoned
    hub.shutdown()
