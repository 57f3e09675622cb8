"""Train the sample denoiser, and write model.onnx, clean.wav and noisy.wav beside this file.

The signals are made here: plucked notes with a few harmonics, under white noise.
"""

import itertools
import wave
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Floats = NDArray[np.float32]

HERE = Path(__file__).parent
SAMPLE_RATE = 16_000
NOTE_SAMPLES = 2_000
NOISE = 0.08

WIDTHS = (1, 16, 16, 16, 16, 1)
DILATIONS = (1, 2, 4, 8, 16)
TAPS = 3
SLOPE = 0.1

BATCH = 8
UPDATES = 400
LEARNING_RATE = 0.01


def notes(random: np.random.Generator, count: int) -> tuple[Floats, Floats]:
    """Clean and noisy, as [count, 1, NOTE_SAMPLES]."""
    seconds = np.arange(NOTE_SAMPLES) / SAMPLE_RATE
    harmonics = np.arange(1, 4).reshape(-1, 1)
    pitch = 110 * 2 ** random.uniform(0, 1.5, (count, 1, 1))
    tones = np.sin(2 * np.pi * pitch * harmonics * seconds) / harmonics
    envelope = np.minimum(seconds * 200, 1) * np.exp(-25 * seconds)
    clean = (0.4 * envelope * tones.sum(1, keepdims=True)).astype(np.float32)
    return clean, clean + random.normal(0, NOISE, clean.shape).astype(np.float32)


def taps_of(x: Floats, dilation: int) -> Floats:
    """What a convolution that pads both ends reads: [batch, channels * TAPS, samples]."""
    reach, samples = dilation * (TAPS // 2), x.shape[2]
    padded = np.pad(x, ((0, 0), (0, 0), (reach, reach)))
    taps = [padded[..., tap * dilation : tap * dilation + samples] for tap in range(TAPS)]
    return np.stack(taps, 2).reshape(len(x), -1, samples)


def gradients(weights: list[Floats], noisy: Floats, clean: Floats) -> list[Floats]:
    """Of the mean squared error."""
    x, taps, slopes = noisy, [], []
    for layer, (weight, dilation) in enumerate(zip(weights, DILATIONS, strict=True)):
        taps.append(taps_of(x, dilation))
        x = weight.reshape(len(weight), -1) @ taps[-1]
        slopes.append(np.where((x < 0) & (layer + 1 < len(weights)), np.float32(SLOPE), np.float32(1)))
        x *= slopes[-1]
    error: Floats = (x - clean) * np.float32(2 / clean.size)
    found = []
    for weight, dilation, read, slope in reversed(list(zip(weights, DILATIONS, taps, slopes, strict=True))):
        error *= slope
        found.append((error @ read.transpose(0, 2, 1)).sum(0).reshape(weight.shape))
        error = weight.transpose(1, 0, 2)[..., ::-1].reshape(weight.shape[1], -1) @ taps_of(error, dilation)
    return found[::-1]


def train(random: np.random.Generator) -> list[Floats]:
    """By RMSProp, at a rate that falls to zero."""
    weights = [
        random.normal(0, (1 / (TAPS * inputs)) ** 0.5, (outputs, inputs, TAPS)).astype(np.float32)
        for inputs, outputs in itertools.pairwise(WIDTHS)
    ]
    squares = [np.zeros_like(weight) for weight in weights]
    for update in range(UPDATES):
        clean, noisy = notes(random, BATCH)
        for weight, square, gradient in zip(weights, squares, gradients(weights, noisy, clean), strict=True):
            square += 0.1 * (gradient**2 - square)
            weight -= LEARNING_RATE * (1 - update / UPDATES) * gradient / (np.sqrt(square) + 1e-12)
    return weights


def to_onnx(weights: list[Floats]) -> onnx.ModelProto:
    """An ordinary offline model, which knows nothing of streaming."""
    nodes, x = [], "noisy"
    for layer, dilation in enumerate(DILATIONS):
        sums = f"sums{layer}" if layer + 1 < len(DILATIONS) else "clean"
        pads = [dilation * (TAPS // 2)] * 2
        nodes.append(
            helper.make_node("Conv", [x, f"w{layer}"], [sums], f"conv{layer}", dilations=[dilation], pads=pads)
        )
        x = f"features{layer}"
        nodes.append(helper.make_node("LeakyRelu", [sums], [x], f"relu{layer}", alpha=SLOPE))
    noisy, clean = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 1, "samples"]) for n in ("noisy", "clean"))
    constants = [numpy_helper.from_array(weight, f"w{layer}") for layer, weight in enumerate(weights)]
    graph = helper.make_graph(nodes[:-1], "denoise", [noisy], [clean], constants)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model, full_check=True)
    return model


def write_wav(name: str, signal: Floats) -> None:
    with wave.open(str(HERE / name), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(np.round(np.clip(signal, -1, 1) * 32767).astype("<i2").tobytes())


def main() -> None:
    onnx.save(to_onnx(train(np.random.default_rng(0))), HERE / "model.onnx")
    clean, noisy = notes(np.random.default_rng(1), 6)
    write_wav("clean.wav", clean)
    write_wav("noisy.wav", noisy)


if __name__ == "__main__":
    main()
