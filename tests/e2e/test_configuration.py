import pytest

from support import PCI, UUID, check_text, dmesg, recovery, write, xid


def test_expected_counts_go_by_host_pattern_and_the_first_match_wins(node):
    node.configure('[[expect]]\nhosts = ["login*", "gpu[08-16]"]\ngpus = 16\n[[expect]]\nhosts = "gpu*"\ngpus = 8\n[[expect]]\ngpus = 10\n')
    assert node.check()["verdict"] == "healthy"
    node.file("etc/hostname", "gpu08.example.org\n")
    report = node.check()
    assert report.outcome == ("drain", "gpu-missing", "reboot") and "8 GPUs, and should have 16" in report.only["summary"]


def test_configured_links_that_the_gpu_has_lost_altogether(node):
    node.configure("[[expect]]\nnvlinks_per_gpu = 18\n")
    node.scenario({2: {"nvlinks": 0}})
    assert node.check().only["pci"] == PCI[2]


def test_an_override_regrades_and_says_why(node):
    node.log(xid(31))
    node.configure('[[override]]\ncode = "xid:31"\nseverity = "critical"\nreason = "bad batch of risers"\n')
    report = node.check()
    assert report["verdict"] == "drain"
    assert report.only["override"] == {"original_severity": "info", "reason": "bad batch of risers", "until": None}


@pytest.mark.parametrize("until, verdict", [("2999-01-01", "healthy"), ('"2999-01-01"', "healthy"), ("2020-01-01", "drain")])
def test_a_silence_ends_on_its_date(node, until, verdict):
    node.scenario({1: {"remap_pending": 1}})
    node.configure(f'[[silence]]\nfinding = "memory-repair-pending"\nreason = "reset on Friday"\nuntil = {until}\n')
    report = node.check()
    assert (report["verdict"], len(report["silenced"])) == (verdict, verdict == "healthy")


@pytest.mark.parametrize("gpu", [UUID[1], PCI[1]])
def test_a_silence_for_one_gpu_leaves_the_others(node, gpu):
    node.scenario({1: {"remap_failed": 1}, 2: {"remap_failed": 1}})
    node.configure(f'[[silence]]\nfinding = "row-remap-failed"\ngpu = "{gpu}"\nreason = "not scheduled"\n')
    assert node.check().only["pci"] == PCI[2]


def test_a_silence_takes_the_aftermath_with_it_but_no_other_fault(tmp_path):
    config = write(tmp_path / "gpuward.toml", '[[silence]]\ncode = "xid:119"\nreason = "known"\n')
    assert check_text(dmesg(xid(119), recovery(1), xid(45)), "--config", config)["verdict"] == "healthy"
    assert check_text(dmesg(xid(119), xid(79)), "--config", config).only["code"] == "xid:79"


def test_a_configuration_saved_on_windows(node):
    node.configure("[[expect]]\r\ngpus = 9\r\n".encode("utf-16"))
    assert node.check()["verdict"] == "drain"


@pytest.mark.parametrize(
    "text, said",
    [
        ("[[expect]]\n\nnvlinks_per_gpus = 18\n", ":3: unknown key 'nvlinks_per_gpus'; the nearest is 'nvlinks_per_gpu'"),
        ("[chek]\n", ":1: unknown key 'chek'; the nearest is 'check'"),
        ("[expect]\ngpus = 8\n", ":1: expect is a list of tables: write [[expect]]"),
        ('[[expect]]\ngpus = "8"\n', ":2: gpus must be a whole number"),
        ('[[expect]]\nhosts = "gpu[1-"\n', ":2: hosts: 'gpu[1-'"),
        ('[check]\ntimeout = "soon"\n', ":2: timeout must be a time"),
        ('[[silence]]\nfinding = "persistance-off"\nreason = "x"\n', ":2: no finding has the id 'persistance-off'; the nearest is 'persistence-off'"),
        ('[[silence]]\ncode = "xid:63"\n', ":1: give a reason"),
        ('[[silence]]\ncode = "xid:63"\nreasn = "x"\n', ":3: unknown key 'reasn'"),
        ('[[silence]]\nreason = "x"\n', ":1: say which findings"),
        ('[[silence]]\ncode = "xid:63"\nreason = "x"\nuntil = "2027-02-30"\n', ":4: until must be a date"),
        ('[[override]]\ncode = "xid:63"\nreason = "x"\nseverity = "high"\n', ":4: severity must be"),
        ("\n[check\n", ":2: "),
    ],
)
def test_a_bad_configuration_is_refused_by_line(node, text, said):
    path = node.configure(text)
    done = node.run("check")
    assert (done.returncode, done.out) == (64, "")
    assert f"{path}{said}" in done.err
