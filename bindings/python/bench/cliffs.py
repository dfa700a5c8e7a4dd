"""Runs the sweep, on the GPU beside PyTorch or on the CPU beside NumPy, and prints its worst cases."""

import json
import statistics
import sys
from collections import defaultdict
from pathlib import Path

# A bundle is never written to, and this must come before the imports below.
# ruff: noqa: E402
sys.dont_write_bytecode = True

from sweep.cases import LEAST_BYTES, MAKERS, draw_case, op_of
from sweep.options import positive, sweep_parser
from sweep.peers import beside_numpy, beside_torch

KEY = """\
A case has the peer's time over Kernlet's, Kernlet's time, its number and its operands. Those are row-major, or:
  F         column-major                         padded   3 unused elements follow each row
  axes 120  its axes in memory, outermost first  stepped  every other element of a row
  offset    one element off its alignment
They hold noise, unless they are sorted, equal, sparse, or whole numbers below a limit.
"""


def main() -> None:
    parser = sweep_parser(__doc__)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--cases", type=positive, default=500, help="how many to draw, of all ops in turn, before --ops")
    which.add_argument("--only", type=int, nargs="+", metavar="NUMBER", help="the cases to run, by their numbers")
    parser.add_argument("--mib", type=positive, help="a case's least size: by default 4 on the CPU and 16 on the GPU")
    parser.add_argument("--worst", type=positive, default=20, help="how many cases to print")
    parser.add_argument("--log", type=Path, help="a new file, which gets each case as a line of JSON")
    asked = parser.parse_args()
    measure = beside_numpy if asked.device == "cpu" else beside_torch
    least_bytes = asked.mib << 20 if asked.mib else LEAST_BYTES[asked.device]
    ops = {number: op_of(number) for number in asked.only or range(asked.cases) if op_of(number) in asked.ops}
    if not ops:
        parser.error(f"none of those cases is of {' or '.join(asked.ops)}: the {len(MAKERS)} ops take turns")
    if asked.log:
        try:
            asked.log.touch(exist_ok=False)
        except OSError as error:
            parser.error(f"cannot make {asked.log}: {error.strerror}")

    lines: list[tuple[float, str]] = []
    by_op: dict[str, list[float]] = defaultdict(list)
    for number, op in ops.items():
        case = draw_case(asked.seed, number, least_bytes)
        ours, theirs = measure(case)
        by_op[op].append(theirs / ours)
        lines.append((theirs / ours, f"{1e3 * ours:9.3f} ms  {number:4}  {case}"))
        if asked.log:
            with asked.log.open("a", encoding="utf-8") as log:
                print(json.dumps({"op": op, "case": str(case), "seconds": ours, "peer_seconds": theirs}), file=log)

    print(KEY)
    for ratio, line in sorted(lines)[: asked.worst]:
        print(f"{ratio:7.3f} {line}")
    print(f"\n{'op':16}cases   worst    mean")
    for op, ratios in (*by_op.items(), ("all", [ratio for ratio, _ in lines])):
        print(f"{op:16}{len(ratios):5} {min(ratios):7.3f} {statistics.geometric_mean(ratios):7.3f}")


if __name__ == "__main__":
    main()
