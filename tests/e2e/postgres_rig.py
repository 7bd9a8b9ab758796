"""A real PostgreSQL on loopback, in a folder of its own."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from agents import eventually, free_port
from rigs import need

PROGRAMS = max(Path("/usr/lib/postgresql").glob("*/bin"), default=Path("/usr/bin"))
# The server refuses to run as root.
ACCOUNT = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}
AS_SERVER = {"env": {}, "cwd": "/", **ACCOUNT}


class Postgres:
    """Trusts everyone. The machine never crashes in a test, so nothing is flushed to the disk."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.process = None
        self.numbers = itertools.count(1)

    def url(self, database="postgres", *others):
        """With other servers, it names them all, this one first."""
        hosts = ",".join(f"127.0.0.1:{server.port}" for server in (self, *others))
        return f"postgresql://postgres@{hosts}/{database}"

    def new_database(self, *others):
        name = f"test_{next(self.numbers)}"
        self.sql(f"CREATE DATABASE {name}")
        return self.url(name, *others)

    def psql(self, statements, url=None):
        return subprocess.run([PROGRAMS / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", url or self.url()], input=statements, capture_output=True, text=True, timeout=120)

    def sql(self, statements, url=None):
        done = self.psql(statements, url)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @contextlib.contextmanager
    def session(self, url):
        """Yields a function that runs a statement with one row, on a connection that stays open."""
        with subprocess.Popen([PROGRAMS / "psql", "-XqAt", url], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as psql:

            def run(statement):
                print(f"{statement};", file=psql.stdin, flush=True)
                return psql.stdout.readline().strip()

            yield run

    def start(self):
        command = [PROGRAMS / "postgres", "-D", self.folder, "-p", str(self.port), "-k", "", "-h", "127.0.0.1", "-F"]
        with open(self.folder.with_suffix(".log"), "a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **AS_SERVER)
        eventually(lambda: self.process.poll() is not None or self.psql("").returncode == 0, seconds=120)
        assert self.process.poll() is None, self.log
        return self

    def stop(self, how=signal.SIGINT):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            self.process.wait(120)

    def crash(self):
        """Every process quits at once, with no checkpoint, so the next start recovers from the log."""
        self.stop(signal.SIGQUIT)

    def restart(self):
        self.stop()
        return self.start()

    @property
    def log(self):
        return self.folder.with_suffix(".log").read_text(errors="replace")

    @contextlib.contextmanager
    def standby(self):
        """Yields a copy, for which every commit here waits."""
        with scratch_folder() as folder:
            copy = Postgres(folder)
            backup = [PROGRAMS / "pg_basebackup", "-d", self.url(), "-D", folder, "--write-recovery-conf", "--checkpoint", "fast", "--no-sync"]
            subprocess.run(backup, check=True, capture_output=True, **AS_SERVER)
            try:
                copy.start()
                self.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()")
                eventually(lambda: self.sql("SELECT sync_state FROM pg_stat_replication") == "sync")
                yield copy
            finally:
                copy.crash()
                if self.process.poll() is not None:
                    self.start()
                self.sql("ALTER SYSTEM RESET synchronous_standby_names; SELECT pg_reload_conf()")

    def promote(self):
        assert self.sql("SELECT pg_promote()") == "t"


@contextlib.contextmanager
def scratch_folder():
    """Not under pytest's own, which the server's account cannot enter."""
    with tempfile.TemporaryDirectory() as parent:
        if ACCOUNT:
            shutil.chown(parent, ACCOUNT["user"])
        yield Path(parent) / "data"


@contextlib.contextmanager
def postgres_server():
    need(str(PROGRAMS / "initdb"))
    with scratch_folder() as folder:
        initdb = [PROGRAMS / "initdb", "-D", folder, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **AS_SERVER)
        server = Postgres(folder)
        try:
            yield server.start()
        finally:
            server.crash()


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as server:
        yield server
