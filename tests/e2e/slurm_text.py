"""Writes scontrol's output for clusters that no test could start, and runs `why job` on it."""

import json

from support import run

NOW = "2026-03-02T10:00:00"
EXIT_STATUS = {True: 1, None: 1, False: 2}

JOB = """\
JobId={id}{ids} JobName={JobName}
   UserId=ana(1001) GroupId=lab(100) MCS_label=N/A
   Priority={Priority} Nice=0 Account={Account} QOS={QOS}
   JobState={JobState} Reason={Reason} Dependency={Dependency}
   Requeue=1 Restarts=0 BatchFlag=1 Reboot=0 ExitCode={ExitCode}
   RunTime=00:00:00 TimeLimit={TimeLimit} TimeMin={TimeMin}
   SubmitTime=2026-03-02T09:00:00 EligibleTime={EligibleTime}
   StartTime={StartTime} EndTime={EndTime} Deadline={Deadline}
   SuspendTime=None SecsPreSuspend=0 LastSchedEval={now} Scheduler=Main
   Partition={Partition} AllocNode:Sid=login1:4242
   ReqNodeList={ReqNodeList} ExcNodeList={ExcNodeList}
   NodeList={NodeList}
   NumNodes={NumNodes} NumCPUs={NumCPUs} NumTasks={NumTasks} CPUs/Task=1 ReqB:S:C:T=0:0:*:*
   ReqTRES=cpu={NumCPUs},mem=1G,node=1,billing=1
   MinCPUsNode={MinCPUsNode} MinMemoryNode={MinMemoryNode} MinTmpDiskNode=0
   Features={Features} DelayBoot=00:00:00
   OverSubscribe={OverSubscribe} Contiguous=0 Licenses={Licenses} Network=(null)
   Command=/home/ana/train.sh
   WorkDir=/home/ana
{comment}   StdErr=/home/ana/out
   StdIn=/dev/null
   StdOut=/home/ana/out
   {gres}

"""

JOB_DEFAULTS = {
    **dict.fromkeys(["Account", "QOS", "Dependency", "ReqNodeList", "ExcNodeList", "Features", "Licenses"], "(null)"),
    **dict.fromkeys(["NumNodes", "NumCPUs", "NumTasks", "MinCPUsNode"], 1),
    **{"ids": "", "JobName": "train", "Priority": 100, "JobState": "PENDING", "Reason": "Priority", "ExitCode": "0:0"},
    **{"TimeLimit": "04:00:00", "TimeMin": "N/A", "EligibleTime": "2026-03-02T09:00:00", "StartTime": "Unknown", "EndTime": "Unknown"},
    **{"Deadline": "N/A", "Partition": "train", "NodeList": "", "MinMemoryNode": "1G", "OverSubscribe": "OK"},
    "gres": "TresPerNode=gres/gpu:1",
}


def job(id=50, Comment=None, **fields):
    assert fields.keys() <= JOB_DEFAULTS.keys()
    return JOB.format(id=id, now=NOW, comment=f"   Comment={Comment}\n" if Comment else "", **{**JOB_DEFAULTS, **fields})


def running(id, **fields):
    return job(id, **{"JobState": "RUNNING", "Reason": "None", "NodeList": "g1", "StartTime": "2026-03-02T09:30:00", "EndTime": "2026-03-02T13:30:00", **fields})


def node(name, state="IDLE", gres="gpu:h100:8(S:0-1)", used=0, reason=None, features="ib,hopper", cpus_used=0, memory_used=0):
    first, *more = (reason or "").split("\n")
    reason = f"   Reason={first} [ops@2026-03-01T08:00:00]\n" + "".join(f"          {line}\n" for line in more) if reason else ""
    return f"""\
NodeName={name} Arch=x86_64 CoresPerSocket=32
   CPUAlloc={cpus_used} CPUEfctv=64 CPUTot=64 CPULoad=0.10
   AvailableFeatures={features}
   Gres={gres}
   GresUsed=gpu:h100:{used}(IDX:0,2-3)
   RealMemory=512000 AllocMem={memory_used} FreeMem=400000 Sockets=2 Boards=1
   State={state} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
   Partitions=train
{reason}
"""


def partition(name="train", nodes="g[1-2]", total=2, state="UP", MaxTime="1-00:00:00", MaxNodes="UNLIMITED", AllowQos="ALL", QoS="N/A", MaxMem="UNLIMITED"):
    return f"""\
PartitionName={name}
   AllowGroups=ALL AllowAccounts=ALL AllowQos={AllowQos}
   AllocNodes=ALL Default=NO QoS={QoS}
   MaxNodes={MaxNodes} MaxTime={MaxTime} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED
   Nodes={nodes}
   State={state} TotalCPUs=128 TotalNodes={total} SelectTypeParameters=NONE
   DefMemPerNode=UNLIMITED MaxMemPerNode={MaxMem}

"""


def reservation(start, end, nodes="g[1-2]", flags="MAINT,SPEC_NODES"):
    return f"""\
ReservationName=upgrade StartTime=2026-03-02T{start}:00 EndTime=2026-03-02T{end}:00 Duration=01:00:00
   Nodes={nodes} NodeCnt=2 CoreCnt=128 Features=(null) PartitionName=(null) Flags={flags}
   Users=root Groups=(null) Accounts=(null) Licenses=(null) State=INACTIVE BurstBuffer=(null)

"""


def one_line(text):
    """As with scontrol -o."""
    return text.replace("\n   ", " ").replace("\n\n", "\n")


class Answer(dict):
    def __init__(self, done):
        super().__init__(json.loads(done.stdout))
        self.status = done.returncode
        self.err = done.stderr if isinstance(done.stderr, str) else done.stderr.decode()

    @property
    def outcome(self):
        assert self.status == (0 if self["cause"] == "not-pending" else EXIT_STATUS[self["waiting_helps"]]), self.err
        return self["cause"], self["waiting_helps"]

    @property
    def text(self):
        return " ".join([self["summary"], *self["details"], self["fix"] or ""])

    @property
    def gaps(self):
        return {gap["what"] for gap in self["unchecked"]}


def why(*arguments, **options):
    return Answer(run("why", "job", "--json", *arguments, env={"TZ": "UTC"}, **options))


def why_text(*texts, id=50):
    return why(id, "--from", "-", stdin="".join(texts).encode())
