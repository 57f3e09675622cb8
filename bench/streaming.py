"""Models that run a step at a time: beside the peers, over longer histories, and on silence."""

import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from contest import against_peers
from emitted import Emitted
from native import Array
from results import gather
from tables import speed_ups
from timing import Patience, median_microseconds
from workloads import Workload, made_up, save_model

FLOAT = TensorProto.FLOAT
UNITS = (16, 64)
CHECKED_STEPS = 20

CHANNELS = 32
TAPS = 3
DILATIONS = tuple(2**layer for layer in range(8))
HOP = 64
HISTORY_SCALES = (1, 10, 100)

LOUDNESS = 100
STRETCH_STEPS = 50
STRETCHES = 40
SILENCE_ROUNDS = 9


def weights(name: str, shape: Sequence[int], fan_in: int) -> TensorProto:
    values = np.random.default_rng(list(name.encode())).uniform(-1, 1, shape) / np.sqrt(fan_in)
    return numpy_helper.from_array(values.astype(np.float32), name)


def cell(kind: str, units: int, folder: Path) -> Workload:
    """One step of a GRU or LSTM, with as many inputs as units.

    Only the gate that keeps the state has a bias. So in silence the state fades slowly through the subnormal numbers.
    """
    gates, keeping_gate, states = {"GRU": (3, 0, ["h"]), "LSTM": (4, 2, ["h", "c"])}[kind]
    bias = np.zeros((2 * gates, units), np.float32)
    bias[keeping_gate] = 2
    constants = [
        weights("W", [1, gates * units, units], units),
        weights("R", [1, gates * units, units], 64 * units),
        numpy_helper.from_array(bias.reshape(1, -1), "B"),
    ]
    results = ["y", *(f"{state}_next" for state in states)]
    node = helper.make_node(kind, ["x", "W", "R", "B", "", *states], results, "cell", hidden_size=units)
    if kind == "GRU":
        node.attribute.append(helper.make_attribute("linear_before_reset", 1))  # As PyTorch and Keras have it.
    inputs = [helper.make_tensor_value_info(name, FLOAT, [1, 1, units]) for name in ["x", *states]]
    outputs = [
        helper.make_tensor_value_info(name, FLOAT, [1] * (3 if name == "y" else 2) + [units]) for name in results
    ]
    name = f"{kind} cell of {units}"
    model = save_model(helper.make_graph([node], name, inputs, outputs, constants), folder / f"{name}.onnx")
    steps = [{"x": x} for x in made_up([CHECKED_STEPS, 1, 1, units], np.dtype(np.float32))]
    flags = [word for state in states for word in ("--state", f"{state}={state}_next")]
    return Workload(name, model, steps[0], flags, steps=steps)


def dilated_network(scale: int, folder: Path) -> Workload:
    """Unpadded convolutions from one channel to one. `scale` lengthens the history and leaves the work as it is."""
    widths = [1, *[CHANNELS] * (len(DILATIONS) - 1), 1]
    nodes, constants = [], []
    for layer, dilation in enumerate(DILATIONS):
        constants.append(weights(f"w{layer}", [widths[layer + 1], widths[layer], TAPS], widths[layer]))
        operands = [f"x{layer}", f"w{layer}"]
        nodes.append(helper.make_node("Conv", operands, [f"s{layer}"], f"conv{layer}", dilations=[scale * dilation]))
        nodes.append(helper.make_node("LeakyRelu", [f"s{layer}"], [f"x{layer + 1}"], f"relu{layer}", alpha=0.2))
    x = helper.make_tensor_value_info("x0", FLOAT, [1, 1, "samples"])
    y = helper.make_tensor_value_info(f"x{len(DILATIONS)}", FLOAT, [1, 1, "results"])
    name = f"{len(DILATIONS)} convolutions, history of {scale * (TAPS - 1) * sum(DILATIONS):,}"
    model = save_model(helper.make_graph(nodes, name, [x], [y], constants), folder / f"{name}.onnx")
    return Workload(name, model, flags=["--stream", f"samples={HOP}"])


def compare_histories(workloads: Sequence[Workload], target: str, rounds: int) -> None:
    print(f"\n| Model, {HOP} samples a step | State, bytes | Step, µs | Ratio |\n|---|--:|--:|--:|", flush=True)
    models = [Emitted(workload, target) for workload in workloads]
    times = median_microseconds(models, rounds)
    for workload, model, time in zip(workloads, models, times, strict=True):
        print(f"| `{workload.name}` | {model.report['state_bytes']:,} | {time:,.2f} | {time / times[0]:.2f} |")


def stretches_after_burst(model: Emitted, usual: dict[str, Array], gain: float) -> list[float]:
    """Microseconds per step in each stretch after a loud one, with the float inputs `gain` times as large as usual."""

    def stretch(loudness: float) -> float:
        for name, array in usual.items():
            model.inputs[name][...] = array * loudness
        return 1e6 * model(STRETCH_STEPS) / STRETCH_STEPS

    model.reset()
    stretch(LOUDNESS)
    return [stretch(gain) for _ in range(STRETCHES)]


def compare_silence(workloads: Sequence[Workload], target: str, rounds: int) -> None:
    print(f"\nThe slowest of {STRETCHES} stretches of {STRETCH_STEPS} steps after a loud one:\n")
    print("| Model | Usual input, µs | Silence, µs | Ratio |\n|---|--:|--:|--:|", flush=True)
    for workload in workloads:
        model = Emitted(workload, target)
        usual = {name: array.copy() for name, array in model.inputs.items() if array.dtype.kind == "f"}
        runs = [
            [stretches_after_burst(model, usual, gain) for gain in (1, 0)] for _ in range(min(rounds, SILENCE_ROUNDS))
        ]
        loud, silent = (max(map(statistics.median, zip(*kind, strict=True))) for kind in zip(*runs, strict=True))
        print(f"| `{workload.name}` | {loud:,.3f} | {silent:,.3f} | {silent / loud:.2f} |", flush=True)


def compare_streaming(given: Sequence[Workload], target: str, rounds: int) -> bool:
    """Print three tables; true if every workload is in them."""
    with tempfile.TemporaryDirectory() as name:
        cells = [cell(kind, units, Path(name)) for kind in ("GRU", "LSTM") for units in UNITS]
        networks = [dilated_network(scale, Path(name)) for scale in HISTORY_SCALES]
        contests = [against_peers(workload, target) for workload in [*given, *cells, *networks[:2]]]
        section = gather(contests, target, Patience(rounds))
        print(speed_ups(section), flush=True)
        compare_histories(networks, target, rounds)
        compare_silence([*given, *cells], target, rounds)
    return not section.failures
