"""Count the AArch64 instructions of a model under qemu-user, and print a Markdown table. They are not cycles."""

import argparse
import os
import re
import shlex
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from emitted import INGOT
from firmware import find_models
from native import BenchError, run_main

TARGETS = ["neon", "neon-dot"]
LISTED = re.compile(r"0x([0-9a-f]+):\s+([0-9a-f]{8})\s+(.*)")
VECTOR_STACK_ACCESS = re.compile(r"(ld|st)\w+\s+q\d+.*\[sp")
MULTIPLY_ADDS = ("fmla", "mla", "sadalp", "sdot")
# QEMU 7.2 runs `sdot` but lists it as bytes. These are the masks and bits of its two forms.
SDOT = ((0xFFE0FC00, 0x4E809400), (0xFFC0F400, 0x4F80E000))


def instruction_of(found: re.Match[str]) -> str:
    return "sdot" if any(int(found[2], 16) & mask == bits for mask, bits in SDOT) else found[3]


def executed(log: Iterable[str]) -> tuple[Counter[str], int]:
    """How often each instruction of the model ran, and how often the model was called.

    QEMU lists a block's instructions when it first meets it, and its address and function whenever it runs.
    """
    blocks: dict[int, list[str]] = {}
    block: list[str] = []
    runs: Counter[str] = Counter()
    for line in log:
        if line.startswith("Trace"):
            runs[line] += 1
        elif line.startswith("IN:"):
            block = []
        elif found := LISTED.match(line):
            if not block:
                blocks[int(found[1], 16)] = block
            block.append(instruction_of(found))
    instructions: Counter[str] = Counter()
    calls = 0
    for line, count in runs.items():
        function = line.split()[-1]
        if function == "model_run" and calls == 0:
            calls = count
        if function == "model_run" or "model_kernels" in function:
            for instruction in blocks[int(line.split("/")[1], 16)]:
                instructions[instruction] += count
    return instructions, calls


def trace(arguments: Sequence[object]) -> tuple[Counter[str], int]:
    reading, writing = os.pipe()
    logging = {"QEMU_LOG": "in_asm,exec,nochain", "QEMU_LOG_FILENAME": f"/dev/fd/{writing}"}
    with tempfile.TemporaryDirectory() as folder, os.fdopen(reading) as log:
        command = [str(word) for word in (INGOT, "run", *arguments, "--outputs", Path(folder) / "outputs.npz")]
        with subprocess.Popen(command, env=os.environ | logging, pass_fds=[writing]) as process:
            os.close(writing)
            instructions, calls = executed(log)
    if process.returncode != 0 or calls == 0:
        raise BenchError(f"{shlex.join(command)} ran nothing under QEMU")
    return instructions, calls


def figures_of(instructions: Counter[str], calls: int) -> list[str]:
    total = instructions.total()
    adds = sum(count for text, count in instructions.items() if text.split()[0] in MULTIPLY_ADDS)
    loads = sum(count for text, count in instructions.items() if text.startswith("ld"))
    spills = sum(count for text, count in instructions.items() if VECTOR_STACK_ACCESS.match(text))
    return [f"{total // calls:,}", f"{adds / total:.0%}", f"{loads / max(adds, 1):.2f}", f"{spills / total:.1%}"]


def main() -> bool:
    parser = argparse.ArgumentParser(prog="./dev bench --neon", description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path, help="folders of cases")
    parser.add_argument("--target", action="append", choices=TARGETS, help="repeatable (default: both)")
    arguments = parser.parse_args()
    print("| Model | Target | Instructions | Multiply-adds | Loads for each | Spills |\n|---|---|--:|--:|--:|--:|")
    for name, model in (found for path in arguments.cases for found in find_models(path)):
        for target in arguments.target or TARGETS:
            figures = figures_of(*trace([*model, "--target", target]))
            print(f"| `{name}` | `{target}` | {' | '.join(figures)} |", flush=True)
    return True


if __name__ == "__main__":
    run_main(main)
