"""What the benchmark scripts share."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

TFJOINT = [sys.executable, "-m", "tfjoint"]


class Run(NamedTuple):
    seconds: float
    peak_gb: float
    output: str
    cpu_seconds: float


def split_path(corpus: str, split: str) -> Path:
    folder = Path(os.environ.get("TFJOINT_DATA", "data"))
    path = folder / corpus / "spert" / f"{corpus}_{split}.json"
    if not path.is_file():
        sys.exit(f"{path} is missing. Run `tfjoint download {corpus}`, or set TFJOINT_DATA.")
    return path


def run(*command: object) -> Run:
    """The wall time, peak memory and standard output of a command in a process of its own."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(map(str, command))}")
    bytes_per_unit = 1 if platform.system() == "Darwin" else 1024
    peak_gb = usage.ru_maxrss * bytes_per_unit / 1e9
    return Run(time.perf_counter() - started, peak_gb, output, usage.ru_utime + usage.ru_stime)
