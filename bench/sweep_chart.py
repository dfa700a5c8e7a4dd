"""Draws the logs of the sweep, as `cliffs.py --log` writes them, as an SVG chart with a dot for every case."""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from chart import INK, OURS, RULE, text

LABEL_WIDTH, PANEL, GAP, TOP, PITCH = 120, 380, 40, 92, 22
SLOWER = "#d0451f"
# A ratio beyond the first or the last is drawn there.
TICKS = {1 / 16: "1/16", 1 / 4: "1/4", 1: "1", 4: "4", 16: "16", 64: "64", 256: "256"}

Ratios = dict[str, list[float]]


def read(path: Path) -> Ratios:
    by_op: Ratios = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        by_op[case["op"]].append(case["peer_seconds"] / case["seconds"])
    return by_op


def place_of(ratio: float) -> float:
    least, most = min(TICKS), max(TICKS)
    return PANEL * math.log(min(max(ratio, least), most) / least, most / least)


def panel(left: int, title: str, ops: list[str], by_op: Ratios) -> Iterator[str]:
    count = sum(len(ratios) for ratios in by_op.values())
    yield text(left, TOP - 26, f"{title}, {count} cases", 'font-weight="bold"')
    for ratio, label in TICKS.items():
        x = left + place_of(ratio)
        yield f'<path d="M{x:.0f} {TOP - 4}v{PITCH * len(ops) + 4}" stroke="{INK if ratio == 1 else RULE}"/>'
        yield text(x, TOP - 9, label, 'text-anchor="middle"')
    for row, op in enumerate(ops):
        # Cases take turns on five lines, so that those of one ratio do not hide each other.
        dots = [
            f'<circle cx="{left + place_of(ratio):.0f}" cy="{TOP + PITCH * row + 5 + 3 * (number % 5)}" r="2" '
            f'fill="{SLOWER if ratio < 1 else OURS}"/>'
            for number, ratio in enumerate(by_op.get(op, []))
        ]
        yield f'<g fill-opacity="0.7">{"".join(dots)}</g>'


def chart(panels: dict[str, Ratios]) -> Iterator[str]:
    ops = list(dict.fromkeys(op for by_op in panels.values() for op in by_op))
    width, height = LABEL_WIDTH + len(panels) * (PANEL + GAP), TOP + PITCH * len(ops) + 10
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="12" fill="{INK}">'
    )
    yield f'<rect width="{width}" height="{height}" fill="white"/>'
    yield text(12, 24, "The peer's time over Kernlet's", 'font-size="15" font-weight="bold"')
    yield text(12, 43, "Each dot is a case. Kernlet is faster in the blue ones, and the peer in the red.")
    for row, op in enumerate(ops):
        yield text(LABEL_WIDTH - 14, TOP + PITCH * row + 15, op, 'text-anchor="end"')
    for place, (title, by_op) in enumerate(panels.items()):
        yield from panel(LABEL_WIDTH + place * (PANEL + GAP), title, ops, by_op)
    yield "</svg>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cuda", type=Path, metavar="LOG")
    parser.add_argument("--cpu", type=Path, metavar="LOG")
    parser.add_argument("--svg", type=Path, required=True, help="where to write the chart")
    args = parser.parse_args()
    if not args.cuda and not args.cpu:
        parser.error("name a log with --cuda, --cpu or both")
    panels = {}
    for title, path in (("GPU, beside PyTorch", args.cuda), ("CPU, beside NumPy", args.cpu)):
        try:
            if path:
                panels[title] = read(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            parser.error(f"cannot read the sweep's log from {path}: {error!r}")
    args.svg.write_text("\n".join(chart(panels)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
