"""Time Ingot's emitted code beside other runtimes, or its rolls beside memcpy, and print a Markdown table.

ONNX models are timed beside ONNX Runtime and OpenVINO, and TFLite models beside LiteRT with XNNPACK.
The contenders take turns in one process, on one thread, once their outputs are checked. The emitted code is built
with $CXX and $CXXFLAGS, as by `ingot run`.
"""

import argparse
import json
import re
import sys
from pathlib import Path

from emitted import INGOT
from gradients import compare_gradients
from models import compare_models, compare_with_peers
from native import ROOT, BenchError, compiler, output_of
from operators import operator_workloads
from roll import compare_rolls
from streaming import compare_streaming
from workloads import find_workloads, streamed

SAMPLE = ROOT / "samples" / "digits" / "model.onnx"


def describe_setting(target: str, rounds: int) -> str:
    processor = re.findall(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    resolved = json.loads(output_of(INGOT, "inspect", SAMPLE, "--target", target, "--json"))["target"]
    version = output_of(*compiler(), "--version").splitlines()[0]
    return f"{', '.join(processor[:1])}; target `{resolved}`; {version}; one thread; medians of {rounds} rounds.\n"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="model files or folders of cases (default: the sample)")
    parser.add_argument("--roll", action="store_true", help="time rolls instead of models")
    parser.add_argument("--gradients", action="store_true", help="time backward functions instead; needs PyTorch")
    parser.add_argument(
        "--operators",
        nargs="?",
        const="",
        metavar="TEXT",
        help="time single operators, or those with TEXT in their name",
    )
    parser.add_argument(
        "--streaming",
        action="store_true",
        help="after the models, time recurrent cells, histories of several lengths, and silence",
    )
    parser.add_argument(
        "--stream",
        metavar="DIM=HOP",
        help="time a step of each model that has no state, beside the peers computing that hop from its window",
    )
    parser.add_argument("--target", default="native", help="as for ingot (default: native)")
    parser.add_argument("--rounds", type=int, default=51, help="turns for each contender (default: 51)")
    arguments = parser.parse_args()
    if (
        arguments.roll
        + arguments.gradients
        + bool(arguments.paths or arguments.streaming)
        + (arguments.operators is not None)
        > 1
    ):
        parser.error("give only one of models or --streaming, --roll, --gradients and --operators")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        print(describe_setting(arguments.target, arguments.rounds))
        if arguments.roll or arguments.gradients:
            (compare_rolls if arguments.roll else compare_gradients)(arguments.target, arguments.rounds)
            return 0
        paths = arguments.paths or ([] if arguments.streaming else [SAMPLE])
        given = [workload for path in paths for workload in find_workloads(path)]
        if arguments.stream:
            given = [streamed(workload, arguments.stream) for workload in given]
        if arguments.streaming:
            return 0 if compare_streaming(given, arguments.target, arguments.rounds) else 1
        if arguments.operators is None:
            return 0 if compare_models(given, arguments.target, arguments.rounds) else 1
        workloads = operator_workloads(arguments.operators)
        return 0 if compare_with_peers(workloads, arguments.target, arguments.rounds) else 1
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
