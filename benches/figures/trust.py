"""What the validator and the search achieve."""

import os
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import MAIN, Columns, eggsel, files, run, table

VERDICTS = {0: "Proved", 3: "Unknown", 1: "Refuted or illegal"}
FATES = {
    "Refuted": "Refuted",
    "Missed": "Unknown, although a second search shows a difference",
    "Illegal": "Not refuted, but illegal",
    "Proved": "Proved, and a second search shows no difference",
    "Flagged": "Unknown, with omod, clamp or op_sel changed",
    "Unknown": "Other unknown",
}


def printed_by(test: str, name: str, **variables: str) -> str:
    command = ["cargo", "test", "--quiet", "--release", f"--test={test}", name, "--", "--nocapture"]
    return run(*command, statuses=(0,), **variables).output


def round_trip(_: Path) -> None:
    print(*re.findall(r"\d+ of \d+ came back", printed_by("search", "nine_in_ten")), end="\n\n")


def audits(corpus: Path) -> None:
    def verdict(file: Path, cpu: str, selector: str) -> int:
        flags = [f"--mcpu={cpu}", f"--selector={selector}", "-j1"]
        return run(eggsel(), "check", file, *flags, statuses=VERDICTS).status

    columns: Columns = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for cpu in MAIN:
            for selector in ["sdag", "gisel"]:
                pending = [pool.submit(verdict, file, cpu, selector) for file in files(corpus, cpu)]
                counts = Counter(it.result() for it in pending)
                columns[f"{cpu}, `{selector}`"] = {row: counts[status] for status, row in VERDICTS.items()}
    table(columns)


def mutants(corpus: Path) -> None:
    columns: Columns = {}
    for cpu in MAIN:
        printed = printed_by("mutants", cpu, EGGSEL_MUTATE=str(corpus), EGGSEL_MUTANTS="0-1160")
        counts = {
            fate: int(count) for fate, count in re.findall(r"(\w+): (\d+)", printed.split(f"{cpu}: {{")[1])
        }
        columns[cpu] = {"Mutants": f"{sum(counts.get(fate, 0) for fate in FATES):,}"}
        columns[cpu] |= {row: counts.get(fate, 0) for fate, row in FATES.items()}
    table(columns)
