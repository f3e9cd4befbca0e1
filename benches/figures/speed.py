"""eggsel's own speed."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import LLC, ROOT, Columns, eggsel, files, run, select, table

CPU = "gfx942"
SOLVERS = ["clingo", "highspy", "pyscipopt", "z3-solver"]


def rounds(count: int, branches: bool = False) -> str:
    """The body of a hash of seven instructions a round, or nine and two blocks with `branches`."""
    lines = ["b0:"]
    for last, this in zip(range(count), range(1, count + 1), strict=True):
        lines += [
            f"%t{this} = xor i32 %key, {this * 0x9E3779B9 % 2**31}",
            f"%s{this} = add i32 %x{last}, %y{last}",
            f"%x{this} = add i32 %s{this}, %t{this}",
            f"%r{this} = call i32 @llvm.fshr.i32(i32 %y{last}, i32 %y{last}, i32 {this % 31 + 1})",
            f"%m{this} = and i32 %x{this}, %y{last}",
            f"%n{this} = xor i32 %m{this}, %x{last}",
            f"%y{this} = xor i32 %r{this}, %n{this}",
        ]
        if branches:
            lines += [
                f"%c{this} = icmp eq i32 %y{this}, {this}",
                f"br i1 %c{this}, label %hit{this}, label %b{this}",
            ]
            lines += [
                f"hit{this}:",
                f"store volatile i32 %x{this}, ptr addrspace(1) %p",
                f"br label %b{this}",
                f"b{this}:",
            ]
    return "\n".join([*lines, f"ret i32 %y{count}"])


def module(*bodies: str) -> str:
    head = "(i32 %x0, i32 %y0, i32 inreg %key, ptr addrspace(1) %p)"
    functions = (f"define i32 @f{index}{head} {{\n{body}\n}}\n" for index, body in enumerate(bodies))
    return 'target triple = "amdgcn-amd-amdhsa"\n' + "".join(functions)


def functions(count: int) -> str:
    return module(*(rounds(10 + index % 7) for index in range(count)))


def largest(corpus: Path) -> Path:
    return max(files(corpus, CPU), key=lambda file: file.stat().st_size)


def threads(corpus: Path) -> None:
    columns: Columns = {}
    with tempfile.TemporaryDirectory() as folder:
        many = Path(folder, "many.ll")
        many.write_text(functions(200))
        for name, file in [
            ("200 functions", many),
            (f"The largest, `{largest(corpus).stem}`", largest(corpus)),
        ]:
            one, two = (min(select(file, CPU, jobs)[0].seconds for _ in range(2)) for jobs in ["-j1", "-j2"])
            columns[name] = {"Seconds on one thread": f"{one:.1f}", "Speed-up on two": f"{one / two:.2f}"}
    table(columns)


def scaling(_: Path) -> None:
    """From generic to selected MIR, for which llc has next to nothing to do."""
    shapes: dict[str, Callable[[int], str]] = {
        "One block of 15,000 instructions": lambda times: module(rounds(2143 * times)),
        "400 blocks": lambda times: module(rounds(200 * times, branches=True)),
        "100 functions": lambda times: functions(100 * times),
    }
    translate = ["-global-isel", "-stop-after=legalizer", "-amdgpuprelegalizercombiner-disable-rule=*"]
    columns: Columns = {}
    with tempfile.TemporaryDirectory() as folder:
        ir, mir = Path(folder, "in.ll"), Path(folder, "in.mir")
        for name, shape in shapes.items():
            runs = []
            for times in (1, 10):
                ir.write_text(shape(times))
                run(LLC, "-O3", f"-mcpu={CPU}", *translate, ir, "-o", mir)
                runs.append(select(mir, CPU, "--emit=mir", "--no-fallback")[0])
            small, large = runs
            columns[name] = {
                "Seconds": f"{small.seconds:.1f}",
                "MiB": round(small.mebibytes),
                "Factor in time, for ten times the input": f"{large.seconds / small.seconds:.1f}",
                "Factor in memory": f"{large.mebibytes / small.mebibytes:.1f}",
            }
    table(columns)


def cache(corpus: Path) -> None:
    arguments: list[str | Path] = ["-O3", f"-mcpu={CPU}", "-filetype=obj", largest(corpus), "-o", os.devnull]
    with tempfile.TemporaryDirectory() as folder:
        runs = [run(eggsel(), "llc", *arguments, EGGSEL_CACHE_DIR=folder) for _ in range(4)]
    hit, llc = min(it.seconds for it in runs[1:]), run(LLC, *arguments).seconds
    print(f"A cache hit for the largest file takes {1000 * hit:.0f} ms, and llc {1000 * llc:.0f} ms.\n")


def proofs(_: Path) -> None:
    proving = run(eggsel(), "prove")
    print(f"{proving.output.splitlines()[-1]}, in {proving.seconds:.0f} s.\n")


def extractors(corpus: Path) -> None:
    graphs = os.pathsep.join(map(str, files(corpus, CPU)[::12]))
    bench = ["cargo", "bench", "--quiet", "--bench=extractors"]
    # CBC writes its log in between.
    lines = run(*bench, EGGSEL_GRAPHS=graphs).output.splitlines()
    print(*(line for line in lines if line.startswith(("|", "Costs", "On the"))), sep="\n", end="\n\n")

    python = corpus / ".solvers/bin/python"
    if not python.exists():
        run(sys.executable, "-m", "venv", python.parents[1])
    run(python, "-m", "pip", "install", "--quiet", *SOLVERS)
    with tempfile.TemporaryDirectory() as folder:
        run(*bench, EGGSEL_GRAPHS=graphs, EGGSEL_PARTS=folder)
        print(run(python, ROOT / "benches/solvers.py", folder).output)
