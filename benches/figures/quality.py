"""The code that eggsel makes of the corpus."""

import json
import tempfile
from pathlib import Path

from common import LLC, MAIN, Columns, Json, eggsel, files, mean, run, select, suites, table

OTHERS = ["gfx950", "gfx1030", "gfx1201"]
BEST = ["sdag", "gisel"]


def compared(folders: list[Path], cpu: str) -> list[Json]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.json")
        run(eggsel(), "compare", *folders, f"--mcpu={cpu}", f"--json={file}")
        rows: list[Json] = json.loads(file.read_text())["functions"]
        return rows


def against(rows: list[Json], others: list[str], figure: str = "cycles", column: str = "eggsel") -> float:
    known = (
        (row[column][figure], [row[it][figure] for it in others if not row[it]["error"]]) for row in rows
    )
    return mean((ours, min(theirs)) for ours, theirs in known if theirs)


def quality(corpus: Path) -> None:
    columns: Columns = {}
    for cpu in MAIN + OTHERS:
        rows = compared(suites(corpus, cpu), cpu)
        columns[cpu] = {
            "Functions": len(rows),
            "Cycles against the best": against(rows, BEST),
            **{
                suite.name.split("-gfx")[0]: against(
                    [it for it in rows if Path(it["file"]).parent == suite], BEST
                )
                for suite in suites(corpus, cpu)
            },
            "The held-out kernels": against(compared([corpus / "held-out"], cpu), BEST),
            "Cycles against SelectionDAG": against(rows, ["sdag"]),
            "The same with greedy extraction": against(rows, ["sdag"], column="greedy"),
            "Cycles against GlobalISel, where it compiles": against(rows, ["gisel"]),
            "Instructions against SelectionDAG": against(rows, ["sdag"], "instructions"),
            "VGPRs against SelectionDAG": against(rows, ["sdag"], "vgprs"),
            "Functions with more cycles than SelectionDAG": sum(
                row["eggsel"]["cycles"] > row["sdag"]["cycles"] for row in rows
            ),
        }
    table(columns)


def cycles(function: Json, **wanted: object) -> list[float]:
    """Of the candidates that have these values, from the highest effort down."""
    return [it["cycles"] for it in function["candidates"] if wanted.items() <= it.items()]


def over_sdag(functions: list[Json], index: int = 0, **wanted: object) -> float:
    return mean((cycles(it, **wanted)[index], cycles(it, origin="sdag")[0]) for it in functions)


def selection(corpus: Path) -> None:
    """Each file is compiled alone and without the cache, so this gives the speed too."""
    columns: Columns = {}
    for cpu in MAIN:
        llc, default, fast = zip(
            *(
                (
                    run(LLC, "-O3", f"-mcpu={cpu}", it, "-o", "-"),
                    select(it, cpu),
                    select(it, cpu, "--effort=fast"),
                )
                for it in files(corpus, cpu)
            ),
            strict=True,
        )
        functions, quick = ([it for _, report in runs for it in report] for runs in (default, fast))
        own = [it for it in functions if it["source"] != "llvm"]
        optimal = [it for it in own if it["optimal"]]
        cost, bound = (sum(it[key] for it in own) for key in ["cost", "lower_bound"])
        seconds = sum(it.seconds for it in llc)
        columns[cpu] = {
            "Cycles against SelectionDAG": over_sdag(functions, chosen=True),
            "The same with `--effort fast`": over_sdag(quick, chosen=True),
            "The candidate from generic MIR": over_sdag(functions, origin="generic"),
            "The same without the search": over_sdag(functions, -1, origin="generic"),
            "Functions with more cycles than SelectionDAG": sum(
                cycles(it, chosen=True)[0] > cycles(it, origin="sdag")[0] for it in functions
            ),
            **{
                f"Functions whose source is `{source}`": sum(it["source"] == source for it in functions)
                for source in ["generic", "selected", "llvm"]
            },
            "Of eggsel's, proved": sum(it["validation"] == "proved" for it in own),
            "Of eggsel's, saturated to the end": sum(it["saturation"] == "finished" for it in own),
            "Of eggsel's, `optimal`": len(optimal),
            "Instructions in the largest of those": f"{max(it['selected'] for it in optimal):,}",
            "Summed cost over summed lower bound": f"{cost / bound:.4f}",
            "Seconds of `llc -O3`": round(seconds),
            "eggsel's time over that": f"{sum(used.seconds for used, _ in default) / seconds:.1f}",
            "With `--effort fast`": f"{sum(used.seconds for used, _ in fast) / seconds:.1f}",
            "Most memory for one file, MiB": round(max(used.mebibytes for used, _ in default)),
        }
    table(columns)
