"""Runs the sweep, on the GPU beside PyTorch or on the CPU beside NumPy, and prints its worst cases."""

import argparse
import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

# A bundle is never written to, and this must come before the imports below.
# ruff: noqa: E402
sys.dont_write_bytecode = True

from sweep.cases import MAKERS, draw_case
from sweep.peers import beside_numpy, beside_torch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=500, help="how many to draw, of all the ops in turn")
    parser.add_argument(
        "--ops", nargs="+", choices=list(MAKERS), default=list(MAKERS), help="leave out the others' cases"
    )
    parser.add_argument("--mib", type=int, help="the least size of a case: by default 4 on the CPU and 16 on the GPU")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to print")
    parser.add_argument("--log", type=Path, help="a file that gets each case as a line of JSON")
    asked = parser.parse_args()
    measure, mib = (beside_numpy, 4) if asked.device == "cpu" else (beside_torch, 16)

    lines: list[tuple[float, str]] = []
    by_op: dict[str, list[float]] = defaultdict(list)
    for number in range(asked.cases):
        op = list(MAKERS)[number % len(MAKERS)]
        if op not in asked.ops:
            continue
        case = draw_case(asked.seed, number, (asked.mib or mib) << 20)
        ours, theirs = measure(case)
        by_op[op].append(theirs / ours)
        lines.append((theirs / ours, f"{1e3 * ours:9.3f} ms  {case}"))
        if asked.log:
            with asked.log.open("a", encoding="utf-8") as log:
                print(json.dumps({"op": op, "case": str(case), "seconds": ours, "peer_seconds": theirs}), file=log)

    if not lines:
        parser.error(f"the first {asked.cases} cases have none of those ops")
    print("Each ratio is the peer's time over Kernlet's.")
    for ratio, line in sorted(lines)[: asked.worst]:
        print(f"{ratio:7.3f} {line}")
    print(f"\n{'op':16}cases   worst    mean")
    for op, ratios in (*by_op.items(), ("all", [ratio for ratio, _ in lines])):
        print(f"{op:16}{len(ratios):5} {min(ratios):7.3f} {statistics.geometric_mean(ratios):7.3f}")


if __name__ == "__main__":
    main()
