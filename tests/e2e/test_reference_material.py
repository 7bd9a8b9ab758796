"""Real files, labelled cases and NVIDIA's tables, read where they lie."""

import pytest

from saved_forms import SAVED_FORMS, without_places
from support import SHARED, check, check_text, dmesg, needs_shared, run, shared_table, sxid, xid

pytestmark = needs_shared


def rows_of(table):
    return pytest.mark.parametrize("row", shared_table(table), ids=lambda row: next(iter(row.values())))


def expected(value):
    return None if value == "-" else value


@rows_of("corpus/smi/EXPECTED.tsv")
def test_nvidia_smi_output(row):
    report = check(SHARED / "corpus/smi" / row["file"])
    first = report["gpus"][0]
    assert (len(report["gpus"]), report["driver"]) == (int(row["gpus"]), expected(row["driver"]))
    assert (first["uuid"], first["name"]) == (row["first_uuid"], row["first_name"])
    assert str(first["memory_total_mib"] or "-") == row["first_memory_total_mib"]
    assert report["verdict"] in {"keep": ["healthy"], "drain": ["drain"], "either": ["healthy", "warn", "drain"]}[row["verdict"]]


@rows_of("corpus/kernel/EXPECTED.tsv")
def test_kernel_log(row):
    report = check(SHARED / "corpus/kernel" / row["file"])
    codes = {f"{kind}:{code}" for kind in ("xid", "sxid") for code in row[f"{kind}s"].split(",") if code != "-"}
    assert (set(report["codes_seen"]), report.err) == (codes, "")


@rows_of("cases/kernel/EXPECTED.tsv")
def test_kernel_case(row):
    report = check(SHARED / "cases/kernel" / row["file"])
    assert report["verdict"] in row["verdict"].split("|")
    if report["verdict"] != "healthy":
        root = report.only
        assert (root["code"], root["action"]) == (expected(row["root_code"]), row["action"])
        assert (root["pci"] or "-").startswith(row["pci"])


FOLDERS = ["corpus/smi", "corpus/kernel", "corpus/fabricmanager", "cases/kernel"]
FILES = sorted(path for folder in FOLDERS for path in (SHARED / folder).rglob("*.*") if path.suffix not in (".tsv", ".md"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_file_is_read_and_however_it_was_saved(path):
    clean = without_places(check_text(path.read_bytes()))
    assert clean["verdict"] != "unknown"
    for name, save in SAVED_FORMS.items():
        assert without_places(check_text(save(path.read_text()))) == clean, name


def test_the_xid_catalogue():
    departures = {"109", "155"}  # docs/rules.md gives the reasons
    for row in shared_table("facts/xid.tsv"):
        assert run("explain", row["code"]).returncode == 0, row
        drains = check_text(dmesg(xid(row["code"])))["verdict"] == "drain"
        if row["immediate"] in ("RESET_GPU", "RESTART_BM", "RESTART_VM"):
            assert drains == (row["code"] not in departures), row
        elif row["immediate"] in ("IGNORE", "RESTART_APP") or row["class"] == "application":
            assert not drains, row


def test_the_sxid_catalogue():
    for row in shared_table("facts/sxid.tsv"):
        report = check_text(dmesg(sxid(row["code"], "Link 3 with no severity word")))
        assert report.only["id"] == ("nvswitch-errors" if row["severity"] == "non-fatal" else "nvswitch-fault"), row


@pytest.mark.parametrize("layout, second_pattern", [("v1", 0x400), ("v2", 0x80)])
def test_nvlink5_decoding(layout, second_pattern):
    def verdict(row, extra_bits=0):
        info = int(row[f"{layout}_value"], 16) | 0x04000000 | extra_bits
        return check_text(dmesg(xid(row["xid"], f"UNIT XC0 i0 Link 01 ({info:#010x} {row['error_status']} 0x0)")))["verdict"]

    for row in shared_table("facts/nvlink5.tsv"):
        assert verdict(row) == {"RESET_GPU": "drain", "XID_154_EVAL": "warn", "IGNORE": "healthy"}[row["immediate"]], row
        if row["action2"] == "RESET_GPU":
            assert verdict(row, second_pattern) == "drain", row


@rows_of("corpus/nccl-tests/EXPECTED.tsv")
def test_nccl_tests_output(row):
    path = SHARED / "corpus/nccl-tests" / row["file"]
    completed = row["avg_busbw"] != "-"
    for save in [str.encode, *SAVED_FORMS.values()]:
        report = check_text(save(path.read_text()))
        first = report["nccl_runs"][0]
        assert (first["ranks"], first["avg_busbw"]) == (int(row["ranks"]), float(row["avg_busbw"]) if completed else None)
        assert (report["verdict"], report.err) == ("healthy" if completed else "warn", "")
        assert first["collective"] == ("all_gather" if "allgather" in path.name else "all_reduce" if completed else "alltoall")


def test_pairwise_nccl_tests():
    report = check(SHARED / "corpus/nccl-tests/pairwise-17-nodes-with-failures.tar.gz")
    assert len(report["nodes"]) == 17
    assert {node["node"] for node in report["nodes"] if node["verdict"] == "warn"} == {"cnode2-008", "cnode2-016"}
    assert sum(each["completion"] == "complete" for each in report["nccl_runs"]) == 2 * 131


@pytest.mark.parametrize(
    "name, verdict, ids",
    [
        ("diag-pass.json", "healthy", []),
        ("diag-fail.json", "warn", ["dcgm-setup", "persistence-off"]),
        ("diag-r2-text.txt", "healthy", []),
        ("diag-v4-text-fragment.txt", "unknown", []),
        ("diag-pcie-fail-no-nvlink-fragment.txt", "warn", ["nvlink-down"]),
        ("nvlink-error-fail.json", "healthy", ["nvlink-errors"]),
    ],
)
def test_dcgmi_output(name, verdict, ids):
    for save in [str.encode, *SAVED_FORMS.values()]:
        report = check_text(save((SHARED / "corpus/dcgmi" / name).read_text()))
        assert (report["verdict"], report.ids) == (verdict, ids)
