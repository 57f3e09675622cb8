"""Measure how the time and memory of `ingot compile` grow with a model, and print a Markdown table.

Each kind of graph is compiled at one size and at ten times that. Time is the processor's, in user and system mode, and
memory is the peak resident size. Other arguments go to `ingot compile`: `--target cuda`, say.
"""

import argparse
import resource
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from emitted import INGOT
from growing_graphs import BY_NODES, BY_WEIGHTS, ROWS, Graph, Kind
from native import output_of, run_main
from workloads import save_model

FACTOR = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cost_of(command: Sequence[object], folder: Path) -> Cost:
    """A child of this process would count our own memory in its peak, so GNU time stands between."""
    start = seconds_of_children()
    output_of("time", "--format=%M", f"--output={folder / 'peak'}", *command)
    return Cost(seconds_of_children() - start, int((folder / "peak").read_text()) * 1024 / 1e6)


def command_for(kind: Kind, size: int, open_rows: bool, folder: Path) -> list[object]:
    graph = Graph(ROWS if open_rows else 4)
    kind(graph, size)
    if any(axis.dim_param for port in graph.proto.input for axis in port.type.tensor_type.shape.dim):
        graph.flags += ["--dim", f"{ROWS}=1..16"]
    model = save_model(graph.proto, folder / f"model{size}.onnx")
    return [INGOT, "compile", model, "-o", folder / f"out{size}", *graph.flags]


def measure(kind: Kind, size: int, arguments: argparse.Namespace, flags: Sequence[str]) -> list[Cost]:
    """The two sizes take turns, so that a busy machine slows both."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = [[*command_for(kind, each, arguments.open_rows, folder), *flags] for each in (size, FACTOR * size)]
        rounds = [[cost_of(command, folder) for command in commands] for _ in range(arguments.rounds)]
    return [min(costs, key=lambda cost: cost.seconds) for costs in zip(*rounds, strict=True)]


def row(name: str, small: Cost, large: Cost) -> str:
    times = f"{small.seconds:.2f} | {large.seconds:.2f} | {large.seconds / small.seconds:.1f}"
    memory = f"{small.megabytes:.0f} | {large.megabytes:.0f} | {large.megabytes / small.megabytes:.1f}"
    return f"| `{name}` | {times} | {memory} |"


def make_parser(names: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench --growth", description=__doc__, allow_abbrev=False)
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="KIND", help=", ".join(names))
    parser.add_argument("--nodes", type=int, default=2000, help="of the smaller graph (default: 2000)")
    parser.add_argument("--megabytes", type=int, default=30, help="of the smaller weights (default: 30)")
    parser.add_argument("--open-rows", action="store_true", help="leave the inputs' first size to run time")
    parser.add_argument("--rounds", type=int, default=3, help="of which the quickest counts (default: 3)")
    return parser


def main() -> bool:
    parser = make_parser([kind.__name__ for kind in BY_NODES + BY_WEIGHTS])
    arguments, flags = parser.parse_known_args()
    if min(arguments.nodes, arguments.megabytes, arguments.rounds) < 1:
        parser.error("--nodes, --megabytes and --rounds must be at least 1")
    print("| Graph | Small, s | Large, s | Growth | Small, MB | Large, MB | Growth |\n|---|--:|--:|--:|--:|--:|--:|")
    for kind in BY_NODES + BY_WEIGHTS:
        size = arguments.nodes if kind in BY_NODES else arguments.megabytes * 1_000_000 // 4
        if kind.__name__ in arguments.only:
            print(row(kind.__name__, *measure(kind, size, arguments, flags)), flush=True)
    return True


if __name__ == "__main__":
    run_main(main)
