"""The lab service on a real Docker, with real accounts to call it."""

import contextlib
import fcntl
import json
import os
import pwd
import re
import select
import shutil
import struct
import subprocess
import tempfile
import termios
import time
from pathlib import Path

import pytest

from agents import eventually
from docker_rig import IMAGE, docker_daemon
from support import GPUWARD, Node

ADA, ALI, BOB, BEA, EVE = (f"gwt-{name}" for name in ("ada", "ali", "bob", "bea", "eve"))
WAIT = ("--", "sh", "-c", "trap exit TERM; while :; do sleep 0.1; done")


def manage(program, *arguments, may_fail=()):
    done = subprocess.run(["flock", "/etc", f"/usr/sbin/{program}", *arguments], capture_output=True)
    assert done.returncode in (0, *may_fail), done.stderr


def as_user(name):
    account = pwd.getpwnam(name)
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


class Terminal:
    """A command on a terminal of its own."""

    def __init__(self, user, *arguments, rows=24, columns=80):
        self.own_end, self.its_end = os.openpty()
        self.resize(rows, columns)
        self.modes = termios.tcgetattr(self.its_end)
        self.seen = ""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.its_end)
        self.process = user.start(*arguments, **streams, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def resize(self, rows, columns):
        fcntl.ioctl(self.own_end, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    @property
    def is_raw(self):
        return termios.tcgetattr(self.its_end) != self.modes

    def type(self, keys):
        eventually(lambda: self.is_raw)
        os.write(self.own_end, keys.encode())

    def shows(self, text, seconds=30):
        deadline = time.monotonic() + seconds
        while text not in self.seen and time.monotonic() < deadline:
            if select.select([self.own_end], [], [], 0.05)[0]:
                self.seen += os.read(self.own_end, 65536).decode(errors="replace")
        found = text in self.seen
        self.seen = self.seen.partition(text)[2] if found else self.seen
        return found

    def answers(self, line, text):
        self.type(line + "\n")
        assert self.shows(text), self.seen

    def end(self):
        status = self.process.wait(30)
        assert not self.is_raw
        return status


class User:
    def __init__(self, lab, name):
        self.lab, self.name = lab, name
        self.home = lab.folder / "home" / name
        self.home.mkdir(parents=True, mode=0o700)
        shutil.chown(self.home, name)

    def start(self, *arguments, env=None, **options):
        command = [self.lab.program, "--state-dir", self.lab.state, "lab", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = subprocess.Popen(command, cwd=self.home, env=env or {}, **as_user(self.name), **{**pipes, **options})
        self.lab.processes.append(process)
        return process

    def run(self, *arguments, stdin=b"", **options):
        done = self.start(*arguments, **options)
        done.bytes, errors = done.communicate(stdin, timeout=180)
        done.out, done.err = done.bytes.decode(errors="replace"), errors.decode(errors="replace")
        return done

    def __call__(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.out + done.err + self.lab.log
        return done.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def fails(self, *arguments, status=3, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == status, done.out + done.err
        return done.err

    def refused(self, rule, *arguments, **options):
        error = self.fails(*arguments, **options)
        assert f"refused [{rule}]" in error, error
        return error

    def create(self, name, *options, image=IMAGE, command=WAIT):
        return self("create", name, "--image", image, *options, *command)

    def containers(self):
        return {each["name"]: each for each in self.json("ps")["containers"]}

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.home, check=True, **as_user(self.name))


class Lab:
    """Ada leads vision, with Ali, GPUs 0 and 1; Bob leads speech, with Bea, GPUs 2 and 3. Eve is in neither."""

    def __init__(self, folder, docker):
        self.folder, self.docker = folder, docker
        self.node = Node(folder / "node")
        self.state = self.node.folder / "state"
        self.program = folder / "gpuward"  # the build may be where other users cannot go
        shutil.copy(GPUWARD, self.program)
        self.processes = []
        self.root, self.ada, self.ali, self.bob, self.bea, self.eve = (User(self, name) for name in ("root", ADA, ALI, BOB, BEA, EVE))
        self.data = folder / "data"
        for name in "vision", "speech", "sets":
            (self.data / name).mkdir(parents=True)
            (self.data / name).chmod(0o777)

    def start(self, socket=None):
        (self.state / "lab.sock").unlink(missing_ok=True)
        command = [self.program, "lab", "serve", "--docker", socket or self.docker.socket, "--root", self.node.root, "--state-dir", self.state]
        with open(self.folder / "service.log", "a") as log:
            self.service = subprocess.Popen(command, stderr=log, env=self.node.env)
        self.processes.append(self.service)
        eventually(lambda: self.root.run("groups").returncode == 0 or self.service.poll() is not None)
        assert self.service.poll() is None, self.log

    def kill(self):
        self.service.kill()
        self.service.wait()

    def found_groups(self):
        for group, pi, member, gpus, ports in ("vision", ADA, ALI, "0,1", "25900-25909"), ("speech", BOB, BEA, "2,3", "25910-25919"):
            self.root("group", "add", group, "--pi", pi)
            self.root("grant", group, gpus)
            self.root("allow", group, "--folder", self.data / group, "--folder", f"{self.data}/sets:ro", "--ports", ports, "--image", "rig*")
            self.root("member", "add", group, member)

    @property
    def log(self):
        return (self.folder / "service.log").read_text()

    def audit_log(self):
        return [json.loads(line) for line in (self.state / "lab-audit.log").read_text().splitlines()]

    def owners(self):
        return {gpu["number"] or gpu["uuid"]: gpu["owner"] for gpu in self.root.json("status")["gpus"] if gpu["owner"]}

    def pins(self):
        table = Path(f"/proc/{(self.docker.folder / 'docker.pid').read_text().strip()}/mountinfo").read_text()
        return [line for line in table.splitlines() if "gpuward-folders" in line and str(self.folder) in line]


@contextlib.contextmanager
def lab_on(docker):
    for name in ADA, ALI, BOB, BEA, EVE:
        with contextlib.suppress(KeyError):
            pwd.getpwnam(name)
            continue
        manage("useradd", "-M", "-s", "/usr/sbin/nologin", name, may_fail=[9])
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        made = Lab(Path(name), docker)
        try:
            made.start()
            made.found_groups()
            yield made
            assert not re.search("died of signal (?!9)", made.log) and "Sanitizer" not in made.log, made.log
        finally:
            for process in made.processes:
                process.kill()
                process.wait()
            if docker.daemon.poll() is not None:
                docker.start()
            if containers := docker.names():
                docker("rm", "-f", *containers)


@pytest.fixture(scope="module")
def shared_docker():
    with docker_daemon() as daemon:
        yield daemon


@pytest.fixture
def lab(shared_docker):
    with lab_on(shared_docker) as made:
        yield made
