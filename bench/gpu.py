"""The active tests on a real GPU: memory against its ceiling, matrix products beside cuBLAS, and power."""

import ctypes
import json
import os
import random
import struct
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import GPUWARD, Figure

SECONDS = 10  # for each product, on either side: long enough for the power limit to take hold
SIDE, DEPTH = 8192, 16384


@dataclass(frozen=True)
class Precision:
    tests: tuple[str, ...]  # the best of these is set against cuBLAS, which picks its own units
    operand_format: str
    operand_type: int  # these three are cuBLAS's numbers
    result_type: int
    compute_type: int


PRECISIONS = {
    "FP32": Precision(("fp32",), "f", 0, 0, 68),
    "FP64": Precision(("fp64", "fp64-tensor"), "d", 1, 1, 70),
    "FP16 tensor": Precision(("fp16-tensor",), "e", 2, 0, 68),
}


def succeed(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA or cuBLAS failed with status {status}")


def load_cublas() -> ctypes.CDLL | None:
    for folder in ("", "/usr/local/cuda/lib64/"):
        for version in (13, 12, 11):
            try:
                return ctypes.CDLL(f"{folder}libcublas.so.{version}")
            except OSError:
                continue
    return None


class Cublas:
    """The same product as gpuward's on a large GPU, on numbers of the same kind."""

    def __init__(self, library: ctypes.CDLL, uuid: str) -> None:
        os.environ["CUDA_VISIBLE_DEVICES"] = uuid
        self.cuda, self.library, self.handle = ctypes.CDLL("libcuda.so.1"), library, ctypes.c_void_p()
        context = ctypes.c_void_p()
        succeed(self.cuda.cuInit(0))
        succeed(self.cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
        succeed(self.cuda.cuCtxSetCurrent(context))
        succeed(library.cublasCreate_v2(ctypes.byref(self.handle)))
        self.a, self.b, self.c = (self.allocate(8 * SIDE * DEPTH) for _ in range(3))

    def allocate(self, size: int) -> ctypes.c_uint64:
        address = ctypes.c_uint64()
        succeed(self.cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)))
        return address

    def fill(self, matrix: ctypes.c_uint64, operand_format: str) -> None:
        count = 1_000_003  # a prime, so that no two rows are alike
        numbers = (random.choice((-1, 1)) * random.uniform(1, 2) / random.choice((1, 2, 4, 8)) for _ in range(count))
        data = struct.pack(f"{count}{operand_format}", *numbers) * (SIDE * DEPTH // count + 1)
        succeed(self.cuda.cuMemcpyHtoD_v2(matrix, data, ctypes.c_size_t(SIDE * DEPTH * struct.calcsize(operand_format))))

    def tflops(self, precision: Precision) -> float:
        for matrix in (self.a, self.b):
            self.fill(matrix, precision.operand_format)
        scalar = ctypes.c_double if precision.operand_format == "d" else ctypes.c_float
        one, zero, kind = ctypes.byref(scalar(1)), ctypes.byref(scalar(0)), precision.operand_type
        speeds = []
        end = time.monotonic() + SECONDS
        while (start := time.monotonic()) < end:
            for _ in range(8):
                operands = (self.a, kind, DEPTH, self.b, kind, DEPTH, zero, self.c, precision.result_type, SIDE)
                succeed(self.library.cublasGemmEx(self.handle, 1, 0, SIDE, SIDE, DEPTH, one, *operands, precision.compute_type, -1))
            succeed(self.cuda.cuCtxSynchronize())
            speeds.append(8 * 2 * SIDE * SIDE * DEPTH / (time.monotonic() - start) / 1e12)
        return sorted(speeds)[len(speeds) // 2]


def run_test(name: str, scratch: Path) -> Any:
    command = [GPUWARD, "test", "--json", "--gpus", "0", "--only", name, "--duration", f"{SECONDS}s", "--state-dir", str(scratch)]
    report = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    results = report["test"]["results"]
    if not results or results[0]["result"] not in ("passed", "slow", "not-applicable"):
        raise RuntimeError(f"the {name} test did not pass: {report['findings'] or report['unchecked']}")
    return results[0]


def has_gpu() -> bool:
    return bool(json.loads(subprocess.run([GPUWARD, "check", "--json"], capture_output=True, check=False).stdout)["gpus"])


def kernels(scratch: Path) -> list[Figure]:
    """the active tests on GPU 0, beside cuBLAS where it is installed"""
    memory = run_test("memory-bandwidth", scratch)
    figures = [
        Figure("memory bandwidth", memory["speed"], "GB/s"),
        Figure("  of its ceiling", 100 * memory["speed"] / memory["ceiling"], "%", at_least=90),
    ]
    results = {test: run_test(test, scratch) for precision in PRECISIONS.values() for test in precision.tests}
    library = load_cublas()
    try:
        cublas = Cublas(library, memory["gpu"]) if library else None
    except RuntimeError as error:
        print(f"  without cuBLAS, which did not start: {error}")
        cublas = None
    for name, precision in PRECISIONS.items():
        speeds = {test: results[test]["speed"] for test in precision.tests if results[test]["speed"]}
        figures += [Figure(f"{test}, with its verification", speed, "TFLOP/s") for test, speed in speeds.items()]
        if cublas:
            theirs = cublas.tflops(precision)
            figures.append(Figure(f"cuBLAS {name}", theirs, "TFLOP/s"))
            figures.append(Figure("  gpuward's share of that", 100 * max(speeds.values()) / theirs, "%", at_least=70))
    hottest = max(results.values(), key=lambda result: result["power_w"] or 0)
    figures.append(Figure(f"power in {hottest['test']}", hottest["power_w"], "W"))
    figures.append(Figure("  of the limit", 100 * hottest["power_w"] / hottest["power_limit_w"], "%", at_least=95))
    return figures
