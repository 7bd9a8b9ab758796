"""Writes output in the layouts of nccl-tests and dcgmi."""

import json
import textwrap

SIZES = (1 << 10, 1 << 25, 1 << 30)


def nccl(hosts=("gpu01",), peak=400.0, wrong="0", name="all_reduce", sizes=SIZES, gpus=4, stop=None):
    """`stop` is what is printed in place of the table."""
    ranks = len(hosts) * gpus
    lines = [f"# Collective test starting: {name}_perf"] if name else []
    lines += [f"# nThread 1 nGpus 1 minBytes {sizes[0]} maxBytes {sizes[-1]} step: 2(factor) validation: 1", "#", "# Using devices"]
    lines += [f"#  Rank {r:2} Group  0 Pid {700 + r:6} on {hosts[r // gpus]} device {r % gpus:2} [0000:18:00] NVIDIA H100" for r in range(ranks)]
    if stop is not None:
        return "\n".join([*lines, stop, ""])
    lines.append("#  size  count  type  redop  root  time  algbw  busbw  #wrong  time  algbw  busbw  #wrong")
    figures = [peak * size / (size + (1 << 20)) if size < 1 << 30 else peak for size in sizes]
    for size, busbw in zip(sizes, figures):
        half = f"  101.5  {busbw * ranks / (2 * max(ranks - 1, 1)):6.2f}  {busbw:6.2f}"
        lines.append(f"{size:12}  {size // 4:12}   float   sum   -1{half}  {wrong}{half}  {wrong}")
    lines.append("# Out of bounds values : " + ("0 OK" if wrong in ("0", "N/A") else "6 FAILED"))
    return "\n".join([*lines, f"# Avg bus bandwidth    : {sum(figures) / len(figures):g} ", "#", ""])


def diag_table(*rows):
    rule = f"+{'-' * 27}+{'-' * 48}+"
    lines = ["Successfully ran diagnostic for group.", rule, f"| {'Diagnostic':25} | {'Result':46} |", rule.replace("-", "=")]
    lines.append(f"|-----  Deployment  --------+{'-' * 48}|")
    for label, text in rows:
        lines += [f"| {'' if at else label:25} | {text[at:at + 45]:46} |" for at in range(0, len(text), 45)]
    return "\n".join([*lines, rule, ""])


def diag_2_json(test, message):
    results = [{"gpu_ids": "0", "status": "Pass"}, {"gpu_ids": "1", "status": "Fail", "warnings": message}]
    return json.dumps({"DCGM GPU Diagnostic": {"test_categories": [{"tests": [{"name": test, "results": results}]}]}})


def diag_3_json(test, message):
    results = [{"gpu_id": "0", "status": "Pass"}, None, {"gpu_id": "1", "status": "Fail", "warnings": [{"warning": message}]}]
    return json.dumps({"version": "3.3.9", "DCGM GPU Diagnostic": {"test_categories": [{"tests": [{"name": test, "results": results}]}]}}, indent=3)


def diag_4_json(test, message):
    results = [
        {"entity_group": "GPU", "entity_id": 0, "status": "Pass"},
        {"entity_group": "GPU", "entity_id": 1, "status": "Fail", "warnings": [{"warning": message}]},
    ]
    tests = [{"name": test, "results": results, "test_summary": {"status": "Fail"}}]
    return styled({"DCGM Diagnostic": {"test_categories": [{"tests": tests}]}, "metadata": {"version": "4.2.3"}})


def diag_3_table(test, message):
    return diag_table((test, "Pass - GPU: 0"), ("", "Fail - GPU: 1"), ("Warning", f"GPU 1 {message}"))


def diag_4_table(test, message):
    return diag_table((test, "Fail"), ("", "GPU0: Pass"), ("", "GPU1: Fail"), ("Warning: GPU1", message))


def tree_table(titles, *rows):
    rule = f"+{'-' * 27}+{'-' * 58}+"
    lines = [rule, *(f"| {title:85}|" for title in titles), rule.replace("-", "=")]
    return "\n".join([*lines, *(f"| {label:25} | {value:56} |" for label, value in rows), rule, ""])


def health_table(test, message):
    rows = [("Overall Health", "Failure"), ("GPU", ""), ("-> 1", "Failure"), ("   -> Errors", ""), (f"      -> {test}", "Failure")]
    return tree_table(["Health Monitor Report"], *rows, *(("", line) for line in textwrap.wrap(message, 54)))


def health_json(test, message):
    errors = {"Errors": {"children": {test: {"value": "Failure", "overflow": textwrap.wrap(message, 54)}}}}
    body = {"GPU": {"children": {"1": {"value": "Failure", "children": errors}}}, "Overall Health": {"value": "Failure"}}
    return styled({"body": body, "header": ["Health Monitor Report"]})


def styled(value):
    """As dcgmi indents JSON, with each brace on its own line."""
    return json.dumps(value, indent="\t", separators=(",", " : ")).replace(" : {", " : \n{").replace(" : [", " : \n[") + "\n"


DCGMI_LAYOUTS = [diag_3_table, diag_4_table, diag_2_json, diag_3_json, diag_4_json, health_table, health_json]
