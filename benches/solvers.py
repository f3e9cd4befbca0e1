#!/usr/bin/env python3
"""Gives the problems that exact extraction solves to other 0/1 solvers, on one thread each.

usage: benches/solvers.py FOLDER

FOLDER holds what `EGGSEL_PARTS=FOLDER cargo bench --bench extractors` wrote.
Needs: pip install clingo highspy pyscipopt z3-solver
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import clingo
import highspy
import pyscipopt
import z3

SECONDS = 3

# A variable, a sum or an inequality of whichever solver is in use.
Term: TypeAlias = Any


@dataclass
class Problem:
    # For each item its choices: a cost, the items that come first, and those that may come in any order.
    items: list[list[tuple[int, list[int], list[int]]]]
    roots: list[int]
    # eggsel's own result. The cost is None unless it is proved least.
    seconds: float
    cost: int | None


def by_clingo(problem: Problem) -> int | None:
    """In an answer set nothing supports itself, so cycles need no constraint."""
    lines = [f"used({root})." for root in problem.roots] + [":- used(I), not ready(I)."]
    for item, choices in enumerate(problem.items):
        lines.append(f"1 {{ pick({item}, 0..{len(choices) - 1}) }} 1 :- used({item}).")
        for rank, (cost, needs, carries) in enumerate(choices):
            pick = f"pick({item}, {rank})"
            lines += [f"used({other}) :- {pick}." for other in needs + carries]
            lines.append(f"ready({item}) :- {', '.join([pick, *(f'ready({need})' for need in needs)])}.")
            lines.append(f":~ {pick}. [{cost}, {item}]")
    control = clingo.Control(["--opt-strategy=usc", "--opt-usc-shrink=min", "--warn=none"])
    control.add("\n".join(lines))
    control.ground([("base", [])])
    costs: list[int] = []
    with (
        Stopwatch(),
        control.solve(on_model=lambda model: costs.append(sum(model.cost)), async_=True) as search,
    ):
        return costs[-1] if search.wait(SECONDS) and search.get().exhausted else None


def linear(
    problem: Problem, variable: Callable[[int, bool], Term], require: Callable[[Term], object]
) -> Term:
    """States the problem as an integer program, with an order on the items, and returns its objective."""
    count = len(problem.items)
    picks = [[variable(1, True) for _ in choices] for choices in problem.items]
    order = [variable(count, False) for _ in problem.items]
    for root in problem.roots:
        require(sum(picks[root]) >= 1)
    for item, choices in enumerate(problem.items):
        require(sum(picks[item]) <= 1)
        for other in {other for _, needs, carries in choices for other in needs + carries} - {item}:
            users = [
                pick
                for pick, choice in zip(picks[item], choices, strict=True)
                if other in choice[1] + choice[2]
            ]
            require(sum(users) - sum(picks[other]) <= 0)
        for need in {need for _, needs, _ in choices for need in needs} & cycle_of(problem, item):
            users = [pick for pick, choice in zip(picks[item], choices, strict=True) if need in choice[1]]
            require(order[need] - order[item] + (count + 1) * sum(users) <= count)
    rows = zip(picks, problem.items, strict=True)
    return sum(choice[0] * pick for row, choices in rows for pick, choice in zip(row, choices, strict=True))


def cycle_of(problem: Problem, item: int) -> set[int]:
    """The needs of an item from which a path of needs leads back to it."""

    def needs(of: int) -> set[int]:
        return {need for _, first, _ in problem.items[of] for need in first}

    def leads_back(start: int) -> bool:
        seen, pending = {start}, [start]
        while pending and item not in seen:
            fresh = needs(pending.pop()) - seen
            seen |= fresh
            pending += fresh
        return item in seen

    return set(filter(leads_back, needs(item)))


def by_highs(problem: Problem) -> int | None:
    model = highspy.Highs()
    for option, value in dict(
        output_flag=False, time_limit=float(SECONDS), mip_rel_gap=0.0, threads=1
    ).items():
        model.setOptionValue(option, value)
    goal = linear(
        problem, lambda top, whole: model.addBinary() if whole else model.addVariable(0, top), model.addConstr
    )
    with Stopwatch():
        model.minimize(goal)
    return (
        round(model.getObjectiveValue())
        if model.getModelStatus() == highspy.HighsModelStatus.kOptimal
        else None
    )


def by_scip(problem: Problem) -> int | None:
    model = pyscipopt.Model()
    model.hideOutput()
    model.setParam("limits/time", SECONDS)
    model.setObjective(
        linear(problem, lambda top, whole: model.addVar(vtype="B" if whole else "C", ub=top), model.addCons)
    )
    with Stopwatch():
        model.optimize()
    return round(model.getObjVal()) if model.getStatus() == "optimal" else None


def by_z3(problem: Problem) -> int | None:
    model = z3.Optimize()
    model.set(timeout=1000 * SECONDS)
    used = z3.BoolVector("used", len(problem.items))
    order = z3.IntVector("order", len(problem.items))
    model.add([used[root] for root in problem.roots])
    prices = []
    for item, choices in enumerate(problem.items):
        picks, cyclic = z3.BoolVector(f"pick{item}", len(choices)), cycle_of(problem, item)
        model.add(z3.Implies(used[item], z3.Or(picks)))
        for pick, (cost, needs, carries) in zip(picks, choices, strict=True):
            model.add([z3.Implies(pick, used[other]) for other in needs + carries])
            model.add([z3.Implies(pick, order[need] < order[item]) for need in needs if need in cyclic])
            model.add_soft(z3.Not(pick), cost)
            prices.append((pick, cost))
    with Stopwatch():
        if model.check() != z3.sat:
            return None
    answer = model.model()
    return sum(cost for pick, cost in prices if z3.is_true(answer.eval(pick)))


class Stopwatch:
    """Times only the solving, since building a model in Python is slow."""

    seconds = 0.0

    def __enter__(self) -> None:
        self.start = time.process_time()

    def __exit__(self, *_: object) -> None:
        Stopwatch.seconds += time.process_time() - self.start


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    problems = [Problem(**json.loads(path.read_text())) for path in sorted(Path(sys.argv[1]).glob("*.json"))]
    print(f"| Solver | Solved in {SECONDS} s, of {len(problems)} | Seconds in all |\n|---|---|---|")
    ours = [problem.seconds if problem.cost is not None else SECONDS for problem in problems]
    solved = sum(seconds < SECONDS for seconds in ours)
    print(
        f"| Core-guided MaxSAT on CaDiCaL | {solved} | {sum(min(it, SECONDS) for it in ours):.1f} |",
        flush=True,
    )
    for name, solve in dict(clingo=by_clingo, HiGHS=by_highs, SCIP=by_scip, Z3=by_z3).items():
        Stopwatch.seconds = 0.0
        costs = [solve(problem) for problem in problems]
        for problem, cost in zip(problems, costs, strict=True):
            if None not in (cost, problem.cost) and cost != problem.cost:
                sys.exit(f"{name} finds the least cost {cost}, and eggsel {problem.cost}")
        print(f"| {name} | {sum(cost is not None for cost in costs)} | {Stopwatch.seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
