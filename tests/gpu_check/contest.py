"""Times Ingot beside PyTorch in true float32, after checking its answers against float64.

Every contender is timed as the harness times Ingot: calls back to back on one stream, between two events.
"""

import copy
import statistics
import struct
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from networks import MODELS, ROLLS
from programs import HEADER, MEASURE, MEASURE_START, RUN, Builder, CheckError, output_of
from weights import follow_recipe

Call = Callable[[], object]

SECONDS = 0.5
SHORTEST_BATCH_S = 1e-3
FEWEST_SAMPLES = 10
STARTS = 5
LARGEST_ERROR = 1e-4


def build(folder: Path, builder: Builder) -> Path:
    packed = folder / "weights.bin"
    packed.write_bytes(follow_recipe(folder / "recipe.npz"))
    lines = [".pushsection .rodata", ".globl model_weights", "model_weights:", f'.incbin "{packed}"', ".popsection"]
    (folder / "emitted/model_weights.cpp").write_text('asm(R"(' + "\n".join(lines) + '\n)");\n')
    return builder.build(folder, folder / "table.cu")


def ask(program: Path, task: int, x: Tensor, y: Tensor) -> bytes:
    request = program.with_name("request")
    header = struct.pack(HEADER, 0, task, int(SECONDS * 1e9), 1) + struct.pack("<2Q", 4 * x.numel(), 4 * y.numel())
    request.write_bytes(header + x.cpu().numpy().tobytes())
    return output_of([program], request)


def error_of(got: Tensor, want: Tensor) -> float:
    error = float((got.to(want).reshape(want.shape) - want).norm() / want.norm())
    if not error <= LARGEST_ERROR:
        raise CheckError(f"its relative error is {error:.1e}")
    return error


def graphed(call: Call) -> Call:
    if not torch.cuda.is_available():
        return call
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            call()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        call()
    # The graph does not keep alive the tensors that it reads.
    return lambda: (graph.replay(), call)


def time_batch(call: Call, count: int) -> float:
    if not torch.cuda.is_available():
        call()
        return 1.0  # As the stand-in's events say.
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(count):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1e-3


def median_seconds(call: Call) -> float:
    for _ in range(3):
        time_batch(call, 1)
    count = 1
    while time_batch(call, count) < SHORTEST_BATCH_S:
        count *= 2
    samples: list[float] = []
    end = time.monotonic() + SECONDS
    while len(samples) < FEWEST_SAMPLES or time.monotonic() < end:
        samples.append(time_batch(call, count) / count)
    return statistics.median(samples)


def eager(network: nn.Module, x: Tensor) -> Call:
    return lambda: network(x)


def compiled(network: nn.Module, x: Tensor, mode: str | None = None) -> Call:
    torch.compiler.reset()
    function = torch.compile(network, mode=mode, dynamic=False)

    def call() -> object:
        torch.compiler.cudagraph_mark_step_begin()
        return function(x)

    return call


# Replaying a graph of its own spares PyTorch the guards and the copies of `reduce-overhead`, so it is the harder peer.
PEERS: dict[str, Callable[[nn.Module, Tensor], Call]] = {
    "Eager": eager,
    "`reduce-overhead`": lambda network, x: compiled(network, x, "reduce-overhead"),
    "Compiled, in a graph": lambda network, x: graphed(compiled(network, x)),
}


class Contest:
    def __init__(self, timed: Path, builder: Builder, batch: int, names: Sequence[str]) -> None:
        self.batch, self.names = batch, names
        self.rehearsal = builder.stand_in is not None
        self.complete = True
        with ThreadPoolExecutor() as pool:
            self.programs = {name: pool.submit(build, timed / f"{name}-{batch}", builder) for name in names}
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True

    def figure(self, value: float, places: int = 1) -> str:
        return "-" if self.rehearsal else f"{value:,.{places}f}"

    def attempt(self, label: str, measure: Callable[[], float]) -> float:
        """NaN if it fails, as PyTorch may in any way, so that one failure does not cost the other figures."""
        try:
            return measure()
        except Exception as error:
            print(f"FAIL {label}: {error!r}"[:1500], file=sys.stderr, flush=True)
            self.complete = False
            return float("nan")

    def prepare(self, name: str) -> tuple[nn.Module, Tensor, Tensor]:
        device, described = "cuda" if torch.cuda.is_available() else "cpu", (MODELS | ROLLS)[name]
        network, x = described.seeded().to(device), described.example(self.batch).to(device)
        return network, x, copy.deepcopy(network).double()(x.double())

    def time_ingot(self, name: str, x: Tensor, want: Tensor) -> float:
        program = self.programs[name].result()
        got = torch.tensor(np.frombuffer(ask(program, RUN, x, want), np.float32)[x.numel() :])
        error = error_of(got, want)
        if name in ROLLS and error != 0:
            raise CheckError("it differs from torch.roll")
        print(f"{name}: the relative error is {error:.1e}", file=sys.stderr, flush=True)
        if self.rehearsal and name != "policy":  # Ten more calls of a large model would take minutes.
            return 1.0
        return float(np.median(np.frombuffer(ask(program, MEASURE, x, want))))

    def model_row(self, name: str, peers: Sequence[str]) -> float:
        network, x, want = self.prepare(name)
        ours = self.attempt(name, lambda: self.time_ingot(name, x, want))

        def time_peer(title: str) -> float:
            return self.attempt(f"{name}, {title}", lambda: median_seconds(PEERS[title](network, x)))

        times = [time_peer(title) for title in peers]
        ratio = float(np.fmin.reduce(times)) / ours
        cells = " | ".join(self.figure(1e6 * seconds) for seconds in (ours, *times))
        print(f"| {name} | {cells} | {self.figure(ratio, 2)} |", flush=True)
        return ratio

    def roll_row(self, name: str) -> None:
        network, x, want = self.prepare(name)
        ours = self.attempt(name, lambda: self.time_ingot(name, x, want))
        other = torch.empty_like(x)
        times = [ours, median_seconds(lambda: other.copy_(x)), median_seconds(eager(network, x))]
        cells = " | ".join(self.figure(1e6 * seconds) for seconds in times)
        print(f"| {name} | {cells} | {self.figure(100 * times[1] / ours, 0)}% |", flush=True)

    def time_start(self) -> float:
        _, x, want = self.prepare("policy")
        program = self.programs["policy"].result()
        return statistics.median(float(np.frombuffer(ask(program, MEASURE_START, x, want))[0]) for _ in range(STARTS))

    def run(self, peers: Sequence[str]) -> bool:
        if models := [name for name in self.names if name in MODELS]:
            print(f"\n| Batch {self.batch}, µs | Ingot | {' | '.join(peers)} | Speed-up over the fastest |")
            print("|---|" + "--:|" * (len(peers) + 2))
            mean = np.exp(np.mean(np.log([self.model_row(name, peers) for name in models])))
            print(f"| Geometric mean |{' |' * (len(peers) + 1)} {self.figure(mean, 2)} |")
        if rolls := [name for name in self.names if name in ROLLS]:
            print("\n| Roll, µs | Ingot | Device copy | `torch.roll` | Of the copy's speed |\n|---|--:|--:|--:|--:|")
            for name in rolls:
                self.roll_row(name)
        if "policy" in self.names:
            milliseconds = 1e3 * self.attempt("the first result", self.time_start)
            print(f"\nThe policy's first result comes {self.figure(milliseconds)} ms after the context is created.")
        return self.complete
