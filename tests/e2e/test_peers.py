"""gpuward peers, on saved files and on a live node."""

import re
import shutil

import pytest

from agents import eventually
from peer_fleet import Change, Run, uuid_of
from saved_forms import SAVED_FORMS
from support import SHARED, UUID, Report, needs_shared, run, sample, write

SLOW_NODE = Change(7, None, {"clock": 0.8, "power": 0.85})
SLOW_GPU = Change(2, 5, {"clock": 0.9, "power": 0.93})
HUNGRY_GPU = Change(20, 2, {"power": 1.15})
ALL_THREE = [("peer-slow", "gpu02", 5), ("peer-slow", "gpu07", None), ("peer-power", "gpu20", 2)]
THE_SLOW_GPU = ALL_THREE[:1]


def peers(*arguments, **options):
    return Report(run("peers", "--json", *arguments, **options))


def peers_of(text, *arguments):
    return peers("-", *arguments, stdin=text.encode() if isinstance(text, str) else text)


def named(report):
    return [(finding["id"], finding["node"], finding["index"]) for finding in report["findings"]]


def small(*changes, rounds=10):
    return Run(*changes, nodes=4, rounds=rounds)


def test_some_gpus_draw_more_power_than_others_at_the_same_load(tmp_path):
    folder = Run(Change(3, 2, {"power": 1.2}), Change(3, 6, {"power": 1.2}), nodes=8).save_csv(tmp_path)
    report = peers(folder)
    assert named(report) == [("peer-power", "gpu03", 2), ("peer-power", "gpu03", 6)]
    first = report["findings"][0]
    assert (first["gpu"], first["severity"], first["action"]) == (uuid_of(3, 2), "warning", "watch")
    assert first["value"] == pytest.approx(624, rel=0.04) and first["peers_value"] == pytest.approx(520, rel=0.03)
    assert re.search(r"GPU 2 of gpu03 draws \d\d% more power than its peers: 6\d\d W against 5\d\d W", run("peers", folder).out)


def test_a_run_is_slower_though_sm_and_power_read_full():
    report = peers_of(small(Change(1, 3, {"nvlink": 0.5})).scrapes())
    assert named(report) == [("peer-link", "gpu01", 3)]
    assert re.search(r"less over NVLink than its peers: 2\d\.\d GB/s against 4\d\.\d GB/s", report.only["summary"])
    assert report.only["job"] == "4711"


@pytest.mark.parametrize("form", ["scrapes", "csv"])
def test_three_faults_among_32_nodes_are_named_and_a_healthy_run_is_quiet(tmp_path, form):
    def compare(fleet):
        return peers_of(fleet.scrapes()) if form == "scrapes" else peers(fleet.save_csv(tmp_path))

    report = compare(Run(SLOW_NODE, SLOW_GPU, HUNGRY_GPU))
    assert report["verdict"] == "warn" and named(report) == ALL_THREE
    assert len(report["findings"][1]["also_affects"]) == 8 and all(finding["persistent"] for finding in report["findings"])
    assert sum(gpu["verdict"] == "warn" for gpu in report["gpus"]) == 10
    healthy = compare(Run())
    assert healthy["verdict"] == "healthy" and (healthy["groups"][0]["nodes"], healthy["groups"][0]["samples"]) == (32, 20)


def test_one_look_names_a_clear_outlier_and_says_what_it_rests_on():
    report = peers_of(Run(SLOW_NODE, rounds=1).scrapes())
    assert named(report) == [("peer-slow", "gpu07", None)]
    assert "one look" in report.only["summary"] and not report.only["persistent"]
    healthy = peers_of(Run(rounds=1).scrapes())
    assert healthy["verdict"] == "healthy" and "too few samples" in healthy.why_unchecked("persistence")


@pytest.mark.parametrize("rounds, dip", [(20, range(0, 9)), (20, range(11, 20)), (20, range(0, 14)), (20, range(0, 20, 3)), (3, range(1, 3)), (2, range(1))])
def test_a_passing_dip_is_not_named(rounds, dip):
    assert peers_of(small(Change(2, 5, {"clock": 0.5}, dip), rounds=rounds).scrapes())["verdict"] == "healthy"


def test_one_look_at_a_node_among_long_series_is_too_few():
    fleet = Run(Change(4, None, {"clock": 0.5}), nodes=5)
    report = peers_of(small(rounds=20).scrapes() + fleet.scrape(4, 0))
    assert report["verdict"] == "healthy" and "8 GPUs (gpu04" in report.why_unchecked("samples")


def test_scraping_faster_than_the_exporter_reads_is_one_look():
    scrape = small(Change(2, 5, {"clock": 0.8})).scrape(2, 0)
    energy = re.sub("DEV_FB_USED", "DEV_TOTAL_ENERGY_CONSUMPTION", "".join(re.findall(r"(?m)^DCGM_FI_DEV_FB_USED.*\n", scrape)))
    assert peers_of((scrape + energy) * 10).only["samples"] == 1


def test_the_ends_of_a_pipeline_have_half_the_traffic():
    assert peers_of(Run(Change(0, None, {"nvlink": 0.5}), Change(7, None, {"nvlink": 0.5}), nodes=8).scrapes())["verdict"] == "healthy"
    assert peers_of(Run(Change(0, 0, {"nvlink": 0.5}), Change(0, 7, {"nvlink": 0.5}), nodes=1).scrapes())["verdict"] == "healthy"


def test_a_lower_power_limit_is_given_as_the_cause():
    finding = peers_of(small(Change(1, 4, {"clock": 0.85, "power": 0.75, "limit": 4 / 7})).scrapes()).only
    assert finding["action"] == "fix-config" and "power limit is 400 W against 700 W" in finding["summary"]
    assert f"nvidia-smi -i {uuid_of(1, 4)} -pl 700" in finding["fix"]


def without(text, *fields):
    return "".join(line for line in text.splitlines(True) if not any(field in line for field in fields))


def test_a_busier_ranks_work_is_allowed_for_once():
    shares = {(node, index): 0.82 + 0.18 * (index * 8 + node) / 63 for node in range(8) for index in range(8)}
    uneven = [Change(*place, {"busy": share, "dram": share, "power": 0.2 + 0.8 * share}) for place, share in shares.items()]
    assert peers_of(Run(*uneven, nodes=8).scrapes())["verdict"] == "healthy"
    assert named(peers_of(Run(*uneven, Change(5, 7, {"power": 1.15}), nodes=8).scrapes())) == [("peer-power", "gpu05", 7)]


def test_a_straggler_that_is_busier_than_the_ranks_that_wait_is_named():
    waiting = [Change(node, None, {"busy": 0.8, "power": 0.94}) for node in range(3)]
    text = small(*waiting, Change(3, None, {"clock": 0.8})).scrapes()
    for fields in ([], ["POWER_LIMIT"], ["POWER_LIMIT", "MEM_COPY_UTIL"]):
        assert named(peers_of(without(text, *fields))) == [("peer-slow", "gpu03", None)]


@pytest.mark.parametrize("other_work", [{"memory": 1.2}, {"memory": 1.2, "power": 1.15}])
def test_other_work_excuses_a_clock_only_if_there_may_be_a_cap_and_that_is_said(other_work):
    text = without(small(Change(2, 5, {"clock": 0.8, **other_work})).scrapes(), "MEM_COPY_UTIL")
    assert named(peers_of(text)) == THE_SLOW_GPU
    assert named(peers_of(text.replace("ENFORCED_POWER_LIMIT", "CLOCK_THROTTLE_REASONS").replace("} 700\n", "} 0\n"))) == THE_SLOW_GPU
    for excused in (without(text, "POWER_LIMIT"), text.replace("} 700\n", "} 530\n")):
        report = peers_of(excused)
        assert report["verdict"] == "healthy" and "1 GPU (gpu02 GPU 5): clearly lower" in report.why_unchecked("SM clock")


@pytest.mark.parametrize("dip, is_said", [(range(10, 20), True), (range(16, 20), True), (range(4, 12), False)])
def test_a_collapse_that_is_still_going_on_is_said(dip, is_said):
    report = peers_of(small(Change(2, 5, {"clock": 0.5, "nvlink": 0.1}, dip), rounds=20).scrapes())
    assert report["verdict"] == "healthy"
    for what in ("SM clock", "NVLink"):
        assert ("1 GPU (gpu02 GPU 5): worse than the peers' at the end" in report.why_unchecked(what)) == is_said


def test_a_lighter_rank_may_have_less_traffic():
    assert peers_of(small(Change(1, 3, {"nvlink": 0.55, "busy": 0.6, "dram": 0.6, "power": 0.7})).scrapes())["verdict"] == "healthy"


def test_copies_of_a_file_are_one_look(tmp_path):
    text = small(SLOW_GPU, rounds=1).scrapes()
    copies = [write(tmp_path / f"copy{number}", text) for number in range(5)]
    for paths in (copies, copies[:1] * 5):
        assert peers(*paths).only["samples"] == 1


def test_the_graphics_clock_and_one_direction_of_a_link_stand_in():
    csv = small(SLOW_GPU).csv(2)
    assert named(peers_of(csv.replace("current.sm", "current.graphics"))) == [("peer-slow", "stdin", 5)]
    assert named(peers_of(csv.replace("memory.used [MiB]", "clocks.gr [MHz]"))) == [("peer-slow", "stdin", 5)]
    sent = re.sub(r"(?m)^DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL(.*)", r"DCGM_FI_PROF_NVLINK_TX_BYTES\g<1>000000", small(Change(1, 3, {"nvlink": 0.2})).scrapes())
    assert named(peers_of(sent)) == [("peer-link", "gpu01", 3)]


def test_heat_is_judged_at_like_power_and_joins_a_slow_clock():
    assert named(peers_of(small(Change(1, 2, {"temperature": 1.5})).scrapes())) == [("peer-hot", "gpu01", 2)]
    assert peers_of(small(Change(1, 2, {"temperature": 1.3, "power": 1.5, "dram": 1.7})).scrapes())["verdict"] == "healthy"
    finding = peers_of(small(Change(1, 2, {"temperature": 1.5, "clock": 0.8})).scrapes()).only
    assert finding["id"] == "peer-slow" and "C hotter" in finding["summary"]


def test_a_node_that_may_run_other_work_is_not_named_for_its_power(tmp_path):
    fleet = Run(Change(3, None, {"power": 1.25}), nodes=8)
    report = peers(fleet.save_csv(tmp_path))
    assert report["verdict"] == "healthy" and "all of gpu03 draws more" in report.why_unchecked("power")
    assert named(peers_of(fleet.scrapes())) == [("peer-power", "gpu03", None)]


def test_other_jobs_are_not_peers_unless_asked():
    text = small(Change(2, None, {"clock": 0.8, "power": 0.85})).scrapes(labels='Hostname="gpu{node:02}",hpc_job="{node}"')
    report = peers_of(text)
    assert report["verdict"] == "healthy" and "--across-jobs" in report.why_unchecked("other jobs")
    assert named(peers_of(text, "--across-jobs")) == [("peer-slow", "gpu02", None)]
    assert "--across-jobs" in peers_of(Run(nodes=1).scrapes(labels='hpc_job="{index}"')).why_unchecked("other jobs")
    assert not any(peers_of(Run(nodes=nodes).scrapes()).why_unchecked("other jobs") for nodes in (1, 2))


def test_too_few_peers_is_said_and_is_unknown():
    text = "".join(line for line in Run(nodes=1).scrapes().splitlines(True) if re.search('gpu="[123]"', line))
    report = peers_of(text)
    assert report["verdict"] == "unknown" and "too few peers" in report.why_unchecked("peers")
    assert "too few peers" in run("peers", "-", stdin=text.encode()).out


def test_idle_gpus_are_not_compared():
    report = peers_of(small(Change(1, None, {"busy": 0, "clock": 0.2})).scrapes())
    assert report["verdict"] == "healthy" and report.why_unchecked("idle").startswith("8 GPUs (gpu01")


@pytest.mark.parametrize(
    "labels, job",
    [
        ('hostname="gpu{node:02}"', None),
        ('instance="gpu{node:02}:9400",job="dcgm"', None),
        ('Hostname="nvidia-dcgm-exporter-{node}",node="gpu{node:02}",pod="nvidia-dcgm-exporter-{node}"', None),
        ('Hostname="gpu{node:02}",pod="dcgm-exporter-x",exported_namespace="ml",exported_pod="run-7-worker-{node}"', "ml/run-7"),
        ('Hostname="gpu{node:02}",pod_namespace="ml",pod_name="serve-f7cb5d77-95xcf"', "ml/serve"),
        ('Hostname="gpu{node:02}",namespace="ml",pod="trial-4-{node}"', "ml/trial-4"),
        ('Hostname="gpu{node:02}",namespace="ml",pod="trial-4-95xcf"', "ml/trial-4"),
        (['Hostname="gpu{node:02}",hpc_job="12"', 'Hostname="gpu{node:02}",hpc_job="13"'], "12+13"),
    ],
)
def test_labels_name_the_node_and_the_job(labels, job):
    report = peers_of(small(SLOW_GPU).scrapes(labels=labels))
    assert named(report) == THE_SLOW_GPU
    assert (len(report["gpus"]), report.only["job"], report.only["samples"]) == (32, job, 10)


def test_timestamps_put_series_in_order():
    fleet = small(SLOW_GPU)
    text = "".join(fleet.scrape(node, moment, stamp=f" {1784016000000 + 30000 * moment}") for node in range(4) for moment in range(10))
    report = peers_of("".join(sorted(text.splitlines(True) * 2)))
    assert named(report) == THE_SLOW_GPU and "10 samples in 4 min" in report.only["evidence"][0]["text"]


def test_the_names_and_units_of_every_release_read_alike():
    text = small(SLOW_GPU).scrapes()
    newest = re.sub(r"(?m)^(DCGM_FI_DEV_SM_CLOCK)(.*)", r"\1_HERTZ\g<2>000000", text).replace("POWER_USAGE", "BOARD_POWER_WATTS")
    newest = re.sub(r"(?m)^(DCGM_FI_DEV_GPU_UTIL)(.*) (\d+)$", lambda line: f"{line[1]}_RATIO{line[2]} {int(line[3]) / 100:g}", newest)
    oldest = text.replace("DCGM_FI_DEV_SM_CLOCK", "dcgm_sm_clock").replace("DCGM_FI_DEV_GPU_UTIL", "dcgm_gpu_utilization").replace("UUID", "uuid")
    for other in (newest, oldest, text.replace("GPU_UTIL", "GPU_UTIL_RATIO")):
        assert peers_of(other)["gpus"] == peers_of(text)["gpus"]


@pytest.mark.parametrize("blank", ["NaN", "+Inf", "9223372036854775794", "9.2e18", "2147483634", "140737488355330"])
def test_a_blank_value_is_absent(blank):
    report = peers_of(re.sub(r'(POWER_USAGE{gpu="3".*) \d+', rf"\1 {blank}", small().scrapes()))
    assert report["verdict"] == "healthy" and report["gpus"][3]["power_w"] is None and "no reading" in report.why_unchecked("power")


def test_mig_instances_are_not_gpus():
    report = peers_of(Run(nodes=1).scrapes(labels=[f'GPU_I_PROFILE="1g.10gb",GPU_I_ID="{instance}"' for instance in range(7)]))
    assert report["verdict"] == "unknown" and len(report["gpus"]) == 8 and report.why_unchecked("MIG")


@pytest.mark.parametrize("name", ["gpu{node:02}/smi-{moment}.txt", "round{moment}/gpu{node:02}.txt", "nvidia-smi_gpu{node:02}_20260714T08{moment:02}.txt"])
@pytest.mark.parametrize("form", ["table", "xml", "scrape"])
def test_paths_name_the_nodes(tmp_path, name, form):
    fleet = small(Change(2, 5, {"power": 1.3} if form == "table" else SLOW_GPU.factors), rounds=6)
    text_of = (lambda node, moment: fleet.scrape(node, moment, labels='x="y"')) if form == "scrape" else getattr(fleet, form)
    report = peers(fleet.save_each(text_of, tmp_path, name))
    assert named(report) == [("peer-power" if form == "table" else "peer-slow", "gpu02", 5)]
    assert (len(report["gpus"]), report.only["samples"]) == (32, 6)


def test_archives_loops_without_identity_and_nodes_in_one_file(tmp_path):
    fleet = small(SLOW_GPU)
    archive = shutil.make_archive(str(tmp_path / "all"), "gztar", fleet.save_csv(tmp_path / "csv", "gpu{node:02}/load.csv"))
    assert named(peers(archive)) == THE_SLOW_GPU
    assert named(peers_of("".join(map(fleet.csv, range(4))))) == [("peer-slow", "stdin#3", 5)]
    assert named(peers_of(re.sub(r"(?m)^([^,]*), [^,]*, [^,]*", r"\1", fleet.csv(2)))) == [("peer-slow", "stdin", 5)]
    by_pdsh = "".join(f"gpu{node:02}: {line}" for node in range(4) for line in fleet.scrape(node, 0, labels='x="y"').splitlines(True))
    assert named(peers_of(by_pdsh)) == THE_SLOW_GPU


def test_pdsh_names_the_nodes_of_the_oldest_exporter():
    fleet = small(SLOW_GPU)
    text = "".join(f"gpu{node:02}: {line}" for node in range(4) for line in fleet.scrape(node, 0, labels='x="y"').splitlines(True))
    text = text.replace("DCGM_FI_DEV_SM_CLOCK", "dcgm_sm_clock").replace("DCGM_FI_DEV_GPU_UTIL", "dcgm_gpu_utilization")
    assert named(peers_of(text)) == THE_SLOW_GPU


@pytest.mark.parametrize(
    "name", ["gpu{node:02}/a100.txt", "gpu{node:02}/run2.txt", "gpu{node:02}/t{moment}.txt", "gpu{node:02}_2026-07-14_08-{moment:02}.txt", "2026-07-1{moment}/gpu{node:02}.txt"]
)
def test_paths_keep_nodes_without_uuids_apart(tmp_path, name):
    fleet = small(Change(2, 5, {"power": 1.3}), rounds=6 if "moment" in name else 1)
    report = peers(fleet.save_each(fleet.table, tmp_path, name))
    assert named(report) == [("peer-power", "gpu02", 5)]
    assert (len(report["gpus"]), report.only["samples"]) == (32, fleet.rounds)


def test_a_nodes_name_is_what_its_files_share(tmp_path):
    fleet = small(SLOW_GPU)
    assert named(peers(fleet.save_each(fleet.xml, tmp_path, "gpu{node:02}-{moment:03}.xml"))) == THE_SLOW_GPU


def test_without_uuids_a_time_that_goes_back_starts_another_node():
    text = re.sub(r" (uuid|GPU-[-\w]+),", "", "".join(map(small(SLOW_GPU).csv, range(4))))
    report = peers_of(text)
    assert named(report) == [("peer-slow", "stdin#3", 5)] and len(report["gpus"]) == 32


def test_a_long_loop_is_thinned_over_its_whole_length():
    fleet = Run(Change(0, 5, {"clock": 0.5}, range(0, 150)), Change(0, 3, {"clock": 0.85}), nodes=1, rounds=400)
    report = peers_of(fleet.scrapes())
    assert named(report) == [("peer-slow", "gpu00", 3)] and 32 < report.only["samples"] <= 64


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_read_like_clean_ones(form):
    fleet = small(SLOW_GPU)
    for text in (fleet.scrapes(), fleet.csv(2)):
        assert peers_of(SAVED_FORMS[form](text))["gpus"] == peers_of(text)["gpus"]


@pytest.mark.parametrize(
    "text, error",
    [
        ("", "stdin: the file is empty"),
        ("hello\n", "stdin: not recognised as a dcgm-exporter scrape or nvidia-smi output"),
        ("\0\1\2\3" * 100, "stdin: it is a binary file"),
        ("# TYPE up gauge\nup 1\n", "none of dcgm-exporter's"),
        ('\nDCGM_FI_DEV_SM_CLOCK{gpu="0",UU', "stdin:2: DCGM_FI_DEV_SM_CLOCK: its labels are cut off"),
        ('DCGM_FI_DEV_SM_CLOCK{gpu="0"} 1,5\n', "stdin:1: DCGM_FI_DEV_SM_CLOCK: its value '1,5' is not a number"),
        ('DCGM_FI_DEV_SM_CLOCK{gpu="0"} 1 noon\n', "its timestamp 'noon'"),
        ("DCGM_FI_DEV_SM_CLOCK 1980\n", "neither a gpu nor a UUID label"),
        ("".join(f'DCGM_FI_DEV_SM_CLOCK{{gpu="{index}"}} 1\n' for index in range(300)), "more than 256 GPUs"),
        ("index, power.draw, name\n0, 1, a\n1, 2\n", "stdin:3: the row has 2 of the header's 3 columns"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_bad_input_is_named_with_its_cause(text, error):
    report = peers_of(text)
    assert report["verdict"] == "unknown" and error in report.err


def test_an_unreadable_file_hides_no_outlier_and_allows_no_clean_bill(tmp_path):
    good, bad = write(tmp_path / "good", small().scrapes()), write(tmp_path / "bad", small(SLOW_GPU).scrapes())
    assert peers(good, tmp_path / "absent")["verdict"] == "unknown"
    assert peers(bad, tmp_path / "absent")["verdict"] == "warn"


def test_labels_cannot_reach_the_terminal():
    done = run("peers", "-", stdin=small(SLOW_GPU).scrapes(labels='Hostname="a\u202e\x07{node}",hpc_job="x\\ny\x08"').encode())
    assert done.returncode == 1 and not set("\u202e\x07\x08") & set(done.out) and "x\\x0ay" in done.out


@pytest.mark.parametrize("name", ["query.txt", "query.xml", "table.txt", "query.csv", "snapshot.json"])
def test_recorded_outputs_are_read(name):
    report = peers(sample(name))
    assert (report["verdict"], len(report["gpus"]), report.err) == ("unknown", 1, "")


@needs_shared
def test_real_scrapes_are_read():
    report = peers(*(SHARED / "corpus/dcgm-exporter").glob("*.prom"))
    assert (report["verdict"], report["findings"], report.err) == ("unknown", [], "")
    assert len(report["gpus"]) == 7 and report.why_unchecked("MIG").startswith("3 GPUs") and report.why_unchecked("idle").startswith("3 GPUs")


@pytest.mark.parametrize("arguments", [["--for", "soon"], ["--for", "1ms"], ["--for", "5s", "-"]])
def test_usage_errors(arguments):
    done = run("peers", *arguments)
    assert done.returncode == 64 and "--for" in done.err


LOADED = {"utilization": 99, "sm_clock": 1980, "power_w": 520, "clock_reasons": 0, "nvlink_tx_mib_per_s": 20000}
ODD_ONES = {"2": {"sm_clock": 1700}, "4": {"power_w": 620}, "5": {"nvlink_tx_mib_per_s": 4000}}
LIVE_FINDINGS = [("peer-slow", "gpu07", 2), ("peer-power", "gpu07", 4), ("peer-link", "gpu07", 5)]


def test_the_agent_remembers_recent_samples_and_its_page_reads_as_a_scrape(agent):
    agent.node.scenario(ODD_ONES, all=LOADED)
    agent.start()
    eventually(lambda: named(Report(agent.run("peers", "--json"))) == LIVE_FINDINGS)
    report = Report(agent.run("peers", "--json"))
    assert report["findings"][0]["gpu"] == UUID[2] and report["findings"][0]["persistent"] and not report.why_unchecked("history")
    assert named(peers_of(agent.page())) == LIVE_FINDINGS
    assert agent.status()["verdict"] == "healthy"


def test_with_no_agent_the_node_is_watched(node):
    node.scenario(ODD_ONES, all=LOADED)
    report = Report(node.run("peers", "--json", "--state-dir", node.folder / "none"))
    assert named(report) == LIVE_FINDINGS and "no agent is running" in report.why_unchecked("history")


def test_with_no_driver_it_says_what_to_do(node):
    node.scenario(errors={"*": 9})
    report = Report(node.run("peers", "--json", "--for", "1s"))
    assert report["verdict"] == "unknown" and "name their saved files" in report.err
