"""A GPU has one owner, and nothing that a PI can ask for widens a grant."""

import json
import os
import threading

from agents import eventually
from docker_rig import IMAGE
from lab_rig import ADA, EVE, WAIT
from mig_node import divided
from support import UUID


def test_no_option_widens_a_grant(lab):
    vision, speech = lab.data / "vision", lab.data / "speech"
    lab.ada.shell(f"ln -s /etc {vision}/etc; ln -s ../speech {vision}/next; ln -s /root/nonesuch {vision}/gone; ln -s ../sets {vision}/sets; mkdir {lab.data}/sets/a")
    (lab.data / "vision-2").mkdir()
    lab.bob.create("web", "-p", "25910:80", "--no-start")
    lab.root("allow", "vision", "--ports", "25910")
    ways = {
        "isolation": [["--privileged"], ["--network", "host"], ["--net", "container:speech.web"], ["--pid", "host"], ["--ipc", "host"], ["--uts", "host"], ["--userns", "host"], ["--device", "/dev/nvidia2"],
                      ["--cap-add", "SYS_ADMIN"], ["--security-opt", "seccomp=unconfined"], ["--runtime", "nvidia"], ["--volumes-from", "speech.web"], ["--mount", "type=bind,src=/,dst=/host"],
                      ["-v", f"{vision}:/data:rshared"], ["-v", f"{vision}:/var/run/nvidia-container-devices/all"]],
        "granted-gpus": [["--gpus", "2"], ["--gpus", "0,4"], ["--gpus", UUID[2]], ["--gpus", '"device=1,2"'], ["--gpus", "-1"], ["--gpus", "GPU-57a2d100"], ["--gpus", "nvidia.com/gpu=all"],
                         ["-e", "NVIDIA_VISIBLE_DEVICES=all"], ["--gpus", "0", "-e", "NVIDIA_VISIBLE_DEVICES=2"], ["-e", "NVIDIA_MIG_CONFIG_DEVICES=all"], ["-e", "DOCKER_RESOURCE_GPU=2"]],
        "allowed-folders": [["-v", f"{path}:/x"] for path in ("/", "/etc", lab.docker.socket, lab.state, "/dev/nvidia2", lab.data, speech, f"{vision}-2", f"{vision}/../speech", vision / "etc", vision / "etc/ssh",
                                                              vision / "next", vision / "sets", lab.data / "sets", lab.data / "sets/a", "/root/nonesuch")],
        "allowed-ports": [["-p", "22:22"], ["-p", "25911:80"], ["-p", "25910:80"]],
    }
    for rule, options in ways.items():
        for option in options:
            error = lab.ada.refused(rule, "create", "x", "--image", IMAGE, *option, *WAIT)
            assert any(who in error for who in ("administrator", "PI", "Use --", "with --", "status", "only ro", "Leave")), error
    lab.ada.fails("create", "x", "--image", IMAGE, "-v", f"{vision}/gone:/x", *WAIT)
    for image in "ubuntu", "evil.example/rig", lab.docker.inspect(IMAGE)["Id"], "other/rig:1":
        lab.ada.refused("allowed-images", "create", "x", "--image", image)
    assert lab.docker.names() == ["speech.web"] and lab.pins() == []

    lab.ada.create("x", "-v", "speech.cache:/cache", "-v", f"{vision}/sets:/sets:ro")
    assert [mount["Name"] for mount in lab.docker.inspect("vision.x")["Mounts"] if mount["Type"] == "volume"] == ["vision.speech.cache"]
    assert lab.docker.inspect("vision.x")["HostConfig"]["CapDrop"] == ["MKNOD"]
    for folder in "/", "/etc", "/var", "/run", "/usr/local", lab.state, lab.folder, lab.docker.folder / "data", vision / "etc":
        lab.root.refused("isolation", "allow", "vision", "--folder", folder)


def test_an_images_variables_do_not_widen_a_grant(lab):
    image = lab.docker.derive("rig-cuda", "ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_MIG_CONFIG_DEVICES=all DOCKER_RESOURCE_GPU=3 NVIDIA_DRIVER_CAPABILITIES=compute")
    lab.ada.create("one", "--gpus", "1", image=image)
    lab.ada.create("none", image=image)
    assert lab.docker.hook_saw("vision.one") == {f"NVIDIA_VISIBLE_DEVICES={UUID[1]}", "NVIDIA_DRIVER_CAPABILITIES=compute"}
    assert lab.docker.hook_saw("vision.none") is None
    assert [line for line in lab.ada("exec", "none", "env").split() if "DEVICES" in line or "RESOURCE" in line] == ["NVIDIA_VISIBLE_DEVICES=void"]

    asking = lab.docker.derive("rig-asking", "VOLUME /var/run/nvidia-container-devices/all")
    lab.ada.refused("isolation", "create", "asking", "--image", asking, *WAIT)
    assert lab.docker.names() == ["vision.none", "vision.one"]


def test_a_folder_swapped_for_a_link_is_never_mounted(lab):
    ali, work = lab.ali, lab.data / "vision/project/work"
    (lab.data / "speech/work").mkdir()
    (lab.data / "speech/work/secret").write_text("theirs")
    ali.shell(f"mkdir -p {work}; echo ours >{work}/file")
    lab.ada.create("box", "-v", f"{work}:/work")

    for swapped, target in (work, "../../speech/work"), (work.parent, "../speech"):
        ali.shell(f"mv {swapped} {swapped}.old; ln -s {target} {swapped}")
        assert "by a link" in ali.refused("allowed-folders", "restart", "box")
        assert ali("exec", "box", "ls", "/work") == "file\n"  # and it was left running
        ali.refused("allowed-folders", "cp", "box:/work/secret", ".")
        lab.docker("restart", "vision.box")  # nor does Docker's own follow it
        assert ali("exec", "box", "ls", "/work") == "file\n"
        ali("stop", "box")
        ali.refused("allowed-folders", "start", "box")
        ali.refused("allowed-folders", "start", "-a", "box")
        ali.shell(f"rm {swapped}; mv {swapped}.old {swapped}")
        ali("start", "box")

    # A new folder in its place is what the next start gets.
    ali.shell(f"rm -r {work}; mkdir {work}; touch {work}/new")
    ali("restart", "box")
    assert ali("exec", "box", "ls", "/work") == "new\n" and len(lab.pins()) == 1

    stop = threading.Event()

    def swap_all_the_time():
        link, away = work.with_name("link"), work.with_name("away")
        link.symlink_to(lab.data / "speech/work")
        while not stop.is_set():
            for old, new in (work, away), (link, work), (work, link), (away, work):
                os.rename(old, new)
                stop.wait(0.001 if new == work else 0)

    lab.ada.create("look", "-v", f"{work}:/work", "--no-tty", "--no-start", command=("--", "ls", "/work"))
    swapper = threading.Thread(target=swap_all_the_time)
    swapper.start()
    try:
        seen = []
        eventually(lambda: seen.append(ali.run("start", "-a", "look").out) or (seen.count("new\n") >= 12 and "" in seen), 120)
    finally:
        stop.set()
        swapper.join()
    assert set(seen) == {"", "new\n"}


def test_gpus_are_granted_by_count_index_and_uuid_and_stored_by_uuid(lab):
    root = lab.root
    assert "belongs to speech" in root.refused("one-owner", "grant", "vision", "4", "3")
    assert "no one GPU" in root.fails("grant", "vision", "8")
    lab.node.scenario({"4": {"remap_failed": 1}, "5": {"processes": [{"pid": 7}]}})
    root("group", "add", "third", "--pi", EVE)
    assert "3 are healthy" in root.refused("one-owner", "grant", "third", "--count", "4")
    root("grant", "third", "--count", "2")
    assert lab.owners()["6"] == "third"
    assert "in use by process 7" in root.run("grant", "vision", UUID[5]).err and "not healthy" in root.run("grant", "speech", "4").err
    assert lab.owners() == {"0": "vision", "1": "vision", "2": "speech", "3": "speech", "4": "speech", "5": "vision", "6": "third", "7": "third"}

    # After a reboot the numbers are others, and one GPU has gone.
    lab.ada.create("box", "--gpus", "0", "--no-start")
    lab.node.scenario({"0": {"uuid": UUID[2]}, "2": {"uuid": UUID[0]}}, count=7)
    assert {key: lab.owners()[key] for key in ("0", "2", UUID[7])} == {"0": "speech", "2": "vision", UUID[7]: "third"}
    lab.ali("start", "box")
    assert lab.docker.hook_saw("vision.box") == {f"NVIDIA_VISIBLE_DEVICES={UUID[0]}"}
    root("revoke", "third", UUID[7])
    root.refused("in-use", "group", "remove", "vision")
    root("group", "remove", "third")
    assert "third" not in lab.owners().values()


def test_mig_devices_are_granted_like_gpus(lab):
    root = lab.root
    lab.node.scenario({"1": divided("3g.40gb", "3g.40gb"), "4": divided("3g.40gb", "1g.10gb", "1g.10gb", "1g.10gb")}, memory_mib=81559)
    root("grant", "vision", "4:0")
    root("grant", "speech", "--count", "2", "--profile", "1g.10gb")
    assert {key: owner for key, owner in lab.owners().items() if ":" in key} == {"1:0": "vision", "1:1": "vision", "4:0": "vision", "4:1": "speech", "4:2": "speech"}
    for device in "4", "4:0", "1:1":
        root.refused("one-owner", "grant", "speech", device)
    root("grant", "speech", "--count", "3")
    assert "4" not in lab.owners()

    uuids = {gpu["number"]: gpu["uuid"] for gpu in root.json("status")["gpus"]}
    lab.ada.create("box", "--gpus", "4:0,1:1")
    assert lab.docker.hook_saw("vision.box") == {f"NVIDIA_VISIBLE_DEVICES={uuids['4:0']},{uuids['1:1']}"}
    for device in "4", "4:1", "4:3", uuids["4:2"]:
        lab.ada.refused("granted-gpus", "create", "x", "--image", IMAGE, "--gpus", device)
    root.refused("in-use", "revoke", "vision", "1")


def test_a_revoke_says_what_holds_the_gpu(lab):
    lab.ada.create("busy", "--gpus", "0", "--restart", "unless-stopped")
    lab.ada.create("other", "--gpus", "1")
    lab.ada.create("off", "--gpus", "all", "--no-start")
    lab.node.scenario({"0": {"processes": [{"pid": 4242}]}})
    error = lab.root.refused("in-use", "revoke", "vision", "0")
    assert "vision.busy" in error and "process 4242" in error and "other" not in error and lab.owners()["0"] == "vision"
    assert "does not have GPU 2" in lab.root.fails("revoke", "vision", "2")

    done = lab.root.run("revoke", "vision", "0", "--force")
    assert done.returncode == 0 and "Stopped vision.busy" in done.out and "vision.off" in done.err
    lab.root("grant", "speech", "0")
    for name in "busy", "off":
        assert "speech's" in lab.ali.refused("granted-gpus", "start", name)
    assert {name: each["state"] for name, each in lab.ali.containers().items()} == {"busy": "exited", "off": "created", "other": "running"}
    lab.ali("cp", "busy:/bin/busybox", ".")


def test_containers_that_no_group_has_are_named_and_their_gpus_picked_last(lab):
    lab.docker.run("old", "--gpus", '"device=1,4"')
    assert "old (not adopted)" in lab.root.refused("in-use", "revoke", "vision", "1")
    assert "old" in lab.root("status") and lab.ali.json("status")["gpus"][4]["other_containers"] == 1
    lab.root("grant", "speech", "--count", "3")
    assert "4" not in lab.owners() and "in use by the container old" in lab.root.run("grant", "speech", "4").err


def test_an_allowance_that_is_not_what_it_seems_is_pointed_out(lab):
    raw = lab.data / "vision/raw"
    raw.mkdir()
    assert "can still write" in lab.root.run("allow", "vision", "--folder", f"{raw}:ro").err
    assert "can still use" in lab.root.run("disallow", "vision", "--folder", raw).err
    assert "a folder of vision's" in lab.root.run("allow", "speech", "--folder", raw).err
    assert "docker network create tpyo" in lab.root.fails("group", "set", "vision", "--network", "tpyo")


def test_an_adopted_container_is_not_lost_rerun_or_shared(lab):
    docker = lab.docker
    docker.run("brief", "--rm", "-v", "shared:/s")
    docker("create", "--name", "job", "--restart", "on-failure", "-v", "shared:/s", IMAGE, "true")
    assert "--rm" in lab.root.run("adopt", "vision", "brief").err and "--rm" in lab.ali.fails("restart", "brief")
    assert docker.state("brief")["Running"]
    lab.root.refused("members-only", "adopt", "speech", "job")
    assert "Turned off its restarts" in lab.root("adopt", "vision", "job")


def test_of_administrators_who_grant_the_same_gpu_at_once_one_wins(lab):
    groups = [f"g{number}" for number in range(8)]
    for group in groups:
        lab.root("group", "add", group, "--pi", ADA)
    for what, winners in (["4"], 1), (["--count", "1"], 3):
        racing = [lab.root.start("grant", group, *what, "--json") for group in groups]
        rules = [json.loads(each.communicate(timeout=120)[0])["rule"] for each in racing]
        assert rules.count(None) == winners and rules.count("one-owner") == len(groups) - winners
    granted = [uuid for group in lab.root.json("groups")["groups"] for uuid in group["gpus"]]
    assert sorted(granted) == UUID
    assert "--group" in lab.ada.fails("create", "x", "--image", IMAGE, status=64)


def test_a_container_is_adopted_as_it_is_unless_it_would_widen_the_grant(lab):
    docker, root, vision = lab.docker, lab.root, lab.data / "vision"
    cuda = docker.derive("rig-cuda", "ENV NVIDIA_VISIBLE_DEVICES=all")
    docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", "device=/etc", "trick")
    (vision / "etc").symlink_to("/etc")
    (vision / "inner").mkdir()
    ways = {
        "granted-gpus": [["--gpus", "all"], ["--gpus", "3"], ["--gpus", "device=2"], ["--gpus", f"device={UUID[5]}"], ["-e", "NVIDIA_VISIBLE_DEVICES=2"], ["--gpus", "device=0", "-e", "NVIDIA_VISIBLE_DEVICES=all"], ["--device", "/dev/nvidia3"]],
        "isolation": [["--privileged"], ["--network", "host"], ["--pid", "host"], ["--ipc", "host"], ["--device", "/dev/sda"], ["--cap-add", "SYS_ADMIN"], ["--device-cgroup-rule", "c 195:* rwm"], ["--security-opt", "seccomp=unconfined"], ["-v", "trick:/x"]],
        "allowed-folders": [["-v", "/etc:/x:ro"], ["-v", f"{vision}/etc:/x"], ["--mount", f"type=bind,src={lab.data}/sets,dst=/x"]],
        "allowed-ports": [["-p", "5901:5901"], ["-p", "5901"]],
    }
    for rule, options in ways.items():
        for option in options:
            root.refused(rule, "adopt", "vision", docker("create", *option, IMAGE, "true"), "--force")
    root.refused("granted-gpus", "adopt", "vision", docker("create", cuda, "true"))
    swappable = docker("create", "--name", "swappable", "-v", f"{vision}/inner:/x", IMAGE, "true")
    assert "--force" in root.refused("allowed-folders", "adopt", "vision", "swappable") and lab.ada.containers() == {}
    root("adopt", "vision", swappable[:10], "--force")
    (vision / "inner").rmdir()
    (vision / "inner").symlink_to("../speech")
    lab.ali.refused("allowed-folders", "start", "swappable")

    old = docker("run", "-dit", "--name", "smith_tf", "--restart", "always", "--gpus", "device=1", "-v", f"{vision}:/data", cuda, "sh")
    before = docker.state(old)
    root("adopt", "vision", "smith_tf", "--as", "tf")
    assert docker.state(old) == before and docker.inspect(old)["HostConfig"]["RestartPolicy"]["Name"] == "no"
    assert lab.ali.containers()["tf"]["gpus"] == [UUID[1]] and lab.ali("exec", "tf", "ls", "/data").split() == ["etc", "inner"]
    root.refused("one-owner", "adopt", "speech", old)
    root.refused("in-use", "revoke", "vision", "1")
    lab.bea.refused("members-only", "exec", "smith_tf", "true")
    docker("kill", old)
    eventually(lambda: docker.state(old)["Running"])

    # It has its GPU by index, which can come to mean another.
    lab.ali("stop", "-t", "0", "tf")
    lab.node.scenario({"1": {"uuid": UUID[2]}, "2": {"uuid": UUID[1]}})
    lab.ali.refused("granted-gpus", "start", "tf")
