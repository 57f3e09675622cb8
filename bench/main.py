"""Time Ingot's emitted code beside other runtimes, and print Markdown tables.

ONNX models are timed beside ONNX Runtime and OpenVINO, and TFLite models beside LiteRT with XNNPACK and OpenVINO.
The contenders take turns in one process, once their outputs are checked. The emitted code is built with $CXX and
$CXXFLAGS, as by `ingot run`, and kept in build/bench. docs/performance.md describes the method.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import modes
from contest import against_peers, named
from gradients import compare_gradients
from native import ROOT, BenchError, run_main
from operators import operator_workloads
from publish import RESULTS, publish
from results import SAMPLE, add_results, describe_setting, gather, prepare
from roll import compare_rolls
from streaming import compare_streaming
from tables import TABLES
from timing import Patience
from workloads import Workload, find_workloads, streamed

NETWORKS = ROOT / "build" / "bench" / "networks"


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    what = parser.add_argument_group("models")
    what.add_argument("paths", nargs="*", type=Path, help="model files or folders of cases (default: the sample)")
    what.add_argument("--networks", action="store_true", help="add ResNet-18, MobileNetV2, Swin-T, MiniLM and Whisper")
    what.add_argument("--only", type=pattern, default="", metavar="REGEX", help="keep the rows whose names match")
    what.add_argument("--skip", type=pattern, metavar="REGEX", help="leave out the rows whose names match")
    what.add_argument(
        "--stream",
        metavar="DIM=HOP",
        help="time a step of each model that has no state, beside the peers computing that hop from its window",
    )
    kinds = parser.add_argument_group("comparisons, of which several can be given")
    for mode in modes.MODES:
        kinds.add_argument(f"--{mode.__name__}", action="store_true", help=mode.__doc__)
    kinds.add_argument("--threads", type=int, metavar="N", help="everyone on N threads, and Ingot on one too")
    kinds.add_argument("--all", action="store_true", help=f"all of the above, with {modes.THREADS} threads")
    kinds.add_argument(
        "--operators", nargs="?", const="", metavar="TEXT", help="single operators, or those with TEXT in their name"
    )
    alone = parser.add_argument_group("comparisons that are only printed").add_mutually_exclusive_group()
    alone.add_argument("--roll", action="store_true", help="rolls, beside memcpy")
    alone.add_argument("--gradients", action="store_true", help="backward functions; needs PyTorch")
    alone.add_argument(
        "--streaming", action="store_true", help="the models, recurrent cells, long histories and silence"
    )
    parser.add_argument("--target", default="native", help="as for ingot (default: native)")
    parser.add_argument("--rounds", type=int, default=51, help="the most turns for each contender (default: 51)")
    parser.add_argument("--seconds", type=float, default=3, help="end a row after this long and 3 rounds (default: 3)")
    parser.add_argument("--build-only", action="store_true", help="fill the cache of builds, and time nothing")
    kept = parser.add_mutually_exclusive_group()
    kept.add_argument("--json", type=Path, metavar="FILE", help="add the results to this file")
    kept.add_argument(
        "--publish", action="store_true", help="add them to docs/performance.json, and write the page's tables and plot"
    )
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.threads is not None and arguments.threads < 2:
        parser.error("--threads must be at least 2; the other comparisons are on one thread")
    arguments.modes = [mode for mode in modes.MODES if arguments.all or getattr(arguments, mode.__name__)]
    if arguments.all or arguments.threads:
        arguments.modes.append(modes.threads)
    asked = bool(arguments.modes) or arguments.operators is not None
    kept = arguments.json or arguments.publish or arguments.build_only
    if (arguments.roll or arguments.gradients or arguments.streaming) and (asked or kept):
        parser.error("--roll, --gradients and --streaming go with no other comparison, and their results are not kept")
    if not asked:
        arguments.modes = [modes.models]
    takes_models = not (arguments.roll or arguments.gradients) and set(arguments.modes) - {modes.gemm}
    if (arguments.paths or arguments.networks) and not takes_models:
        parser.error("--roll, --gradients, --gemm and --operators make their own models")
    return arguments


def network_cases(batch: int) -> list[Workload]:
    if not (NETWORKS / "complete").exists():
        command = [sys.executable, str(ROOT / "bench" / "export_networks.py"), str(NETWORKS)]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
            raise BenchError("the networks could not be exported")
        (NETWORKS / "complete").touch()
    return list(find_workloads(NETWORKS / f"batch{batch}"))


def given_workloads(arguments: argparse.Namespace) -> list[Workload]:
    defaults = [] if arguments.streaming or arguments.networks or arguments.publish else [SAMPLE]
    given = [named(workload) for path in arguments.paths or defaults for workload in find_workloads(path)]
    given += network_cases(1) if arguments.networks else []
    names = [workload.name for workload in given]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise BenchError(f"more than one model is called {', '.join(sorted(repeated))}")
    return [streamed(workload, arguments.stream) for workload in given] if arguments.stream else given


def chosen_sections(arguments: argparse.Namespace, folder: Path) -> modes.Sections:
    batches = {each.name: each for each in network_cases(modes.BATCH)} if arguments.networks else {}
    setup = modes.Setup(
        given_workloads(arguments), batches, arguments.target, arguments.threads or modes.THREADS, folder
    )
    sections = {key: entries for mode in arguments.modes for key, entries in mode(setup).items()}
    if arguments.operators is not None:
        sections["operators"] = [
            against_peers(x, setup.target) for x in operator_workloads(arguments.operators, folder)
        ]

    def is_wanted(name: str) -> bool:
        return bool(arguments.only.search(name) and not (arguments.skip and arguments.skip.search(name)))

    sections = {key: [each for each in entries if is_wanted(each.name)] for key, entries in sections.items()}
    return {key: entries for key, entries in sections.items() if entries}


def compare(arguments: argparse.Namespace, sections: modes.Sections) -> bool:
    """True if every row was timed."""
    if not sections and not arguments.publish:
        raise BenchError("none of the models suits that comparison and --only")
    if arguments.build_only:
        return not prepare([entry for entries in sections.values() for entry in entries])
    complete = True
    for key, entries in sections.items():
        target = "avx2" if key == "avx2" else arguments.target
        section = gather(entries, target, Patience(arguments.rounds, arguments.seconds))
        print(f"## {key}\n\n{TABLES[key](section)}\n", flush=True)
        complete &= not section.failures
        if arguments.json or arguments.publish:
            add_results(arguments.json or RESULTS, key, section)
    if arguments.publish:
        publish()
    return complete


def print_only(arguments: argparse.Namespace) -> bool:
    print(f"{describe_setting(arguments.target)}; medians of {arguments.rounds} rounds.\n")
    if arguments.streaming:
        return compare_streaming(given_workloads(arguments), arguments.target, arguments.rounds)
    (compare_rolls if arguments.roll else compare_gradients)(arguments.target, arguments.rounds)
    return True


def main() -> bool:
    arguments = parse_arguments()
    if arguments.roll or arguments.gradients or arguments.streaming:
        return print_only(arguments)
    with tempfile.TemporaryDirectory() as folder:
        return compare(arguments, chosen_sections(arguments, Path(folder)))


if __name__ == "__main__":
    run_main(main)
