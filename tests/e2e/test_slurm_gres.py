"""gpuward slurm gres, from saved files and from a live node."""

import json

import pytest

from saved_forms import SAVED_FORMS
from slurm_files import HEAD, PARTITION, POWER_LSCPU, POWER_TOPO, V100, lint, saved, smi_list, smi_query, uuid
from support import PCI, SHARED, needs_shared, run, write

H100 = "nvidia_h100_80gb_hbm3"
MIXED = ("Tesla T4", "Tesla V100-SXM2-32GB") * 2


def plan_of(done):
    assert done.returncode == 0, done.err
    return json.loads(done.out)


def gres(folder, texts, *arguments):
    return plan_of(run("slurm", "gres", "--json", *saved(folder, *texts), *arguments))


def column(plan, key):
    return [record[key] for record in plan["records"]]


def left_out(plan):
    return {gap["what"]: gap["why"] for gap in plan["unchecked"]}


def test_power_nodes_join_a_centrally_configured_cluster(tmp_path):
    files = saved(tmp_path, smi_query(), POWER_TOPO, POWER_LSCPU)
    done = run("slurm", "gres", *files, "--node", "node-[40-41]")
    node_line = f"NodeName=node-[40-41] Sockets=2 CoresPerSocket=16 ThreadsPerCore=4 Gres=gpu:{V100}:4"
    assert done.returncode == 0 and f"#   {node_line}\n" in done.out
    assert [line for line in done.out.splitlines() if not line.startswith("#")] == [
        f"Name=gpu Type={V100} File=/dev/nvidia0 Cores=0-15 Links=-1,3,0,0",
        f"Name=gpu Type={V100} File=/dev/nvidia1 Cores=0-15 Links=3,-1,0,0",
        f"Name=gpu Type={V100} File=/dev/nvidia2 Cores=16-31 Links=0,0,-1,3",
        f"Name=gpu Type={V100} File=/dev/nvidia3 Cores=16-31 Links=0,0,3,-1",
    ]
    write(tmp_path / "etc/gres.conf", done.out)
    write(tmp_path / "etc/cgroup.conf", "ConstrainDevices=yes\n")
    write(tmp_path / "etc/slurm.conf", f"{HEAD}{node_line}\n{PARTITION}")
    assert lint(tmp_path / "etc", "--hardware", *files)["findings"] == []


def test_files_go_by_minor_number_and_links_by_pci_order(tmp_path):
    plan = gres(tmp_path, [smi_query(minors=(2, 3, 0, 1)), POWER_TOPO, POWER_LSCPU])
    assert column(plan, "files") == [["/dev/nvidia2"], ["/dev/nvidia3"], ["/dev/nvidia0"], ["/dev/nvidia1"]]
    assert (plan["records"][0]["cores"], plan["records"][0]["links"]) == ("0-15", "-1,3,0,0")


@pytest.mark.parametrize("name", ["1", uuid(1), "0004:05:00.0", "/dev/nvidia3"])
def test_a_gpu_is_reserved_for_the_display(tmp_path, name):
    plan = gres(tmp_path, [smi_query(minors=(2, 3, 0, 1)), POWER_TOPO], "--exclude", name)
    assert plan["gres"] == f"gpu:{V100}:3"
    assert column(plan, "files") == [["/dev/nvidia2"], ["/dev/nvidia0"], ["/dev/nvidia1"]]
    assert column(plan, "links") == ["-1,0,0", "0,-1,3", "0,3,-1"]


def test_exclusions_may_come_before_the_files(tmp_path):
    done = run("slurm", "gres", "--json", "--exclude", "0,1", "--exclude", "3", *saved(tmp_path, smi_query(), POWER_TOPO))
    assert column(plan_of(done), "files") == [["/dev/nvidia2"]]


LAYOUTS = {
    "slurmd -C": ("0-63", "64-127", "NodeName=p9 CPUs=128 Boards=1 SocketsPerBoard=2 CoresPerSocket=16 ThreadsPerCore=4 RealMemory=1000\nUpTime=1-02:03:04\n"),
    "x86 threads": ("0-15,32-47", "16-31,48-63", "Thread(s) per core: 2\nCore(s) per socket: 16\nSocket(s): 2\n"),
    "four NUMA nodes to a socket": ("12-15,44-47", "20-23,52-55", "Thread(s) per core: 2\nCore(s) per socket: 16\nSocket(s): 2\n"),
    "lscpu -p, sockets in turn": ("2,6,10", "1,5,9", "# CPU,Core,Socket,Node\n" + "".join(f"{n},{n},{n % 2},{n % 4}\n" for n in range(32))),
    "lscpu -e": ("0-15", "16-31", "CPU NODE SOCKET CORE L1d:L1i ONLINE\n" + "".join(f"{n} 0 {n // 16 * 8} {n} {n}:{n} yes\n" for n in range(32))),
}


@pytest.mark.parametrize("first, second, layout", LAYOUTS.values(), ids=LAYOUTS)
def test_cores_are_whole_sockets_of_logical_cores(tmp_path, first, second, layout):
    topo = POWER_TOPO.replace("\t0-63", f"\t{first}").replace("\t64-127", f"\t{second}")
    assert column(gres(tmp_path, [smi_query(), topo, layout]), "cores") == ["0-15", "0-15", "16-31", "16-31"]


def test_what_the_input_does_not_show_is_left_out_and_said(tmp_path):
    plan = gres(tmp_path, [smi_query(), POWER_TOPO])
    assert column(plan, "cores") == [None] * 4 and "lscpu" in left_out(plan)["Cores"]
    assert plan["node"] is None and "Sockets" not in plan["node_line"]

    scattered = POWER_TOPO.replace("\t0-63", "\t2,6,10,14")
    assert column(gres(tmp_path, [smi_query(), scattered, LAYOUTS["x86 threads"][2]]), "cores") == [None] * 4


def test_a_listing_without_minor_numbers(tmp_path):
    texts = [smi_list(), POWER_TOPO, POWER_LSCPU]
    plan = gres(tmp_path, texts)
    assert len(plan["records"]) == 4 and column(plan, "links") == [None] * 4 and "nvidia-smi -q" in left_out(plan)["Cores, Links"]
    done = run("slurm", "gres", *saved(tmp_path, *texts), "--exclude", "0")
    assert (done.returncode, done.out) == (3, "") and "--minor-is-index" in done.err
    assert column(gres(tmp_path, texts, "--exclude", "0", "--minor-is-index"), "cores") == ["0-15", "16-31", "16-31"]
    assert gres(tmp_path, [smi_list(MIXED)])["gres_conf"] == "AutoDetect=nvml\n"


def test_a_name_that_was_cut_short_is_no_type(tmp_path):
    assert column(gres(tmp_path, [smi_query(names=("NVIDIA GeForce ...",) * 4)]), "type") == [None] * 4


def test_two_types_are_listed_as_slurm_numbers_them(tmp_path):
    plan = gres(tmp_path, [smi_query(names=MIXED), POWER_TOPO], "--central", "--node", "n[1-2]")
    assert plan["gres"] == f"gpu:tesla_t4:2,gpu:{V100}:2" and "ConstrainDevices" in plan["notes"][0]
    assert plan["gres_conf"].splitlines()[1] == "NodeName=n[1-2] Name=gpu Type=tesla_t4 File=/dev/nvidia2 Links=0,-1,0,3"


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_read_alike_however_they_were_saved(tmp_path, form):
    texts = [smi_query(), POWER_TOPO, POWER_LSCPU]
    assert gres(tmp_path, map(SAVED_FORMS[form], texts)) == gres(tmp_path, texts)


def test_one_paste_with_all_the_outputs(tmp_path):
    texts = [smi_query(), POWER_TOPO.expandtabs(), POWER_LSCPU]
    assert plan_of(run("slurm", "gres", "--json", "-", stdin="$ next\n".join(texts).encode())) == gres(tmp_path, texts)


@pytest.mark.parametrize(
    "texts, said",
    [
        ([smi_query(), POWER_TOPO[: POWER_TOPO.index("GPU3\tSYS")]], "cut off"),
        ([smi_query(), smi_query().replace("9ac922", "111111")], "different nodes"),
        ([smi_list().splitlines()[2]], "without -i"),
        ([POWER_LSCPU], "no GPU"),
        (["hello\n"], "not recognised"),
    ],
)
def test_input_that_would_make_a_wrong_file_is_refused(tmp_path, texts, said):
    done = run("slurm", "gres", *saved(tmp_path, *texts))
    assert (done.returncode, done.out) == (3, "") and said in done.err


@pytest.mark.parametrize("arguments", [("--exclude", "9"), ("--node", "a[1-"), ("--node", "a\nName=x"), ("--type", "a:b"), ("--central",)])
def test_usage_errors(tmp_path, arguments):
    assert run("slurm", "gres", *saved(tmp_path, smi_query()), *arguments).returncode == 64


def test_a_live_node_with_sparse_socket_ids(node):
    for cpu in range(32):
        node.file(f"sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id", f"{cpu // 16 * 8}\n")
        node.file(f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list", f"{cpu // 4 * 4}-{cpu // 4 * 4 + 3}\n")
    node.file("sys/devices/system/node/node8/cpulist", "16-31\n")
    node.file("proc/meminfo", "MemTotal:       1024000000 kB\n")
    for index, address in enumerate(PCI):
        node.pci_device(address, **({"local_cpulist": "0-15\n"} if index < 4 else {"numa_node": "8\n"}))
    node.scenario({"0": {"minor": 7}, "7": {"minor": 0}})
    plan = plan_of(node.run("slurm", "gres", "--json", "--type", "h100"))
    assert plan["node_line"] == "NodeName=gpu07 Sockets=2 CoresPerSocket=4 ThreadsPerCore=4 RealMemory=990000 Gres=gpu:h100:8"
    assert plan["gres_conf"].splitlines()[::7] == [
        "Name=gpu Type=h100 File=/dev/nvidia7 Cores=0-3 Links=-1,18,18,18,18,18,18,18",
        "Name=gpu Type=h100 File=/dev/nvidia0 Cores=4-7 Links=18,18,18,18,18,18,18,-1",
    ]


def test_mig_instances(node):
    node.scenario({"1": {"mig": [{"profile": "3g.40gb"}, {"profile": "1g.10gb"}]}}, count=2)
    plan = plan_of(node.run("slurm", "gres", "--json"))
    assert plan["gres"] == f"gpu:{H100}:1,gpu:{H100}_3g.40gb:1,gpu:{H100}_1g.10gb:1"
    assert plan["gres_conf"] == "AutoDetect=nvml\n" and "mig-minors" in left_out(plan)["File"]

    node.file("proc/driver/nvidia-caps/mig-minors", "config 1\ngpu1/gi1/access 147\ngpu1/gi1/ci0/access 148\ngpu1/gi2/access 156\ngpu1/gi2/ci0/access 157\n")
    assert plan_of(node.run("slurm", "gres", "--json"))["gres_conf"].splitlines() == [
        f"Name=gpu Type={H100} File=/dev/nvidia0",
        f"Name=gpu Type={H100}_3g.40gb MultipleFiles=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap147,/dev/nvidia-caps/nvidia-cap148",
        f"Name=gpu Type={H100}_1g.10gb MultipleFiles=/dev/nvidia1,/dev/nvidia-caps/nvidia-cap156,/dev/nvidia-caps/nvidia-cap157",
    ]


def test_a_gpu_that_does_not_answer_is_not_quietly_dropped(node):
    node.scenario({"3": {"errors": {"*": 15}}})
    done = node.run("slurm", "gres")
    assert (done.returncode, done.out) == (3, "") and "GPU 3" in done.err
    assert plan_of(node.run("slurm", "gres", "--json", "--exclude", "3"))["gres"] == f"gpu:{H100}:7"


@needs_shared
@pytest.mark.parametrize("path", sorted(SHARED.glob("corpus/smi/topo/*")), ids=lambda path: path.name)
def test_real_matrices(path):
    rows = [line for line in path.read_text().splitlines() if line.startswith("GPU")]
    plan = plan_of(run("slurm", "gres", "--json", "--minor-is-index", path))
    assert plan["gres"] == f"gpu:{len(rows)}"
    assert [(links or "").count("12") for links in column(plan, "links")] == [row.count("NV12") for row in rows]


@needs_shared
def test_real_mig_profiles_join_their_instance_numbers(tmp_path):
    minors = "".join(f"gpu{g}/gi{i}/access {g * 1000 + i * 10}\ngpu{g}/gi{i}/ci0/access {g * 1000 + i * 10 + 1}\n" for g in range(8) for i in range(15))
    smi = SHARED / "corpus/smi"
    plan = gres(tmp_path, [minors], smi / "query-text/590-h100-mig.txt", smi / "list/h100-mig.txt")
    assert [kind.rsplit("_")[-1] for kind in column(plan, "type")] == ["3g.40gb", "2g.20gb", "1g.10gb", "1g.10gb"]
    assert len({files[1] for files in column(plan, "files")}) == 4
