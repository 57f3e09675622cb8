"""Count instructions, RAM and flash on the emulated microcontrollers, and print a Markdown table."""

import argparse
import json
import shlex
import statistics
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from emitted import INGOT
from native import ROOT, BenchError, output_of, run_main

Model = tuple[str, list[object]]  # Its name, and its arguments for `ingot bench`.

SAMPLE = ROOT / "samples" / "gestures" / "model.tflite"
TARGETS = ["cortex-m0", "cortex-m4", "cortex-m55"]
FIGURES = ["instructions", "ram_bytes", "flash_bytes"]


def find_models(path: Path) -> Iterator[Model]:
    """A model, or each case below a folder."""
    if not path.is_dir():
        yield f"{path.resolve().parent.name}/{path.name}", [path]
        return
    cases = sorted(path.rglob("case.json"))
    if not cases:
        raise BenchError(f"{path} holds no case.json")
    for description in cases:
        case, folder = json.loads(description.read_text()), description.parent
        yield folder.resolve().name, [folder / case["model"], *case["flags"], "--inputs", folder / "inputs.npz"]


def print_row(name: str, target: str, figures: Sequence[float]) -> None:
    print(f"| {name} | `{target}` | {' | '.join(f'{figure:,.0f}' for figure in figures)} |", flush=True)


def count_on_boards(models: Sequence[Model], targets: Sequence[str], flags: Sequence[str]) -> bool:
    """Print a table; true if every model is in it."""
    print("| Model | Target | Instructions | RAM, bytes | Flash, bytes |\n|---|---|--:|--:|--:|", flush=True)
    complete = True
    for target in targets:
        rows = []
        for name, arguments in models:
            try:
                report = json.loads(output_of(INGOT, "bench", *arguments, *flags, "--target", target, "--json"))
            except BenchError as error:
                print(f"{name}: {error}", file=sys.stderr)
                complete = False
                continue
            rows.append([report[figure] for figure in FIGURES])
            print_row(f"`{name}`", target, rows[-1])
        if len(rows) > 1:
            means = [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]
            print_row(f"Geometric mean of {len(rows)}", target, means)
    return complete


def main() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench --firmware", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="models or folders of cases (default: the sample)")
    parser.add_argument("--target", action="append", help=f"repeatable (default: {', '.join(TARGETS)})")
    parser.add_argument("--flags", default="", help="more options for ingot, as in --flags='--max-ram 30000'")
    arguments = parser.parse_args()
    if unknown := set(arguments.target or []) - {*TARGETS, "rv32"}:
        parser.error(f"{', '.join(sorted(unknown))} is no microcontroller")
    models = [model for path in arguments.paths or [SAMPLE] for model in find_models(path)]
    return count_on_boards(models, arguments.target or TARGETS, shlex.split(arguments.flags))


if __name__ == "__main__":
    run_main(main)
