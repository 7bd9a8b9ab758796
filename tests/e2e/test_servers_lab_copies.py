"""`lab cp` has the caller's rights on the host, and trusts no archive from either side."""

import filecmp
import io
import os
import subprocess
import tarfile

import pytest


from registry_rig import archive

TREE = """
mkdir -p tree/deep/er tree/empty; echo one >tree/file; head -c 3000000 /dev/urandom >tree/deep/er/big; : >tree/nothing
printf '#!/bin/sh' >tree/run; chmod 755 tree/run; touch -d '2020-02-02 02:02' tree/file; ln tree/file tree/twin
ln -s file tree/link; ln -s /etc/shadow tree/away; echo é >'tree/ü ñ'; echo x >"tree/$(printf 'not\\377utf8')"; echo long >tree/deep/$(printf %0200d 0)
"""


def listing(folder):
    described = subprocess.check_output(["find", ".", "-printf", "%p %y %m %n %l\\n", "-type", "f", "-printf", "%p %s %TY%Tm%Td%TH%TM\\n"], cwd=folder)
    return sorted(described.splitlines())


@pytest.fixture
def ali(lab):
    lab.ada.create("box", "-v", f"{lab.data}/vision:/data", "-v", f"{lab.data}/sets:/sets:ro")
    return lab.ali


def test_a_tree_comes_back_as_it_went(ali):
    ali.shell(TREE)
    ali("cp", "tree", "box:/tmp")
    ali("stop", "box")
    ali("cp", "box:/tmp/tree", "back")
    assert listing(ali.home / "back") == listing(ali.home / "tree")
    assert filecmp.cmp(ali.home / "tree/deep/er/big", ali.home / "back/deep/er/big", shallow=False)
    assert {path.lstat().st_uid for path in (ali.home / "back").rglob("*")} == {ali.home.stat().st_uid}
    ali("cp", "box:/tmp/tree/.", "back")
    assert listing(ali.home / "back") == listing(ali.home / "tree")


def test_paths_mean_what_they_mean_to_docker(lab, ali):
    ali.shell("mkdir -p d/sub; echo f >f; echo g >d/g; ln -s f l")
    setup = "rm -rf /tmp/*; mkdir /tmp/dir; echo old >/tmp/old; ln -s dir /tmp/to-dir; ln -s old /tmp/to-old; echo in >/tmp/dir/in"
    look = "cd /tmp; find . | sort; find . -type f | sort | xargs cat; find . -type l"
    docker = ["docker", "-H", f"unix://{lab.docker.socket}", "cp"]
    for source, destination in [("f", "/tmp/new"), ("f", "tmp/old"), ("f", "/tmp/dir"), ("f", "/tmp/to-dir"), ("f", "/tmp/to-old"), ("f", "/tmp/new/"), ("f", "/tmp/no/new"), ("d", "/tmp/new"), ("d/", "/tmp/new/"),
                                ("d", "/tmp/dir"), ("d/.", "/tmp/dir"), ("d/.", "/tmp/new"), ("d", "/tmp/old"), ("l", "/tmp"), ("none", "/tmp"), ("f", "/sets")]:
        results = []
        for copy in lambda: ali.run("cp", source, f"box:{destination}"), lambda: subprocess.run([*docker, source, f"vision.box:{destination}"], cwd=ali.home, capture_output=True):
            ali("exec", "box", "sh", "-c", setup)
            results.append((copy().returncode == 0, ali("exec", "box", "sh", "-c", look)))
        assert results[0] == results[1], (source, destination)

    ali("exec", "box", "sh", "-c", setup)
    for *options, source, destination in [("/tmp/old", "new"), ("/tmp/old", "f"), ("tmp/old", "d"), ("/tmp/old", "new/"), ("/tmp/old", "no/new"), ("/tmp/dir", "new"), ("/tmp/dir/", "d"), ("/tmp/dir/.", "d"), ("/tmp/dir/.", "new"),
                                          ("/tmp/dir", "f"), ("/tmp/to-dir", "d"), ("-L", "/tmp/to-dir", "d"), ("-L", "/tmp/to-old", "new"), ("/tmp/old", "l"), ("/tmp/none", "d")]:
        results = []
        for copy in lambda: ali.run("cp", *options, f"box:{source}", destination), lambda: subprocess.run([*docker, *options, f"vision.box:{source}", destination], cwd=ali.home, capture_output=True):
            subprocess.run("rm -rf *", shell=True, cwd=ali.home, check=True)
            ali.shell("mkdir d; echo f >f; ln -s f l")
            results.append((copy().returncode == 0, subprocess.check_output(look.replace("cd /tmp;", ""), shell=True, cwd=ali.home)))
        assert results[0] == results[1], (source, destination)

    ali("cp", "box:/", "all")
    assert (ali.home / "all/tmp/dir/in").read_text() == "in\n"
    assert tarfile.open(fileobj=io.BytesIO(ali.run("cp", "box:/tmp/dir", "-").bytes)).getnames() == ["dir", "dir/in"]


def test_the_hosts_files_are_touched_with_the_callers_rights(lab, ali):
    (lab.root.home / "secret").write_text("root's")
    guarded = lab.folder / "guarded"
    guarded.write_text("as it was")
    ali.shell("mkdir mixed; ln -s /etc/shadow shadow; echo x >mixed/closed; chmod 0 mixed/closed")
    for source in "/etc/shadow", lab.root.home / "secret", lab.bob.home, "mixed":
        assert "Permission denied" in ali.fails("cp", source, "box:/tmp")
    assert "Permission denied" in ali.fails("cp", "-L", "shadow", "box:/tmp")
    for destination in guarded, lab.folder, lab.bob.home / "x":
        assert "Permission denied" in ali.fails("cp", "box:/bin/busybox", destination)
    assert guarded.read_text() == "as it was" and ali("exec", "box", "find", "/tmp", "-type", "f") == ""


def test_what_comes_out_of_a_container_stays_in_its_destination(ali):
    ali.shell("mkdir out precious; echo mine >precious/file")
    ali("exec", "box", "sh", "-c", f"mkdir /tmp/a; ln -s {ali.home}/precious /tmp/a/sub; ln -s ../../precious/file /tmp/a/file; cp /bin/busybox /tmp/a/su; chmod 6755 /tmp/a/su; mkfifo /tmp/a/pipe")
    assert "a/pipe" in ali.run("cp", "box:/tmp/a", "out").err
    assert (ali.home / "out/a/su").stat().st_mode & 0o7777 == 0o755

    # The links that the first copy left are in the way of the second.
    ali("exec", "box", "sh", "-c", "cd /tmp/a; rm sub file; mkdir sub; echo theirs | tee file sub/file sub/new")
    assert "cannot replace" in ali.fails("cp", "box:/tmp/a", "out")
    assert (ali.home / "out/a/file").read_text() == "theirs\n"
    assert os.listdir(ali.home / "precious") == ["file"] and (ali.home / "precious/file").read_text() == "mine\n"


def test_an_archive_of_the_callers_brings_in_no_device_setuid_bit_or_owner(lab, ali):
    entries = [{"name": "disk", "type": tarfile.BLKTYPE, "devmajor": 8, "mode": 0o666}, {"name": "shell", "mode": 0o6755, "uid": 77}, ("/rooted/file", b"x")]
    done = ali.run("cp", "-", "box:/data", stdin=archive(*entries))
    assert done.returncode == 0 and "1 special file" in done.err
    assert ali("exec", "box", "sh", "-c", "cd /data; stat -c '%n %a %u' * rooted/*").splitlines() == ["rooted 755 0", "shell 755 0", "rooted/file 644 0"]
    for bad in archive(("../up", b"x")), archive({"name": "h", "type": tarfile.LNKTYPE, "linkname": "../../etc/shadow"}):
        assert "outside" in ali.fails("cp", "-", "box:/data", stdin=bad)
    assert "damaged or cut off" in ali.fails("cp", "-", "box:/tmp", stdin=archive(("big", bytes(100_000)))[:50_000])
    assert "damaged or cut off" in ali.fails("cp", "-", "box:/tmp", stdin=b"no archive" * 1000)

    lab.ada.create("plain", "-u", "1234:99")
    ali("cp", "/etc/hostname", "plain:/tmp")
    assert ali("exec", "plain", "stat", "-c", "%u:%g", "/tmp/hostname") == "1234:99\n"


def test_a_long_copy_is_waited_for_and_holds_up_no_revoke(lab):
    lab.ada.create("box", "--gpus", "0")

    def stalled_copy():
        copy = lab.ali.start("cp", "-", "box:/tmp")
        copy.stdin.write(content[:2_000_000])
        copy.stdin.flush()
        return copy

    content = archive(("big", bytes(3_000_000)))
    copy, waiting = stalled_copy(), lab.ada.start("exec", "box", "stat", "-c", "%s", "/tmp/big")
    assert waiting.stderr.readline() == b"Waiting for a copy to or from box\n"
    copy.communicate(content[2_000_000:], timeout=60)
    assert waiting.communicate(timeout=60)[0] == b"3000000\n"

    copy = stalled_copy()
    assert "Ended a copy" in lab.root("revoke", "vision", "0", "--force") and "0" not in lab.owners()
