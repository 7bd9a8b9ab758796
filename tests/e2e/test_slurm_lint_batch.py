"""gpuward slurm lint on batch scripts."""

import pytest

from saved_forms import SAVED_FORMS
from slurm_files import FOUR_TYPED, configure, graded, lines_to_write, lint
from support import write

SOUND = "--gres=gpu:1 --time=60"


@pytest.fixture
def script(tmp_path):
    configure(tmp_path / "etc", "gpu:v100:4", FOUR_TYPED)

    def lint_script(*directives, body="srun train\n", save=str.encode, version="22.05"):
        write(tmp_path / "job.sh", save("#!/bin/bash\n" + "".join(f"#SBATCH {line}\n" for line in directives) + body))
        return lint("job.sh", version=version, cwd=tmp_path, env={"SLURM_CONF": str(tmp_path / "etc/slurm.conf")})

    return lint_script


def test_a_script_gets_no_gpu_never_backfills_and_loses_its_output(script, tmp_path):
    report = script("-o logs/%j.out", "--error logs/%j.err")
    assert [(finding["id"], lines_to_write(finding)) for finding in report["findings"][1:4]] == [
        ("batch-output", ["mkdir -p logs/"]),
        ("batch-time-limit", ["#SBATCH --time=02:00:00"]),
        ("batch-gpu-request", ["#SBATCH --gres=gpu:1"]),
    ]
    assert report["verdict"] == "drain" and report["findings"][0]["evidence"][0]["source"] == "job.sh:2"
    assert graded(script(SOUND, "-o logs/%j.out", version="24.11")) == [("batch-output", "warning")]  # it tries to create the folder
    (tmp_path / "logs").mkdir()
    assert script(SOUND, "-o logs/%j.out")["verdict"] == "healthy"


@pytest.mark.parametrize(
    "options, said",
    [
        ("", "stdout goes to slurm-%j.out, from the folder where sbatch is run; stderr goes with it"),
        ("--array=1-9 -D /usr", "stdout goes to /usr/slurm-%A_%a.out; stderr goes with it"),
        ("-o /dev/null -e '/usr/my job.err'", "stdout is discarded; stderr goes to /usr/my job.err"),
    ],
)
def test_it_says_where_the_output_goes(script, options, said):
    assert script(SOUND, options).only["summary"] == said


@pytest.mark.parametrize("request_", ["--gres gpu:v100:4", "-G8", "--gpus=v100:2 # two", "--gpus-per-node=4 -N2", "--gpus-per-t=1 -n4", "-c4\n#SBATCH hetjob\n#SBATCH -G1"])
def test_sound_requests(script, request_):
    assert graded(script("-t 1-12", request_)) == []


@pytest.mark.parametrize(
    "options, name, severity",
    [
        ("--gres=gpu:5", "batch-gpu-request", "critical"),
        ("--gres=gpu:a100:1", "batch-gpu-request", "critical"),
        ("--gres=GPU:1", "batch-gpu-request", "critical"),
        ("--gres=gpu:$N", "batch-gpu-request", "critical"),
        ("--nodes=3", "batch-gpu-request", "critical"),
        ("--gres=none --gpus=8 -N1", "batch-gpu-request", "critical"),
        ("--gpus-per-task=1", "batch-gpu-request", "critical"),
        ("--gres=gpu:0", "batch-gpu-request", "warning"),
        ("--time=2h", "batch-time-limit", "critical"),
        ("--time=3-00", "batch-time-limit", "critical"),
        ("--gpu=1", "batch-syntax", "critical"),
        ("-J my job", "batch-syntax", "critical"),
        ("-p gpus", "batch-syntax", "critical"),
        ("--container-image=ubuntu", "batch-syntax", "warning"),
        ("-o $HOME/out", "batch-output", "critical"),
        ("-o etc", "batch-output", "critical"),
        ("-o /proc/job.out", "batch-output", "critical"),
        ("-o %j/out", "batch-output", "critical"),
        ("-o out.%A --array=1-2", "batch-output", "warning"),
        ("-o /tmp/%j.out", "batch-output", "warning"),
    ],
)
def test_faults(script, options, name, severity):
    assert graded(script(SOUND, options)) == [(name, severity)]


def test_every_component_has_its_time_checked(script):
    assert graded(script(SOUND, "hetjob", "-G1 -t 3-0")) == [("batch-time-limit", "critical")]


def test_the_suggested_time_fits_the_partition(script, tmp_path):
    configure(tmp_path / "etc", more="PartitionName=debug Nodes=ALL MaxTime=30")
    assert lines_to_write(script("-G1 -p debug")["findings"][0]) == ["#SBATCH --time=00:30:00"]


def test_a_plugin_may_rescue_a_job_that_does_not_fit(script, tmp_path):
    assert graded(script(SOUND, "-C a100")) == [("batch-gpu-request", "critical")]
    configure(tmp_path / "etc", more="JobSubmitPlugins=lua")
    assert graded(script(SOUND, "-p gpu -C a100")) == [("batch-gpu-request", "warning")]


def test_a_directive_after_the_first_command_is_ignored(script):
    report = script("-t 60", body="module load cuda\n#SBATCH --gres=gpu:1\ncat >next.sh <<EOF\n#SBATCH -t 1\nEOF\n")
    assert graded(report) == [("batch-syntax", "warning"), ("batch-gpu-request", "warning")]
    assert "line 3" in report["findings"][0]["summary"]


@pytest.mark.parametrize("form", ["CRLF", "BOM", "UTF-16 from PowerShell", "colour", "gzip"])
def test_a_script_that_sbatch_cannot_read_is_still_judged(script, form):
    assert graded(script("-G1", save=SAVED_FORMS[form])) == [("batch-syntax", "critical"), ("batch-time-limit", "warning")]


def test_without_a_configuration(tmp_path):
    env = {"SLURM_CONF": str(tmp_path / "slurm.conf")}
    report = lint("-", stdin=b"#!/bin/sh\n#SBATCH --gres=gpu:a100:99 -t 9\n", env=env)
    assert report["verdict"] == "healthy" and "slurm.conf" in report.why_unchecked("partitions and nodes")
    assert lint("-", stdin=b"Dear all,\n", env=env)["verdict"] == "unknown"
