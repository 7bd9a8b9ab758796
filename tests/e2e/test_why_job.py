"""`why job` on saved output."""

import gzip
import json
import re
import tarfile

import pytest

from saved_forms import SAVED_FORMS
from slurm_text import job, node, one_line, partition, reservation, running, why, why_text
from support import PROJECT, SHARED, at_scale, needs_shared, run, shared_table, write

RECORDED = PROJECT / "tests/recordings/slurm"
CORPUS = SHARED / "corpus/slurm"
VERSIONS = ["22.05.8", "24.11.5", "26.05.5"]

NO_RESERVATIONS = "No reservations in the system\n"
AROUND = partition() + NO_RESERVATIONS
IDLE = node("g1") + node("g2") + AROUND
BUSY = node("g1", "MIXED", used=8) + node("g2", "MIXED", used=8) + AROUND

# By file: the cause, whether waiting helps, and what the answer must name.
CORPUS_JOBS = {
    "job-running.txt": ("not-pending", None, "node-40"),
    "job-draining.txt": ("not-pending", None, "node-41"),
    "job-prolog-failed.txt": ("held-after-failure", False, "scontrol release 3"),
    "job-resources.txt": ("resources", True, "node-40 has 1 of 4 GPUs free"),
    "job-priority.txt": ("priority", True, "ahead of it in gpu: 4"),
    "job-dependency.txt": ("dependency", True, "Job 1 is RUNNING"),
    "job-dependency-never.txt": ("dependency-never-satisfied", False, "job 7 to succeed"),
    "job-held-user.txt": ("held-by-user", False, "scontrol release 9"),
    "job-held-admin.txt": ("held-by-admin", False, "scontrol release 10"),
    "job-begin-time.txt": ("begin-time", True, "not start before 2026-12-25T08:2"),
    "job-license-behind-priority.txt": ("licenses", True, "licence solver"),
    "job-partition-down.txt": ("partition-down", False, "closed is DOWN"),
    "job-node-drained.txt": ("nodes-unavailable", False, "node-42 is IDLE+DRAIN: Prolog error"),
    "job-partition-time-limit.txt": ("partition-time-limit", False, "02:00:00, and partition gpu allows at most 01:00:00"),
    "job-too-many-nodes.txt": ("partition-node-limit", False, "5 nodes, and partition gpu has only 3"),
    "job-reservation.txt": ("reservation", None, "later begins at 2026-12-25T09:2"),  # and its one node is drained
}


@needs_shared
@pytest.mark.parametrize("version", VERSIONS)
def test_every_job_of_the_corpus_in_every_form(version):
    folder = CORPUS / version
    rest = [folder / "partitions.txt", folder / "reservations.txt"]
    json_nodes = folder / ("nodes.json" if (folder / "nodes.json").exists() else "nodes.txt")
    rows = shared_table(f"corpus/slurm/{version}/JOBS.tsv")
    assert len(rows) >= 15
    for row in rows:
        cause, helps, words = CORPUS_JOBS[row["file"]]
        alone = why("--from", folder / row["file"])
        assert (alone["state"], alone["reason"]) == (row["state"], row["reason"])
        assert alone["cause"] == ("priority" if cause == "licenses" else cause)
        assert ("nodes" in alone.gaps) == (row["state"] == "PENDING")

        for files in ([folder], [folder / "jobs-oneliner.txt", folder / "nodes.txt", *rest], [folder / "squeue.json", json_nodes, *rest]):
            answer = why(alone["job"], "--from", *files)
            assert answer.outcome == (cause, helps) and words in answer.text, (row["file"], files, answer)

        for table in ["squeue.txt"] + ["squeue-start.txt"] * (row["state"] == "PENDING"):
            listed = why(alone["job"], "--from", folder / table)
            assert (listed["state"], listed["cause"]) == (row["state"], alone["cause"]), (row["file"], table)


@needs_shared
@pytest.mark.parametrize("version", VERSIONS)
def test_every_list_of_nodes_in_the_corpus(version):
    folder = CORPUS / version
    for name in ["nodes.txt", "nodes-oneliner.txt", "node-prolog-error.txt", "sinfo-R.txt", "sinfo-gres.txt"]:
        answer = why("--from", folder / "job-node-drained.txt", folder / name)
        assert answer.outcome == ("nodes-unavailable", False)
        assert [(each["names"], each["reason"]) for each in answer["nodes"]] == [("node-42", "Prolog error")], name
    assert "1 of 4 GPUs free" in why("--from", folder / "job-resources.txt", folder / "sinfo-gres.txt").text
    assert why("--from", folder / "job-priority.txt", folder / "node-idle.txt")["cause"] == "priority"
    assert why("--from", folder / "job-priority.txt", folder / "node-prolog-error.txt").outcome == ("priority", True)
    assert why(4, "--from", folder / "squeue.txt", folder / "squeue-start.txt")["expected_nodes"] == "node-40"
    for name in ["sstat.txt", "sbatch-refused.txt"]:
        assert why("--from", folder / name).status == 3


# The job's number, Slurm's reason, the limit as (name, owner, value, used, requested), and whether waiting helps.
RECORDED_LIMITS = [
    (7, "QOSMaxGRESPerUser", ("MaxTRESPerUser", "QOS peruser", 2, 2, 1), True),
    (8, "QOSMaxGRESPerJob", ("MaxTRESPerJob", "QOS perjob", 2, None, 4), False),
    (9, "QOSMaxGRESPerNode", ("MaxTRESPerNode", "QOS pernode", 1, None, 2), False),
    (10, "QOSMaxWallDurationPerJobLimit", ("MaxWall", "QOS wall", 10, None, 30), False),
    (11, "QOSMaxJobsPerUserLimit", ("MaxJobsPerUser", "QOS onejob", 1, 1, 1), True),
    (12, "QOSGrpCpuLimit", ("GrpTRES", "QOS group", 4, 4, 1), True),
    (13, "QOSMinGRES", ("MinTRESPerJob", "QOS least", 1, None, 0), False),
    (14, "MaxGRESPerAccount", ("MaxTRESPerAccount", "QOS peraccount", 1, 1, 1), True),
    (15, "QOSGrpGRESMinutes", ("GrpTRESMins", "QOS budget", 20, 0, 30), False),
    (17, "AssocGrpGRES", ("GrpTRES", "account physics", 1, 1, 1), True),
    (18, "AssocMaxJobsLimit", ("MaxJobs", "user root in account speech", 1, 1, 1), True),
    (19, "AssocMaxWallDurationPerJobLimit", ("MaxWall", "user root in account robots", 5, None, 30), False),
    (20, "AssocGrpCPURunMinutesLimit", ("GrpTRESRunMins", "account minutes", 10, 0, 30), False),
    (21, "QOSMaxNodePerJobLimit", ("MaxTRESPerJob", "QOS part of partition short", 1, None, 2), False),
]


@pytest.mark.parametrize("id, reason, limit, helps", RECORDED_LIMITS)
def test_recorded_limits_are_named_with_their_values_even_behind_priority(id, reason, limit, helps):
    jobs, partitions, config = ((RECORDED / name).read_text() for name in ["jobs.txt", "partitions.txt", "config.txt"])
    cause = "association-limit" if reason.startswith("Assoc") else "qos-limit"
    for name in ["assoc_mgr.txt", "assoc_mgr-oneliner.txt"]:
        for shown in [reason, "Priority"]:
            answer = why_text(jobs.replace(f"={reason} ", f"={shown} "), partitions, (RECORDED / name).read_text(), config, id=id)
            assert (answer["reason"], answer.outcome, answer["also"]) == (shown, (cause, helps), [])
            assert tuple(answer["limit"][key] for key in ["name", "owner", "value", "used", "requested"]) == limit
    bare = why_text(jobs, id=id)
    assert bare["cause"] == cause and limit[0] in bare["summary"] and "limits" in bare.gaps


def test_a_limit_for_each_user_in_later_versions_and_where_it_is_not_enforced():
    qos = "QOS=high(3)\n    MaxTRESPJ=\n    User Limits\n      bo(1002)\n        MaxTRESPU=cpu=N(9),gres/gpu=16(3)\n      ana(1001)\n        MaxTRESPU=cpu=N(4),gres/gpu=16(16)\n"
    answer = why_text(job(QOS="high"), IDLE, qos, "AccountingStorageEnforce = associations,limits\n")
    assert answer.outcome == ("qos-limit", True) and answer["limit"]["used"] == 16
    assert not why_text(job(QOS="high"), IDLE, qos)["certain"]
    assert why_text(job(QOS="high"), IDLE, qos, "AccountingStorageEnforce = none\n")["cause"] == "priority"


def test_every_limit_reason_is_known():
    resources = ["Cpu", "Mem", "Memory", "Node", "GRES", "License", "Energy", "BB", "Billing", "Unknown"]
    forms = ["QOSGrp{}", "AssocGrp{}Minutes", "QOSGrp{}RunMinutes", "AssocMax{}PerJob", "QOSMax{}PerNode", "QOSMax{}PerUserLimit"]
    forms += ["AssocMax{}MinutesPerJob", "QOSMin{}NotSatisfied", "Max{}PerAccount", "Max{}RunMinsPerUser", "Max{}RunMinsPerAccount"]
    reasons = [form.format(each) for form, each in zip(forms, resources * 2)]
    reasons += ["QOSGrpSubmitJobsLimit", "AssocGrpWallLimit", "AssocMaxSubmitJobLimit", "QOSMaxSubmitJobPerUserLimit", "MaxSubmitJobsPerAccount"]
    for reason in reasons:
        assert why_text(job(Reason=reason))["cause"] == ("association-limit" if reason.startswith("Assoc") else "qos-limit"), reason


DRAINED = node("g1", "IDLE+DRAIN", reason="gpuward: Xid 79") + node("g2", "DOWN+NOT_RESPONDING", reason="Not responding") + AROUND
LICENCE = "LicenseName=sim\n    Total=2 Used=2 Free=0 Reserved=0 Remote=no\n"

BEHIND = {
    "busy nodes": ({}, BUSY, "priority", True, "g[1-2] has 0 of 8 GPUs free"),
    "drained nodes": ({}, DRAINED, "nodes-unavailable", False, "g1 is IDLE+DRAIN: gpuward: Xid 79"),
    "one node short": ({"NumNodes": "2-2"}, node("g1") + node("g2", "IDLE+DRAIN", reason="fan") + AROUND, "nodes-unavailable", False, "2 nodes, and only 1 is"),
    "a reboot": ({}, node("g1", "DOWN+REBOOT_ISSUED") + partition(nodes="g1", total=1), "nodes-unavailable", None, "REBOOT_ISSUED"),
    "nodes asleep": ({}, node("g1", "IDLE+CLOUD+POWERED_DOWN") + partition(nodes="g1", total=1), "priority", True, "room for it now on g1"),
    "too many GPUs a node": ({"gres": "TresPerNode=gres/gpu:9"}, IDLE, "request-unsatisfiable", False, "needs 9 GPUs a node"),
    "too many GPUs in all": ({"gres": "TresPerJob=gres/gpu=17"}, IDLE, "request-unsatisfiable", False, "17 GPUs in all"),
    "too many GPUs for its tasks": ({"gres": "TresPerTask=cpu=1,gres/gpu=2", "NumTasks": 5, "NumNodes": "1-1"}, IDLE, "request-unsatisfiable", False, "10 GPUs"),
    "GPUs that two nodes have together": ({"gres": "TresPerJob=gres/gpu:16"}, IDLE, "priority", True, "room for it"),
    "another type": ({"gres": "TresPerNode=gres:gpu:a100:1"}, IDLE, "request-unsatisfiable", False, "has 8 h100 GPUs"),
    "memory": ({"MinMemoryNode": "1T"}, IDLE, "request-unsatisfiable", False, "500 GiB of memory"),
    "CPUs": ({"MinCPUsNode": 65}, IDLE, "request-unsatisfiable", False, "64 CPUs"),
    "a feature": ({"Features": "ib&(ampere|volta)"}, IDLE, "request-unsatisfiable", False, "lacks the features"),
    "a choice of features": ({"Features": "ib&[ampere|hopper]"}, IDLE, "priority", True, "room for it"),
    "all nodes excluded": ({"ExcNodeList": "g[1-2]"}, IDLE, "request-unsatisfiable", False, "no nodes that it may use"),
    "a node of another partition": ({"ReqNodeList": "c1"}, IDLE, "request-unsatisfiable", False, "requires c1"),
    "whole nodes": ({"OverSubscribe": "NO", "Reason": "Resources"}, node("g1", "MIXED") + node("g2", "MIXED") + AROUND, "resources", True, "whole nodes"),
    "memory in use": ({"MinMemoryNode": "0", "Reason": "Resources"}, node("g1", "MIXED", memory_used=9) + partition(nodes="g1"), "resources", True, "names no --mem"),
    "maintenance": ({}, IDLE + reservation("12:00", "18:00"), "nodes-reserved", True, "timelimit=01:59:00"),
    "maintenance after its end": ({}, IDLE + reservation("15:00", "18:00"), "priority", True, "room for it"),
    "maintenance after its least time": ({"TimeMin": "01:00:00"}, IDLE + reservation("12:00", "18:00"), "priority", True, "room for it"),
    "a licence in use": ({"Licenses": "sim"}, IDLE + LICENCE + running(7, Licenses="sim:2"), "licenses", True, "Job 7 is RUNNING"),
    "too many licences": ({"Licenses": "sim:3"}, IDLE + LICENCE, "licenses", False, "only 2"),
    "a free licence": ({"Licenses": "sim"}, IDLE + LICENCE.replace("Used=2", "Used=1") + running(7, Licenses="sim"), "priority", None, "room for it"),
    "the time limit": ({"TimeLimit": "2-00:00:00"}, IDLE + partition("long", MaxTime="UNLIMITED"), "partition-time-limit", False, "such as long"),
    "MaxNodes": ({"NumNodes": "2-2"}, partition(MaxNodes=1), "partition-node-limit", False, "at most 1 (MaxNodes)"),
    "MaxMemPerNode": ({}, partition(MaxMem=512), "memory-limit", False, "at most 512 MiB"),
    "a barred QOS": ({"QOS": "low"}, partition(AllowQos="high"), "partition-access", False, "allows only high"),
    "a second partition": ({"Partition": "off,train", "Reason": "PartitionDown"}, IDLE + partition("off", state="DOWN"), "priority", True, "off is DOWN"),
    "a hold": ({"Priority": 0, "Reason": "None"}, IDLE, "held-by-admin", False, "scontrol release 50"),
    "a deadline": ({"Deadline": "2026-03-02T11:00:00"}, BUSY, "deadline", False, "11:00:00"),
    "a start too late for the deadline": ({"Deadline": "2026-03-02T16:00:00", "StartTime": "2026-03-02T13:30:00"}, BUSY, "deadline", None, "too late"),
    "CPUs for each GPU": ({"gres": "CpusPerTres=gres/gpu:40\n   TresPerNode=gres/gpu:2"}, IDLE, "request-unsatisfiable", False, "80"),
    "two partitions in trouble": (
        {"Partition": "short,off", "Reason": "PartitionDown"},
        IDLE + partition("short", MaxTime="01:00:00") + partition("off", state="DOWN"),
        "partition-down",
        False,
        "off is DOWN",
    ),
    "only busy": ({"Reason": "Nodes_required_for_job_are_DOWN,_DRAINED_or_reserved_for_jobs_in_higher_priority_partitions"}, BUSY, "resources", True, "0 of 8"),
    "a drain behind Resources": ({"Reason": "Resources"}, DRAINED, "nodes-unavailable", False, "g2 is DOWN+NOT_RESPONDING"),
    "a node that was not saved": ({}, node("g1", "IDLE+DRAIN", reason="fan") + AROUND, "priority", None, "g1 is IDLE+DRAIN"),
    "no backfill": ({}, BUSY + "SchedulerType           = sched/builtin\n", "priority", True, "does not backfill"),
}


@pytest.mark.parametrize("name", BEHIND)
@pytest.mark.parametrize("form", [str, one_line], ids=["lines", "one line"])
def test_what_lies_behind_a_vague_reason(name, form):
    fields, cluster, cause, helps, words = BEHIND[name]
    answer = why_text(form(job(**fields) + cluster))
    assert answer.outcome == (cause, helps) and words in answer.text, answer


def test_a_second_obstacle_decides_whether_waiting_helps():
    answer = why_text(job(Reason="BeginTime", EligibleTime="2026-03-02T22:00:00", gres="TresPerNode=gres/gpu:9"), IDLE)
    assert answer.outcome == ("begin-time", False) and [each["cause"] for each in answer["also"]] == ["request-unsatisfiable"]


def waiting_for(dependency, id=50):
    return job(id, Reason="Dependency", Dependency=dependency)


def test_dependencies():
    held = job(48, Reason="JobHeldUser", Priority=0)
    chain = why_text(waiting_for("afterok:49(unfulfilled)"), waiting_for("afterany:48(unfulfilled)", 49), held)
    assert chain.outcome == ("dependency", False) and "gpuward why job 48" in chain["fix"]
    assert why_text(waiting_for("afterok:48(unfulfilled)?afterok:7(unfulfilled)"), held, running(7)).outcome == ("dependency", True)
    assert why_text(waiting_for("afterok:6(failed)?afterok:7(unfulfilled)"), running(7)).outcome == ("dependency", True)

    failed = why_text(waiting_for("afterok:6(failed),afterok:7(unfulfilled)"), running(6, JobState="FAILED", ExitCode="3:0"))
    assert failed.outcome == ("dependency-never-satisfied", False) and "FAILED, with exit code 3:0" in failed.text
    assert why_text(waiting_for("singleton(unfulfilled)"), running(7), running(8, JobName="other"))["jobs"] == [{"id": "7", "state": "RUNNING"}]
    assert "jobs" in why_text(waiting_for("after:7+10(unfulfilled)")).gaps


def test_arrays():
    tasks = [running(50 + n, ids=f" ArrayJobId=50 ArrayTaskId={n} ArrayTaskThrottle=2") for n in (1, 2)]
    tasks.append(job(ids=" ArrayJobId=50 ArrayTaskId=3-9:2%2 ArrayTaskThrottle=2", Reason="JobArrayTaskLimit"))
    whole = why_text(*tasks)
    assert whole.outcome == ("array-task-limit", True) and (whole["limit"]["value"], whole["limit"]["used"]) == (2, 2)
    assert [(part["state"], part["records"]) for part in whole["parts"]] == [("PENDING", 1), ("RUNNING", 2)]
    causes = [why_text(*tasks, id=id)["cause"] for id in ["50_1", "52", "50_5", "50_[3-9]", "50_4"]]
    assert causes == ["not-pending", "not-pending", "array-task-limit", "array-task-limit", "unknown"]


def test_the_worst_component_of_a_heterogeneous_job_decides():
    parts = job(ids=" HetJobId=50 HetJobOffset=0") + job(51, ids=" HetJobId=50 HetJobOffset=1", gres="TresPerNode=gres/gpu:9")
    answer = why_text(parts, IDLE)
    assert (answer["job"], answer.outcome) == ("50+1", ("request-unsatisfiable", False))
    assert why_text(parts, IDLE, id="50+0")["cause"] == "priority"


def test_a_job_that_ended_and_a_reason_that_is_new():
    ended = why_text(running(50, JobState="TIMEOUT", Reason="TimeLimit"))
    assert ended.outcome == ("not-pending", None) and "longer --time" in ended["fix"]
    new = why_text(job(Reason="PriorityOfTomorrow"))
    assert (new["cause"], new["reason"], new.status) == ("unknown", "PriorityOfTomorrow", 3)


def test_partitions_reservations_and_licences_as_json():
    number = lambda value: {"set": True, "infinite": False, "number": value}
    limits = {"time": number(60), "nodes": {"set": False, "infinite": True, "number": 0}}
    partitions = {"partitions": [{"name": "train", "nodes": {"configured": "g1", "total": 1}, "maximums": limits, "partition": {"state": ["UP"]}}]}
    assert why_text(job(), json.dumps(partitions))["limit"]["value"] == 60
    reservations = {"reservations": [{"name": "r", "node_list": "g[1-2]", "flags": ["MAINT"], "start_time": number(1772452800), "end_time": number(1772460000)}]}
    assert "from 2026-03-02T12:00:00" in why_text(job(), IDLE, json.dumps(reservations, indent=2)).text
    licences = {"licenses": [{"LicenseName": "sim", "Total": 1, "Used": 1}]}
    assert why_text(job(Licenses="sim"), json.dumps(licences)).outcome == ("licenses", True)


def test_json_keeps_the_reason_beside_an_unknown_sentence():
    jobs = {"jobs": [{"job_id": 50.0, "job_state": ["PENDING"], "state_reason": "JobHeldAdmin", "state_description": "ask the desk"}]}
    answer = why_text(json.dumps(jobs))
    assert (answer["cause"], answer["reason"]) == ("held-by-admin", "JobHeldAdmin, ask the desk")


def test_tables_with_spaces_in_their_cells():
    squeue = "  JOBID PARTITION NAME USER ST TIME NODES NODELIST(REASON)\n  50_[1-4] train a R b ana PD 0:00 1 (ReqNodeNotAvail, UnavailableNodes:g_1)\n"
    sinfo = "PARTITION AVAIL TIMELIMIT NODES STATE NODELIST\ntrain* up infinite 1 down* g_1\n"
    answer = why_text(squeue, sinfo, id="50_2")
    assert (answer["name"], answer["cause"], answer["nodes"][0]["names"]) == ("a R b", "nodes-unavailable", "g_1")
    assert why_text("JOBID|STATE|REASON\n50|PENDING|launch failed requeued held\n")["cause"] == "held-after-failure"


FORGERIES = [
    "x JobState=RUNNING Reason=None",
    "x\n   JobState=RUNNING Reason=None\n   TresPerNode=gres/gpu:99",
    "x UserId=root(0) GroupId=root(0) Priority=1 JobState=RUNNING Reason=None",
    "x\n\nJobId=51 JobName=y",
    "x\n\nNodeName=g1 State=DOWN\nNodeName=g2 State=DOWN\nSchedulerType = sched/builtin",
    "$(touch made) `touch made`; \x1b[2J\u202e'",
]


@pytest.mark.parametrize("text", FORGERIES)
@pytest.mark.parametrize("field", ["JobName", "Comment"])
def test_a_users_text_forges_nothing(text, field, tmp_path):
    clean = why_text(job(), BUSY)
    for form in [str, one_line]:
        saved = form(job(**{field: "TEXT"}) + BUSY).replace("TEXT", text)
        answer = why_text(saved)
        assert (answer.outcome, answer["user"], answer["request"], answer.text) == (clean.outcome, "ana", clean["request"], clean.text)
        shown = run("why", "job", "--from", "-", stdin=saved.encode(), cwd=tmp_path)
        assert shown.returncode == 1 and not re.search("[\x1b\u202e]", shown.out) and not list(tmp_path.iterdir())


def test_a_drain_reason_forges_nothing_and_a_whole_forged_record_is_flagged():
    reason = "fan State=IDLE\nNodeName=g2 State=IDLE\nComment=x"
    answer = why_text(job(), node("g1", "IDLE+DRAIN", reason=reason), partition(nodes="g1", total=1))
    assert answer["nodes"] == [{"names": "g1", "state": "IDLE+DRAIN", "reason": reason.replace("\n", " ")}]
    assert "in doubt" in str(why_text(job(), running(50))["unchecked"])


def test_a_fix_quotes_what_came_from_the_input():
    answer = why_text(job(Partition="a;reboot"), partition("a;reboot", state="DOWN"))
    assert "partitionname='a;reboot' state=up" in answer["fix"]


PASTED = {
    **SAVED_FORMS,
    "indented": lambda text: "".join(f"    {line}\n" for line in text.split("\n")).encode(),
    "without indentation": lambda text: re.sub(r"(?m)^ +", "", text).encode(),
    "doubled line breaks": lambda text: text.replace("\n", "\n\n").encode(),
    "prompts between": lambda text: text.replace("\n\n", "\n\n[ana@login1 ~]$ scontrol show node\n").encode(),
}


@pytest.mark.parametrize("form", PASTED)
def test_files_as_people_save_them(form):
    text = job(JobName="größe") + DRAINED
    assert why("--from", "-", stdin=PASTED[form](text)) == why_text(text)


def test_folders_archives_and_choosing_the_job(tmp_path):
    folder = tmp_path / "saved"
    one = write(folder / "a.txt", job())
    write(folder / "deep/b.gz", gzip.compress((job(51) + DRAINED).encode()))
    write(folder / "slurm.conf", "NodeName=g[1-2] CPUs=64\n")
    with tarfile.open(tmp_path / "saved.tgz", "w:gz") as archive:
        archive.add(folder, "saved")
    for arguments in [(50, "--from", folder), ("--from", tmp_path / "saved.tgz", 50), ("--from", one, folder)]:
        answer = why(*arguments)
        assert (answer["job"], answer.outcome, answer["unchecked"]) == ("50", ("nodes-unavailable", False), [])
    several = run("why", "job", "--from", folder)
    assert several.returncode == 64 and "50, 51" in several.err


@pytest.mark.parametrize(
    "content, words",
    [
        (b"", "no job was read"),
        (bytes(range(256)) * 9, "in.txt: it is a binary file"),
        (b"\n\nJobId=50 JobName=cut\n   UserId=a(1) GroupId=b(1)\n", "in.txt:3: job 50 has no state"),
        (b'{\n"jobs": [\n{"job_id": 50', "in.txt:3: the JSON is cut short"),
        (b'{\n"jobs": [\n{"job_id": oops}]}', "in.txt:3: this entry of \"jobs\" is not valid JSON"),
        (b'{"jobs": ' + b"[" * 100_000, "nested more than 32"),
        (b"NODELIST STATE\n" + b"n[1-99999] idle\n" * 1000, "expand to more than"),
        (job(51).encode(), "job 50 is not in the input, which has 51"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_place_and_cause(content, words, tmp_path):
    answer = why(50, "--from", write(tmp_path / "in.txt", content))
    assert (answer.status, answer["cause"]) == (3, "unknown") and words in answer.err


def test_an_unreadable_file_costs_only_its_own_part(tmp_path):
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(1 << 30)
    answer = why("--from", write(tmp_path / "job", job()), tmp_path / "absent", tmp_path / "huge")
    assert (answer.status, answer["cause"]) == (3, "priority")
    assert "absent: No such file" in answer.err and "huge: the input is larger than 256 MiB" in answer.err


@pytest.mark.parametrize("arguments", [[], ["--", "-5"], ["5;ls"], ["5_"], ["99999999999"], ["5", "--timeout", "never"]])
def test_usage_errors(arguments):
    assert run("why", "job", *arguments).returncode == 64


@at_scale
def test_a_large_cluster_is_summed_up(tmp_path):
    nodes = "".join(node(f"g{n}", "IDLE+DRAIN", reason=f"fault {n % 50}") for n in range(1, 10_001))
    text = "".join(job(n) for n in range(1, 10_001)) + nodes + partition(nodes="g[1-10000]", total=10_000)
    path = write(tmp_path / "all.txt", text)
    done = run("why", "job", 9000, "--from", path)
    assert done.returncode == 2 and len(done.out.splitlines()) < 50
