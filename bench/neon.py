"""Count the AArch64 instructions of one call under qemu-user, and print a Markdown table. They are not cycles."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from emitted import INGOT
from firmware import find_models
from native import BenchError

TARGETS = ["neon", "neon-dot"]
ENTRY = "model_run"
# The products that one instruction on whole vectors makes.
PRODUCTS = {"fmla": 4, "mla": 4, "smlal": 4, "sdot": 16, "sadalp": 8}
INSTRUCTION = re.compile(r"0x([0-9a-f]+):\s+[0-9a-f]{8}\s+(.*)")

Block = list[str]


def executed_blocks(log: Iterable[str]) -> list[tuple[Block, int]]:
    """QEMU lists a block's instructions when it first meets it, and its address and function whenever it runs."""
    blocks: dict[int, Block] = {}
    block: Block = []
    runs: Counter[str] = Counter()
    for line in log:
        if line.startswith("Trace"):
            if runs or line.rstrip().endswith(ENTRY):
                runs[line] += 1
        elif line.startswith("IN:"):
            block = []
        elif found := INSTRUCTION.match(line):
            if not block:
                blocks[int(found[1], 16)] = block
            block.append(found[2])
    # The harness's own work is in functions that are not the model's.
    own = {line: count for line, count in runs.items() if "model_" in line.rsplit("]", 1)[1]}
    return [(blocks[int(line.split("/")[1], 16)], count) for line, count in own.items()]


def trace(arguments: Sequence[object]) -> list[tuple[Block, int]]:
    reading, writing = os.pipe()
    logging = {"QEMU_LOG": "in_asm,exec,nochain", "QEMU_LOG_FILENAME": f"/dev/fd/{writing}"}
    with tempfile.TemporaryDirectory() as folder, open(reading) as log:
        command = [str(word) for word in (INGOT, "run", *arguments, "--outputs", Path(folder) / "outputs.npz")]
        with subprocess.Popen(command, env=os.environ | logging, pass_fds=[writing]) as process:
            os.close(writing)
            blocks = executed_blocks(log)
    if process.returncode != 0 or not blocks:
        raise BenchError(f"{shlex.join(command)} ran nothing under QEMU")
    return blocks
