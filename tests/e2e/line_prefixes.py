"""What loggers and launchers put before the lines of a program."""

import itertools
import json

# Each takes a host's name and a line.
HOST_PREFIXES = {
    "journal": "Jan  5 10:00:00 {} prolog[12]: {}".format,
    "journal, short-iso": "2026-01-05T10:00:00+0000 {} prolog[12]: {}".format,
    "journal, short-full": "Mon 2026-01-05 10:00:00 CET {} prolog[12]: {}".format,
    "journal, short-monotonic": "[ 1234.567890] {} prolog[12]: {}".format,
    "journal, short-unix": "1767607200.123456 {} prolog[12]: {}".format,
    "journal, json": lambda host, line: json.dumps({"_HOSTNAME": host, "SYSLOG_IDENTIFIER": "prolog", "MESSAGE": line}),
    "rsyslog": lambda host, line: f"2026-01-05T10:00:00.123456+00:00 {host} root: " + line.replace("\t", "#011"),
    "RFC 5424": "<13>1 2026-01-05T10:00:00Z {} prolog 12 - - {}".format,
    "grep of a syslog": "messages:41:Jan  5 10:00:00 {} prolog[12]: {}".format,
    "a script's name in a journal": "Jan  5 10:00:00 {} slurmd[12]: prolog: {}".format,
    "pdsh": "{}: {}".format,
    "pdsh in a journal": "Jan  5 10:00:00 login1 cron[7]: {}: {}".format,
    "a journal through pdsh": "{0}: Jan  5 10:00:00 {0} prolog[12]: {1}".format,
    "pdsh through ts": "[2026-01-05 10:00:00] {}: {}".format,
}

# Each takes a task's number and a line.
TASK_PREFIXES = {
    "srun": "{:2}: {}".format,
    "Open MPI 4": "[1,{}]<stdout>:{}".format,
    "Open MPI 4 with times": "Mon Jan  5 10:00:00 2026[1,{}]<stdout>:{}".format,
    "Open MPI 5": "[prterun-login1-77@1,{}]<stdout>: {}".format,
    "MPICH": "[{}] {}".format,
}

TIME_PREFIXES = ["2026-01-05T10:00:00.123456789Z ", "2026-01-05T10:00:00.1Z stdout F ", "Jan 05 10:00:00 ", "[10:00:00] ", "Jan  5 10:00:00 prolog[12]: "]


def prefixed(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def interleaved(form, outputs):
    """One line of each sender's output in turn."""
    columns = [[form(sender, line) + "\n" for line in text.splitlines()] for sender, text in outputs.items()]
    return "".join(itertools.chain(*itertools.zip_longest(*columns, fillvalue="")))


def under_heading(hosts, text, rule=16):
    return f"{'-' * rule}\n{hosts}\n{'-' * rule}\n{text.rstrip()}\n"
