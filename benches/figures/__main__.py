"""Measures every figure of docs/benchmarks.md, and prints its tables.

usage: python3 benches/figures CORPUS [--only PART]...
"""

import argparse
import sys
from pathlib import Path

from common import ROOT, run
from quality import quality, selection
from speed import cache, extractors, proofs, scaling, threads
from trust import audits, mutants, round_trip

PARTS = [quality, selection, round_trip, audits, mutants, threads, scaling, cache, proofs, extractors]


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    parser = argparse.ArgumentParser(prog="benches/figures", description=__doc__)
    parser.add_argument("corpus", type=Path, help="the corpus's folder; it is built if it does not exist")
    parser.add_argument("--only", choices=list(parts), action="append")
    options = parser.parse_args()
    corpus = options.corpus.resolve()
    if not corpus.exists():
        run(sys.executable, ROOT / "benches/corpus.py", corpus)
    for name in options.only or parts:
        print(f"## {name}\n", flush=True)
        parts[name](corpus)


if __name__ == "__main__":
    main()
