"""A rootless Docker daemon of the test's own, with one image, on which --gpus works and gives nothing."""

import contextlib
import json
import pwd
import shutil
import subprocess
import tempfile
from datetime import datetime
from pathlib import Path

from agents import eventually
from rigs import need
from support import write

ACCOUNT = "gpuward-test-docker"
IMAGE = "rig:1"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

# Stands in for NVIDIA's hook, and notes what the real one would go by.
HOOK = """#!/usr/bin/python3 -SE
import json, sys
state = json.load(sys.stdin)
variables = json.load(open(state["bundle"] + "/config.json"))["process"]["env"]
print(json.dumps([state["id"], [each for each in variables if each.startswith(("NVIDIA", "DOCKER_RESOURCE"))]]), file=open("{log}", "a"))
"""


class Docker:
    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "docker.sock"
        self.daemon = None

    def call(self, *arguments, stdin=b""):
        command = ["docker", "-H", f"unix://{self.socket}", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, env={"PATH": PATH, "HOME": str(self.folder)}, timeout=120)

    def __call__(self, *arguments, **options):
        done = self.call(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def run(self, name, *options, command=("sleep", "600")):
        return self("run", "-d", "--network", "none", "--name", name, *options, IMAGE, *command)

    def inspect(self, name):
        return json.loads(self("inspect", name))[0]

    def state(self, name):
        return self.inspect(name)["State"]

    def names(self):
        return sorted(self("ps", "-a", "--format", "{{.Names}}").split())

    def hook_saw(self, name):
        """The variables of NVIDIA's at its latest start; None if the hook was not run."""
        log = self.folder / "hook.log"
        return set(seen) if (seen := dict(map(json.loads, log.open() if log.exists() else [])).get(self.inspect(name)["Id"])) else None

    def derive(self, name, *changes):
        """An image like the rig's own, with these lines of a Dockerfile."""
        archive = subprocess.check_output(["tar", "-C", self.folder / "image", "-c", "."])
        self("import", *[word for change in changes for word in ("-c", change)], "-", name, stdin=archive)
        return name

    def times(self, name):
        state = self.state(name)
        return [datetime.fromisoformat(state[key]).timestamp() for key in ("StartedAt", "FinishedAt")]

    def start(self):
        folder = self.folder
        command = ["rootlesskit", "--state-dir", folder / "run/rk", "--net=host", "--copy-up=/etc", "--copy-up=/run", "--propagation=rslave"]
        command += ["dockerd", "--rootless", "--config-file", folder / "daemon.json", "-H", f"unix://{self.socket}", "--data-root", folder / "data"]
        command += ["--exec-root", folder / "run/x", "--pidfile", folder / "docker.pid", "--storage-driver", "vfs", "--bridge", "none"]
        command += ["--iptables=false", "--ip-forward=false", "--ip-masq=false"]
        env = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder / "run"), "PATH": f"{folder}/bin:{PATH}"}
        account = pwd.getpwnam(ACCOUNT)
        with open(folder / "log", "a") as log:
            self.daemon = subprocess.Popen(command, stdout=log, stderr=log, env=env, cwd=folder, user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        eventually(lambda: self.call("info").returncode == 0 or self.daemon.poll() is not None, 120)
        assert self.daemon.poll() is None, (folder / "log").read_text()

    def stop(self):
        if self.daemon.poll() is None:
            for container in self("ps", "-q").split():
                self.call("kill", container)
            self.daemon.terminate()
            self.daemon.wait(60)


def image_archive(folder):
    (folder / "bin").mkdir(parents=True)
    (folder / "tmp").mkdir()
    (folder / "tmp").chmod(0o1777)
    shutil.copy(shutil.which("busybox"), folder / "bin")
    for name in set(subprocess.check_output(["busybox", "--list"], text=True).split()) - {"busybox"}:
        (folder / "bin" / name).symlink_to("busybox")
    return subprocess.check_output(["tar", "-C", folder, "-c", "."])


@contextlib.contextmanager
def docker_daemon():
    need("dockerd", "rootlesskit", "newuidmap", "busybox", root=True)
    # useradd gives it the range of subordinate ids that it needs. Status 9 says that it is there already.
    assert subprocess.run(["flock", "/etc", "/usr/sbin/useradd", "-M", "-s", "/usr/sbin/nologin", ACCOUNT], capture_output=True).returncode in (0, 9)
    with tempfile.TemporaryDirectory() as name:  # short, since it holds sockets
        folder = Path(name)
        (folder / "run").mkdir()
        write(folder / "daemon.json", "{}")
        write(folder / "bin/nvidia-container-runtime-hook", HOOK.format(log=folder / "hook.log")).chmod(0o755)
        subprocess.run(["chown", "-R", ACCOUNT, folder], check=True)
        folder.chmod(0o755)
        docker = Docker(folder)
        try:
            docker.start()
            docker("import", "-", IMAGE, stdin=image_archive(folder / "image"))
            yield docker
        finally:
            docker.stop()
