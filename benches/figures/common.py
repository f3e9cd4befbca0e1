"""Runs programs, finds the corpus's files and prints tables."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LLC = os.environ.get("EGGSEL_LLC", "llc-22")
MAIN = ["gfx942", "gfx1100"]

Json = dict[str, Any]
Columns = dict[str, dict[str, object]]


@dataclass
class Run:
    status: int
    output: str
    seconds: float
    # Of the largest process.
    mebibytes: float


def run(*command: str | Path, statuses: Container[int] = (0,), **variables: str) -> Run:
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        child = subprocess.Popen(command, stdout=output, cwd=ROOT, env=os.environ | variables)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.monotonic() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        if child.returncode not in statuses:
            sys.exit(f"{output.read()}failed: {' '.join(map(str, command))}")
        return Run(child.returncode, output.read(), seconds, usage.ru_maxrss / 1024)


@cache
def eggsel() -> str:
    """The program that EGGSEL names, or else a release build of this checkout."""
    if "EGGSEL" not in os.environ:
        run("cargo", "build", "--release", "--locked")
    return os.environ.get("EGGSEL", str(ROOT / "target/release/eggsel"))


def select(file: Path, cpu: str, *flags: str) -> tuple[Run, list[Json]]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.json")
        used = run(
            eggsel(), "select", file, f"--mcpu={cpu}", "--no-cache", "-q", f"--report={report}", *flags
        )
        return used, json.loads(report.read_text())["functions"]


def suites(corpus: Path, cpu: str) -> list[Path]:
    folders = sorted(it for it in corpus.iterdir() if any(it.glob("*.ll")) and it.name != "held-out")
    return [folder for folder in folders if "-gfx" not in folder.name or folder.name.endswith(cpu)]


def files(corpus: Path, cpu: str) -> list[Path]:
    return [file for folder in suites(corpus, cpu) for file in sorted(folder.glob("*.ll"))]


def mean(pairs: Iterable[tuple[float, float]]) -> float:
    """The geometric mean of ratios. An empty function counts as one scalar instruction."""
    logs = [math.log(max(ours, 0.5) / max(theirs, 0.5)) for ours, theirs in pairs]
    return math.exp(sum(logs) / len(logs))


def table(columns: Columns) -> None:
    print("| | " + " | ".join(columns) + " |\n|" + "---|" * (len(columns) + 1))
    for row in dict.fromkeys(row for column in columns.values() for row in column):
        cells = (column.get(row, "") for column in columns.values())
        print(
            f"| {row} | "
            + " | ".join(f"{it:.3f}" if isinstance(it, float) else str(it) for it in cells)
            + " |"
        )
    print(flush=True)
