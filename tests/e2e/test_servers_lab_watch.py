"""What `lab audit` finds on a server, and what the agent makes of a lab."""

import json
import subprocess

from pytest import approx

from agents import Agent, eventually
from docker_rig import IMAGE
from lab_rig import ALI, BEA, as_user
from support import UUID, Report
from workloads import QUICK_JOBS, Jobs, Loads, use_real_processes


def audit(lab):
    return Report(lab.node.run("lab", "audit", "--json", "--docker", lab.docker.socket, "--state-dir", lab.state))


def test_the_audit_of_a_server_as_such_servers_are(lab):
    node, docker = lab.node, lab.docker
    node.file("etc/sudoers", "root ALL=(ALL) ALL\n%sudo ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n")
    node.file("etc/group", "docker:x:998:\n")
    node.file("proc/self/mountinfo", f"20 1 8:1 / / rw - ext4 /dev/sda1 rw\n21 20 8:2 / {lab.data} rw,nosuid,nodev - xfs /dev/sdb rw\n")
    node.file("dev/nvidia0", "").chmod(0o660)
    cuda = docker.derive("rig-cuda", "ENV NVIDIA_VISIBLE_DEVICES=all")
    lab.ada.create("fine", "--gpus", "0", "--desktop", "-v", f"{lab.data}/vision:/data", image=cuda)
    lab.ada.create("also", "--gpus", "0")
    docker("create", "--name", "cpu-only", cuda, "true")
    docker("create", "--name", "alone", "--gpus", "device=7", "-p", "127.0.0.1:5901:5901", "-v", "/etc/localtime:/etc/localtime:ro", cuda, "true")
    assert (audit(lab)["verdict"], audit(lab).ids) == ("healthy", [])

    node.file("etc/sudoers.d/students", "kim ALL=(ALL) NOPASSWD: /usr/bin/docker attach *, /usr/bin/docker cp *, /usr/bin/docker restart *\n")
    node.file("etc/group", "docker:x:998:lee\n")
    node.file("dev/nvidia1", "").chmod(0o666)
    (lab.folder / "scratch").mkdir()
    for name, options in {"greedy": ["--gpus", "all"], "by-variable": ["-e", "NVIDIA_VISIBLE_DEVICES=all"], "smith": ["--gpus", '"device=4,5"'], "jones": ["--gpus", f"device={UUID[5]}"], "squatter": ["--device", "/dev/nvidia2"],
                          "desk": ["-p", "5902:5901", "-v", f"{lab.folder}/scratch:/scratch"], "boss": ["-v", f"{docker.socket}:/run/docker.sock:ro"]}.items():
        docker("create", "--name", name, *options, IMAGE, "true")
    report = audit(lab)
    found = [(finding["severity"], finding["id"], finding["subject"]) for finding in report["findings"]]
    assert sorted(found) == sorted([
        ("critical", "lab-sudo-root", "kim"), ("critical", "lab-sudo-root", "kim"), ("warning", "lab-sudo-wildcard", "kim"), ("critical", "lab-docker-access", "lee"), ("critical", "lab-container-root", "boss"),
        ("warning", "lab-container-all-gpus", "greedy"), ("warning", "lab-container-all-gpus", "by-variable"), ("warning", "lab-gpu-shared", "jones, smith"), ("warning", "lab-gpu-shared", "squatter"),
        ("warning", "lab-vnc-open", "desk"), ("warning", "lab-folder-setuid", f"{lab.folder}/scratch"), ("warning", "lab-gpu-device-open", "/dev/nvidia1"),
    ])
    assert all("\n" in finding["fix"] for finding in report["findings"])
    assert "GPU 2 is claimed by the group speech, squatter (not adopted)" in [finding["summary"] for finding in report["findings"]]

    # With the device files closed, a container that is not root's needs their group.
    node.file("dev/nvidiactl", "").chmod(0o660)
    subprocess.run(["chgrp", "44", node.root / "dev/nvidiactl"], check=True)
    lab.ada.create("plain", "--gpus", "0", "-u", "1000")
    assert "44" in lab.ali("exec", "plain", "id", "-G").split()


def test_other_ways_to_root_and_what_only_looks_like_one(lab):
    lab.docker("volume", "create", "-o", "type=none", "-o", "o=bind", "-o", "device=/etc", "etc")
    (lab.folder / "link").symlink_to("/etc")
    ways = [["-v", "/var/run:/r:ro"], ["-v", "/:/host:ro"], ["-v", "/home:/home"], ["-v", "etc:/e"], ["-v", f"{lab.folder}/link:/e"], ["--device", "/dev/sda"], ["--device-cgroup-rule", "a *:* rwm"], ["--cap-add", "DAC_READ_SEARCH"]]
    harmless = [["-v", "/run/media/kim/disk:/d"], ["-v", "/var/lib/mysql:/d"], ["-v", "/etc/localtime:/etc/localtime"], ["-v", "/usr/local/cuda:/cuda:ro"], ["--device", "/dev/fuse"]]
    for number, options in enumerate(ways + harmless):
        lab.docker("create", "--name", f"c{number:02}", *options, IMAGE, "true")
    assert [finding["subject"] for finding in audit(lab)["findings"] if finding["id"] == "lab-container-root"] == [f"c{number:02}" for number in range(len(ways))]


def test_the_fix_for_a_container_runs_as_it_is_printed(lab):
    lab.node.file("proc/self/mountinfo", "20 1 8:1 / / rw,nosuid - ext4 /dev/sda1 rw\n")
    lab.docker.run("Smith_tf_", "--gpus", "all", "-v", f"{lab.data}/vision:/data", "-p", "5901:5901", "-p", "8888:8888", command=("sh", "-c", "trap exit TERM; while :; do sleep 0.1; done"))
    lab.docker("exec", "Smith_tf_", "sh", "-c", "echo inside >/tmp/a; echo outside >/data/b")
    (fix,) = {finding["fix"] for finding in audit(lab)["findings"]}
    script = fix.partition("\n")[2].replace("GROUP", "vision").replace("gpuward", f"{lab.program} --state-dir {lab.state}").replace("docker ", f"docker -H unix://{lab.docker.socket} ")
    subprocess.run(["sh", "-ec", script], check=True)
    assert audit(lab).ids == [] and lab.ali("exec", "Smith_tf_", "cat", "/tmp/a", "/data/b") == "inside\noutside\n"
    assert lab.ali.containers()["Smith_tf_"]["gpus"] == UUID[:2] and "password" in lab.ali("desktop", "Smith_tf_")


def test_use_is_counted_by_group_and_a_trespasser_is_named(lab):
    docker, agent = lab.docker, Agent(lab.node)
    agent.configure(f'{QUICK_JOBS}docker_socket = "{docker.socket}"\n')
    use_real_processes(lab.node)
    loads, jobs = Loads(lab.node), Jobs(agent.run)
    logins = {name: subprocess.Popen(["sleep", "600"], **as_user(name)) for name in (ALI, BEA, "root")}
    lab.processes += logins.values()
    agent.start().wait_rounds(15)
    lab.processes.append(agent.process)

    lab.ada.create("train", "--gpus", "0")
    docker.run("old", "--gpus", "device=2")
    loads.work(0, docker.state("vision.train")["Pid"], percent=80, power_w=400)
    loads.work(1, logins[ALI].pid, logins["root"].pid)
    jobs.watched("vision.train", 2)
    agent.wait_for("healthy")

    loads.work(1)
    loads.work(2, docker.state("old")["Pid"])
    finding = agent.wait_for("warn", "lab-gpu-trespass")["findings"][0]
    assert (finding["summary"], finding["gpu"]) == ("GPU 2 is speech's, and is used by container old", UUID[2])
    assert agent.values("gpuward_lab_trespassers", group="speech") == [1] and "used by container old" in lab.bob("status")
    lab.root("adopt", "speech", "old")
    agent.wait_for("healthy")

    for gpu, summary in (1, f"GPU 1 is vision's, and is used by user {BEA}"), (6, f"GPU 6 is granted to no group, and is used by user {BEA}"):
        loads.work(gpu, logins[BEA].pid)
        assert agent.wait_for("warn", "lab-gpu-trespass")["findings"][0]["summary"] == summary
        loads.work(gpu)
        agent.wait_for("healthy")

    # Power comes from the energy counter between two rounds, and so wavers.
    expected = {"gpus_granted": [2], "gpus_held": [1], "containers": [1], "gpu_utilization_ratio": [0.4], "gpu_power_watts": [400], "trespassers": [0], "gpu_owner": [1, 1]}
    for name, values in expected.items():
        eventually(lambda: agent.values(f"gpuward_lab_{name}", group="vision") == approx(values, rel=0.02))
    jobs.one("old", lambda job: job["account"] == "speech")
    by_group = {group["group"]: group for group in json.loads(jobs.text("--by", "group", "--json"))["groups"]}
    assert by_group["vision"]["jobs"] == by_group["speech"]["jobs"] == 1 and by_group["vision"]["gpu_seconds"] > 2
    assert [(job["name"], job["uid"]) for job in jobs.all("--group", "vision")] == [("vision.train", None)]

    def as_member(*arguments):
        return subprocess.run([lab.program, "--state-dir", lab.state, *arguments], capture_output=True, **as_user(ALI))

    assert [job["name"] for job in Jobs(as_member).all("--kind", "docker")] == ["vision.train"]
    assert as_member("jobs", "vision.train").returncode == 0 and as_member("jobs", "old").returncode == 3
    agent.stop()
