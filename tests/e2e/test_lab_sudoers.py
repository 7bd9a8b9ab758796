"""Which sudoers rules amount to root."""

import gzip

import pytest

from support import Report, run, write

ROOT, WILDCARD = "lab-sudo-root", "lab-sudo-wildcard"


def audit(text):
    return Report(run("lab", "audit", "--json", "-", stdin=text if isinstance(text, bytes) else text.encode()))


@pytest.mark.parametrize(
    "commands, expected",
    [
        *[(f"/usr/bin/docker {words}", ROOT) for words in ("", "*", "attach *", "cp *", "start *", "exec -it *", "run --rm *", "container cp *", "cp * smith\\:*", "cp smith:* *", "st*", "save *", "run -v /data\\:/data tf *", "^(ps|run) .*$")],
        *[(f"/usr/bin/docker {words}", ROOT) for words in ("exec -it -u root * bash", "-H unix\\:///run/docker.sock *", "--context default run *", "run -it -v /\\:/host ubuntu", "compose up", "#2024 cohort")],
        *[(f"/usr/bin/docker {words}", WILDCARD) for words in ("restart *", "stop smith*", "start smith *", "logs -f *", "inspect *", "logs --tail 9 *", "exec -it lab* bash", "system prune *")],
        *[(f"/usr/bin/docker {words}", None) for words in ('""', "ps", "ps *", "attach smith", "start smith", "exec -it smith *", "exec -u root smith *", "images *", "image ls *", "compose ps *", "^ps.*$", "^restart smith$", "restart smith[12]")],
        *[(command, ROOT) for command in ("/bin/bash", "/usr/bin/", "/usr/bin/*", "/usr/bin/vim /etc/motd", "/usr/bin/python3.11", "/bin/chown * /data/*", "/snap/bin/docker", "sudoedit /etc/*", "/usr/bin/nvidia-docker run *")],
        *[(command, None) for command in ("/usr/bin/nvidia-smi -L", "/bin/bash /opt/site/clean", "/bin/systemctl restart jupyter", "/opt/site/bin/", "(www-data) /usr/bin/docker *", "!/usr/bin/docker *", "/sbin/reboot")],
        *[(command, ROOT) for command in ("/bin/su -", "/bin/su - root", '/bin/bash ""', "/usr/bin/passwd root", "/home/kim/start.sh", "/usr/local/bin/*", "(%docker) /usr/bin/docker")],
        ("/usr/bin/nvidia-smi", WILDCARD),
        ("/usr/bin/docker *, !/usr/bin/docker run *", ROOT),
        ("(www-data) /bin/ls, (root) CWD=/tmp SETENV: /usr/bin/docker cp *", ROOT),
        ("(:docker) /usr/bin/docker", ROOT),
        ("sha256:" + "ab" * 32 + " /usr/bin/docker", ROOT),
        ("/bin/ls : other = NOPASSWD:/usr/bin/docker", ROOT),
    ],
)
def test_a_rule(commands, expected):
    prefix = "" if commands.startswith("(") else "(ALL) NOPASSWD: "
    report = audit(f"kim ALL={prefix}{commands}\n")
    assert report.ids == ([expected] if expected else []) and report["verdict"] != "unknown", report.err


def test_aliases_comments_and_continued_lines():
    report = audit("""
Defaults:kim !requiretty  # kim ALL=(ALL) ALL
#lee ALL=(ALL) ALL
root ALL=(ALL:ALL) ALL
%wheel, %sudo ALL=(ALL) NOPASSWD: ALL
STUDENTS, !pat gpu01,gpu02 = (OP) NOPASSWD: LAB
User_Alias STUDENTS = kim, "%domain users", MORE : MORE = #1042, STUDENTS
Runas_Alias OP = root
Cmnd_Alias LAB = /usr/bin/docker ps, \\
    COPY   # and that is all
Cmnd_Alias COPY = /usr/bin/docker cp *
""")
    assert (report.only["subject"], report.only["evidence"][0]["source"]) == ("kim, %domain users, #1042", "-:6")
    assert "gpuward lab member add GROUP kim '%domain users' '#1042'" in report.only["fix"]


def test_one_account_with_every_right_is_only_a_warning():
    assert [audit(f"{who} ALL=(ALL) ALL\n").only["severity"] for who in ("kim", "%students", "+students", "ALL")] == ["warning"] + 3 * ["critical"]
    assert audit("Defaults targetpw\nALL ALL=(ALL) ALL\n").ids == []


def test_the_fix_names_every_user_and_line():
    report = audit("#2023-09-01 added\n" + "".join(f"s{number} ALL=NOPASSWD: /usr/bin/docker attach *, /usr/bin/docker start *, /opt/site/help\n" for number in range(7)))
    assert "lines 2, 3, 4, 5, 6, 7, 8" in report.only["fix"] and report.only["fix"].endswith("GROUP s0 s1 s2 s3 s4 s5 s6")
    assert report.why_unchecked("what these do as root") == "/opt/site/help" and report.err == ""


def test_a_file_as_people_save_it():
    text = "# lab\nkim ALL=(ALL) \\\n NOPASSWD: /usr/bin/docker cp *\n"
    lines = text.splitlines(keepends=True)
    forms = [text.replace("\n", "\r\n").encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode())]
    forms += [heading + text for heading in ("(base) root@gpu01:~# cat /etc/sudoers\n", "$ sudo cat /etc/sudoers\n", "==> /etc/sudoers <==\n")]
    forms += ["".join(prefix.format(number) + line for number, line in enumerate(lines, 1)) for prefix in ("/etc/sudoers.d/lab:", "/etc/sudoers:{}:", "{:6}\t")]
    forms += ["Matching Defaults entries for kim on gpu01:\n    env_reset, secure_path=/bin\\:/sbin\n\nUser kim may run the following commands on gpu01:\n    (ALL) NOPASSWD: /usr/bin/docker cp *\n"]
    for saved in forms:
        report = audit(saved)
        assert (report.only["id"], report.only["subject"], report.err) == (ROOT, "kim", ""), saved


@pytest.mark.parametrize("text", ["", "export A=b\n", "# all gone\n"])
def test_a_file_with_no_rule_is_not_sound(text):
    assert audit(text)["verdict"] == "unknown"


def test_lists_that_multiply_are_refused():
    report = audit(",".join(f"u{number}" for number in range(20000)) + " ALL=" + ",".join(["/bin/ls"] * 20000))
    assert report["verdict"] == "unknown" and "more than 64 MiB" in report.err


def test_what_is_no_sudoers_is_said_with_its_line():
    report = audit("kim ALL=/sbin/reboot\nthis is a letter\nlee ALL=MISSING\n")
    assert report["verdict"] == "unknown" and "-:2: this is no line" in report.err and "-:3: the alias MISSING" in report.err


def test_includes_are_followed_as_sudo_follows_them(node):
    rule = "{} ALL=(ALL) /usr/bin/docker\n"
    node.file("etc/sudoers", "#includedir /etc/sudoers.d\n@include sudoers.%h\n@include /etc/sudoers\n@includedir /etc/nothing\n")
    for name, user in ("sudoers.d/lab", "kim"), ("sudoers.d/lab.bak", "no1"), ("sudoers.d/lab~", "no2"), ("sudoers.gpu07", "lee"):
        node.file(f"etc/{name}", rule.format(user))
    report = Report(node.run("lab", "audit", "--json", "--state-dir", node.folder / "state"))
    assert [(finding["subject"], finding["evidence"][0]["source"]) for finding in report["findings"]] == [("kim", "/etc/sudoers.d/lab:1"), ("lee", "/etc/sudoers.gpu07:1")]
    assert "not running" in report.why_unchecked("containers")

    assert Report(run("lab", "audit", "--json", node.root / "etc/sudoers.d")).only["subject"] == "kim"
    saved = write(node.folder / "saved", "#includedir /etc/sudoers.d\n")
    assert "not given" in Report(run("lab", "audit", "--json", saved)).why_unchecked("/etc/sudoers.d")
