"""The ways in which a text file reaches an operator."""

import gzip

SAVED_FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 from PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-be"),
    "prompt": lambda text: f"root@login1:~# sudo nvidia-smi -q; dmesg\n{text}\nroot@login1:~# ".encode(),
    "prompt in brackets": lambda text: f"\x1b]0;ops@login1\x07[ops@login1 ~]$ cat out\n{text}".encode(),
    "colour": lambda text: "".join(f"\x1b[1;32m{line[:9]}\x1b[0m{line[9:]}\x1b[K\n" for line in text.split("\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


def without_places(report):
    """A report without its line numbers, which a prompt shifts."""
    for finding in report["findings"]:
        for evidence in finding["evidence"]:
            del evidence["source"]
    for each in report.get("dcgm_reports", []) + report.get("nccl_runs", []):
        del each["source"]
    return dict(report)
