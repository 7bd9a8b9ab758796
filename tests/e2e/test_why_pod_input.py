"""The forms in which a dump reaches `why pod`, and dumps that are not whole."""

import gzip
import json
import tarfile
import textwrap

import pytest
import yaml

from pending_pods import CONTROL_PLANE, SYSTEM_POD, Answer, dump, listed, node, pod, why
from saved_forms import SAVED_FORMS
from support import at_scale, run, write

NOTES = {"applied": '{"kind": "Pod",\n "note": "\u00e9 \U0001f680 \\"}\n', "long": "word " * 40 + "end"}
NODES = [CONTROL_PLANE, node("a", annotations=NOTES), node("b")]
PODS = [SYSTEM_POD, pod("x", 8, on="a"), pod("y", 8, on="b"), pod(metadata={"annotations": NOTES})]
CLASSES = [{"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "urgent"}, "value": 10}]
KINDS = [NODES, PODS, CLASSES]
OBJECTS = NODES + PODS + CLASSES
AS_JSON = json.dumps(listed(*OBJECTS), indent=4) + "\n"
AS_YAML = yaml.safe_dump(json.loads(AS_JSON))


def typed(objects):
    items = [{key: value for key, value in each.items() if key not in ("kind", "apiVersion")} for each in objects]
    return {"kind": objects[0]["kind"] + "List", "apiVersion": "v1", "metadata": {}, "items": items}


def unshared(value):
    return json.loads(json.dumps(value))


FORMS = {
    "one line": lambda: json.dumps(listed(*OBJECTS), ensure_ascii=False),
    "tabs": lambda: json.dumps(listed(*OBJECTS), indent="\t"),
    "array": lambda: json.dumps(OBJECTS),
    "object after object": lambda: "".join(map(json.dumps, OBJECTS)),
    "lists one after another": lambda: "\n".join(json.dumps(listed(*kind), indent=4) for kind in KINDS),
    "lists in a list": lambda: json.dumps(listed(*map(typed, KINDS))),
    "typed lists": lambda: "\n".join(json.dumps(typed(kind)) for kind in KINDS),
    "typed lists, kind last": lambda: "\n".join(json.dumps(typed(kind), sort_keys=True) for kind in KINDS),
    "whole numbers with a point": lambda: AS_JSON.replace('"value": 10', '"value": 10.0'),
    "twice": lambda: AS_JSON * 2,
    "warnings": lambda: "Warning: v1 Endpoints is deprecated: use slices\n" + AS_YAML + "No resources found\n",
    "YAML": lambda: AS_YAML,
    "YAML documents": lambda: yaml.safe_dump_all(OBJECTS),
    "YAML lists with nothing between": lambda: "".join(yaml.safe_dump(listed(*kind)) for kind in KINDS),
    "YAML typed lists": lambda: yaml.safe_dump_all(map(typed, KINDS)),
    "YAML with anchors": lambda: yaml.safe_dump(listed(*OBJECTS)),
    "YAML array": lambda: yaml.safe_dump(OBJECTS),
    "YAML in flow style": lambda: yaml.safe_dump(listed(*OBJECTS), default_flow_style=True),
    "YAML with every text quoted": lambda: yaml.safe_dump(unshared(listed(*OBJECTS)), default_style='"'),
    "YAML indented in Markdown": lambda: "Here it is:\n\n```yaml\n" + textwrap.indent(AS_YAML, "    ") + "```\n",
    "YAML with comments": lambda: "# saved today\n---\n" + AS_YAML.replace("\n- ", "\n\n# next\n- ") + "...\n",
    "JSON, then YAML": lambda: json.dumps(listed(*NODES)) + "\n" + yaml.safe_dump(listed(*PODS, *CLASSES)),
    "another group's Node": lambda: AS_JSON + json.dumps({"apiVersion": "longhorn.io/v1beta2", "kind": "Node", "metadata": {"name": "a"}}),
}


@pytest.fixture(scope="module")
def expected():
    answer = why(AS_JSON)
    assert answer["cause"] == "gpus-in-use" and "urgent" in answer["fix"]
    return answer


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_alike(form, expected):
    answer = why(FORMS[form]())
    assert (answer.err, answer) == ("", expected)


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(form, expected):
    assert why(SAVED_FORMS[form](AS_JSON)) == why(SAVED_FORMS[form](AS_YAML)) == expected


def test_files_folders_and_archives(tmp_path, expected):
    files = [write(tmp_path / "dump" / name, json.dumps(listed(*kind))) for name, kind in zip(("nodes.json", "pods", "classes.json"), KINDS)]
    write(tmp_path / "dump/kubelet.log", "time: now: then\n{not json\n")
    with tarfile.open(tmp_path / "dump.tgz", "w:gz") as archive:
        archive.add(tmp_path / "dump", "dump")
    for paths in (files, [tmp_path / "dump"], [tmp_path / "dump.tgz"]):
        assert Answer(run("why", "pod", "--json", "--from", *paths, "subject")) == expected


def test_a_manifest_can_be_tried_against_a_dump():
    manifest = "\nkind: Pod\nmetadata: {name: subject}\nspec:\n  containers:\n    - &c\n      name: a\n      resources:\n        limits:\n          nvidia.com/gpu: 3 # each\n    - {<<: *c, name: b}\n"
    answer = why(dump(node("a"), pod(gpus=9)) + manifest)
    assert (answer["cause"], answer["request"]) == ("fits", {"nvidia.com/gpu": "6"})


@pytest.mark.parametrize("word", ["true", "TRUE", "yes"])
def test_truth_values_of_yaml(word):
    assert why(yaml.safe_dump(listed(node("a", unschedulable="WORD"), pod())).replace("WORD", word))["cause"] == "cordoned"


@at_scale
@pytest.mark.parametrize("form", ["one line", "indented", "YAML"])
def test_objects_cross_the_readers_blocks(form):
    pods = [pod(f"p{i}", 0, {"memory": "1Mi"}, "a", metadata={"annotations": {"note": "\u00e9\n" * (i % 50)}}) for i in range(3000)]
    pods[1500]["metadata"]["annotations"]["note"] = "x" * 900_000
    whole = listed(node("a", offers={"pods": "5000", "memory": "3005Mi"}), *pods, pod(asks={"memory": "6Mi"}))
    text = yaml.dump(whole, Dumper=yaml.CSafeDumper) if form == "YAML" else json.dumps(whole, indent=4 if form == "indented" else None)
    assert "at most 5Mi" in why(text)["summary"]


def test_which_pod_is_meant():
    elsewhere = [pod(name, metadata={"namespace": space}) for name, space in (("one", "a"), ("two", "a"), ("two", "b"))]
    text = dump(node("a"), *elsewhere)
    for arguments, meant in ((["one"], "a"), (["pod/one"], "a"), (["two", "-n", "b"], "b"), (["b/two"], "b"), (["-n", "b"], "b")):
        assert why(text, *arguments)["namespace"] == meant
    for arguments in (["two"], []):
        done = run("why", "pod", *arguments, "--from", "-", stdin=text.encode())
        assert done.returncode == 64 and "a/two, b/two" in done.err
    assert "no pod one in namespace b, but has a/one" in why(text, "one", "-n", "b").err


@pytest.mark.parametrize("objects, words", [(PODS, "has no nodes"), (NODES, "has no pods"), (NODES + PODS[:-1], "has no pod subject"), ([], "has no pods")])
def test_a_partial_dump_names_the_command_for_a_whole_one(objects, words):
    answer = why(json.dumps(listed(*objects)))
    assert (answer["cause"], answer.status) == ("unknown", 3)
    assert words in answer.err and "kubectl get nodes,pods,priorityclasses,pdb,namespaces,events -A -o json" in answer.err


LAUGHS = "kind: Pod\na0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 8)}]\n" for i in range(1, 12))
BAD = {
    "empty": ("", "it is empty"),
    "table": ("NAME      READY   STATUS\nsubject   0/1     Pending\n", "add -o json"),
    "describe": ("Name:             subject\nNamespace:        default\n", "kubectl describe"),
    "binary": (bytes(range(1, 256)) * 8, "binary file"),
    "refusal": (json.dumps({"kind": "Status", "status": "Failure", "message": "nodes is forbidden"}), "nodes is forbidden"),
    "cut JSON": (AS_JSON[:-200], "the JSON is cut off"),
    "cut YAML": (AS_YAML[:AS_YAML.index("kind: List")], "probably cut off"),
    "cut gzip": (gzip.compress(AS_JSON.encode())[:-40], "cut off"),
    "comma": ('{"items": [\n{"a": 1}\n{"a": 2}]}', "line 3: bad JSON"),
    "stray line": ("items:\n- kind: Pod\n  metadata: {name: a}\n--More--\n  spec: {}\nkind: List\n", "line 4: bad YAML"),
    "YAML indent": ("items:\n- kind: Event\n- kind: Pod\n  spec:\n     a: 1\n   b: 2\nkind: List\n", "line 6: "),
    "quantity": (dump(pod(asks={"memory": "16GB"})), "Pod subject: memory is '16GB', which is not a quantity"),
    "type": (dump(pod(tolerations="all")), "tolerations is 'all', which is not a list"),
    "no name": ('{"kind": "Node"}', "no metadata.name"),
    "deep JSON": ('{"a": ' * 5000, "nested more than 100 deep"),
    "deep YAML": ("kind: " + "[" * 5000, "nested more than 100 deep"),
    "aliases": (LAUGHS, "aliases expand"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_input_gets_its_place_and_cause(name):
    text, words = BAD[name]
    answer = why(text)
    assert (answer["cause"], answer["fits"], answer.status) == ("unknown", None, 3)
    assert answer.err.startswith("gpuward: stdin: ") and words in answer.err


@at_scale
def test_an_endless_object_is_refused():
    assert "larger than 64 MiB" in why(gzip.compress(b'{"a": "' + b"x" * (80 << 20), 1)).err


@pytest.mark.parametrize("arguments, words", [
    ([], "give a pod's name"), (["Not A Name"], "no pod's name"), (["a", "-n", ".."], "no namespace's name"),
    (["a/b", "-n", "c"], "not in namespace c"), (["a", "--from", "x", "--context", "y"], "do not go with it"),
])
def test_usage_errors(arguments, words):
    done = run("why", "pod", *arguments)
    assert done.returncode == 64 and words in done.err
