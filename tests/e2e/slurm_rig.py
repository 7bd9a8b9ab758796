"""A real Slurm cluster in namespaces of its own, so that its ports, /run, /dev and daemons go with it."""

import contextlib
import os
import subprocess
from pathlib import Path

from agents import eventually
from rigs import need
from support import GPUWARD, write

NODES = ["node-40", "node-41", "node-42"]
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

ENTER = """
set -e
ip link set lo up
ip addr add 127.0.0.2/8 dev lo
hostname head
mount -t tmpfs none /run
mount --bind "$1/hosts" /etc/hosts
mount -t tmpfs -o mode=755 none /dev
mkdir /dev/shm /run/munge
ln -s /proc/self/fd /dev/fd
mknod -m666 /dev/null c 1 3; mknod -m666 /dev/zero c 1 5; mknod -m666 /dev/random c 1 8; mknod -m666 /dev/urandom c 1 9
for minor in $(seq 0 $(($2 - 1))); do mknod -m666 /dev/nvidia$minor c 195 $minor; done
head -c 128 /dev/urandom >/run/munge/key
chmod 400 /run/munge/key
munged -f --key-file=/run/munge/key --log-file=/run/munge/log --seed-file=/run/munge/seed --pid-file=/run/munge/pid
echo ready
while :; do sleep 3600 & wait; done
"""

DAEMONS = """\
ClusterName=lab
SlurmctldHost=head
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool/%n
SlurmdPidFile=/run/%n.pid
SlurmctldPidFile=/run/slurmctld.pid
MailProg=/bin/true
MpiDefault=none
ReturnToService=1
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
TaskPlugin=task/none
ProctrackType=proctrack/linuxproc
JobAcctGatherType=jobacct_gather/none
"""

HARDWARE = """\
NodeName=DEFAULT Sockets=2 CoresPerSocket=16 ThreadsPerCore=4 RealMemory=1000 Gres=gpu:v100:4
NodeName=node-[40-42] Port=[17040-17042]
PartitionName=gpu Nodes=ALL Default=YES State=UP MaxTime=60
"""


class Cluster:
    """Nothing runs until start(). The folder is the same inside and outside."""

    def __init__(self, folder, holder, nodes, topology):
        self.folder, self.nodes, self.holder = folder, nodes, holder
        self.conf = folder / "etc/slurm.conf"
        self.env = {"PATH": PATH, "SLURM_CONF": str(self.conf), "HWLOC_SYNTHETIC": topology}
        self.daemons = {}

    def inside(self, *command):
        """The same command, run in the cluster's namespaces."""
        (init,) = Path(f"/proc/{self.holder.pid}/task/{self.holder.pid}/children").read_text().split()
        return ["/usr/bin/nsenter", "-t", init, "-m", "-u", "-n", "-p", f"--wd={self.folder}", *map(str, command)]

    def run(self, *command, env=None, stdin=""):
        return subprocess.run(self.inside(*command), input=stdin, capture_output=True, text=True, env={**self.env, **(env or {})}, timeout=120)

    def output(self, *command, **options):
        done = self.run(*command, **options)
        assert done.returncode == 0, f"{command}: {done.stderr}"
        return done.stdout.strip()

    def gpuward(self, *arguments, **options):
        return self.run(GPUWARD, *arguments, **options)

    def configure(self, more="", hardware=HARDWARE, gres="Name=gpu Type=v100 File=/dev/nvidia[0-3]\n"):
        write(self.conf, DAEMONS.format(folder=self.folder) + more + "\n" + hardware)
        write(self.conf.with_name("gres.conf"), gres)
        return self

    def start_daemon(self, name, *command, env=None):
        """Its output goes to NAME.log."""
        with open(self.folder / f"{name}.log", "a") as log:
            self.daemons[name] = subprocess.Popen(self.inside(*command), stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={**self.env, **(env or {})})

    def stop_daemon(self, name, signal=15):
        daemon = self.daemons.pop(name)
        for pid in Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text().split():
            os.kill(int(pid), signal)
        daemon.wait(60)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start_controller(self):
        self.start_daemon("slurmctld", "slurmctld", "-D")
        eventually(lambda: "Running as primary" in self.log("slurmctld") and "UP" in self.run("scontrol", "ping").stdout)

    def start_accounting(self):
        """Starts slurmdbd and its database, and gives the lines for slurm.conf."""
        need("slurmdbd", "mariadbd", "sacct")
        data = ["--no-defaults", f"--datadir={self.folder}/mariadb", "--user=root", "--innodb-log-file-size=8M", "--innodb-flush-method=nosync"]
        (self.folder / "mariadb").mkdir()
        self.start_daemon("mariadb", "mariadbd", *data, "--socket=/run/mariadb.sock", "--bind-address=127.0.0.1", "--skip-grant-tables")
        eventually(lambda: "ready for connections" in self.log("mariadb"), 60)
        settings = "DbdHost=head\nSlurmUser=root\nPidFile=/run/slurmdbd.pid\nStorageType=accounting_storage/mysql\nStorageHost=127.0.0.1\nStorageUser=root\n"
        write(self.conf.with_name("slurmdbd.conf"), settings).chmod(0o600)
        lines = "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageHost=head\n"
        self.configure(lines)
        self.start_daemon("slurmdbd", "slurmdbd", "-D")
        eventually(lambda: self.run("sacctmgr", "-i", "add", "cluster", "lab").returncode == 0, 60)
        return lines

    def start_slurmd(self, node):
        (self.folder / "spool" / node).mkdir(parents=True, exist_ok=True)
        self.start_daemon(node, "slurmd", "-D", "-N", node)

    def start(self):
        (self.folder / "state").mkdir(exist_ok=True)
        self.start_controller()
        for node in self.nodes:
            self.start_slurmd(node)
        eventually(lambda: all(state == "idle" for state in self.states().values()))
        return self

    def states(self):
        return dict(line.split() for line in self.output("sinfo", "-h", "-N", "-o", "%N %T").splitlines())

    def reason(self, node):
        return self.output("sinfo", "-h", "-N", "-n", node, "-o", "%E").splitlines()[0]

    def submit(self, *options, script="sleep 600"):
        return self.output("sbatch", "--parsable", "-o", "/dev/null", *options, "--wrap", script)

    def job(self, job_id, field):
        """`field` is a format of squeue, such as %T."""
        return self.output("squeue", "-h", "-t", "all", "-j", job_id, "-o", field)


@contextlib.contextmanager
def cluster(folder, nodes=NODES, gpus=4, topology="package:2 core:16 pu:4"):
    need("slurmctld", "slurmd", "scontrol", "munged", "ip", "unshare", "nsenter", root=True)
    write(folder / "hosts", f"127.0.0.1 localhost head {' '.join(nodes)}\n")
    command = ["unshare", "-m", "-u", "-n", "-p", "-f", "--kill-child", "--mount-proc", "bash", "-c", ENTER, "-", folder, str(gpus)]
    holder = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env={"PATH": PATH})
    made = Cluster(folder, holder, nodes, topology)
    try:
        assert holder.stdout.readline() == b"ready\n", "the cluster's namespaces could not be set up"
        yield made
    finally:
        holder.kill()
        holder.wait()
        for daemon in made.daemons.values():
            daemon.wait(60)
