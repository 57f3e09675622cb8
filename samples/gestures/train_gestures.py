"""Train the gesture classifier on synthetic accelerometer signals, and write model.tflite and recording.c.

No sensor or person was recorded: each gesture is a formula with a random speed, size, tilt and noise.
It needs TensorFlow: `pip install tensorflow-cpu`.
"""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

Signal = npt.NDArray[np.float64]
Span = tuple[int, int, int]  # A gesture, its first sample and its end.

HERE = Path(__file__).parent
GESTURES = ["rest", "circle", "shake", "flip", "knock"]
RATE = 50  # Samples a second.
COUNTS_PER_G = 32
WINDOW = 64


def perform(gesture: str, random: np.random.Generator) -> Signal:
    """What the sensor feels besides 1 g along z, in g."""
    t = np.linspace(0, 1, int(RATE * random.uniform(0.6, 1.1)))
    size = random.uniform(0.4, 1.2) * np.sin(np.pi * t) ** 0.5
    none = np.zeros_like(t)
    if gesture == "circle":
        angle = 2 * np.pi * t * random.choice([-1, 1]) + random.uniform(0, 2 * np.pi)
        return np.stack([size * np.cos(angle), size * np.sin(angle), none], axis=1)
    if gesture == "shake":
        return np.stack([1.5 * size * np.sin(2 * np.pi * t * random.uniform(2.5, 4.5)), none, none], axis=1)
    if gesture == "flip":
        angle = random.uniform(2, np.pi) * np.sin(np.pi * t)
        return np.stack([np.sin(angle), none, np.cos(angle) - 1], axis=1)
    knocks = sum(np.exp(-(((t - at) / 0.03) ** 2)) for at in random.uniform([0.15, 0.6], [0.35, 0.85]))
    return np.stack([none, none, -2 * size * knocks], axis=1)


def turn(signal: Signal, axes: list[int], angle: float) -> None:
    signal[:, axes] = signal[:, axes] @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]


def record(gestures: Sequence[int], random: np.random.Generator) -> tuple[npt.NDArray[np.int8], list[Span]]:
    """The gestures between pauses, as the counts of a sensor in an unsteady hand."""
    parts, spans = [np.zeros((WINDOW, 3))], []
    for gesture in gestures:
        start = sum(map(len, parts))
        parts.append(perform(GESTURES[gesture], random))
        spans.append((gesture, start, start + len(parts[-1])))
        parts.append(np.zeros((random.integers(WINDOW, WINDOW + RATE // 2), 3)))
    signal = np.concatenate(parts) + np.array([0, 0, 1])
    turn(signal, [0, 1], random.uniform(0, 2 * np.pi))
    turn(signal, [0, 2], random.normal(0, 0.3))
    turn(signal, [1, 2], random.normal(0, 0.3))
    seconds = np.arange(len(signal))[:, None] / RATE
    signal += random.uniform(0, 0.15, 3) * np.sin(2 * np.pi * random.uniform(0.2, 2, 3) * seconds)
    signal += random.normal(0, random.uniform(0.02, 0.1), signal.shape)
    return np.clip(np.round(signal * COUNTS_PER_G), -128, 127).astype(np.int8), spans


def label_windows(counts: npt.NDArray[np.int8], spans: list[Span]) -> Iterator[tuple[Signal, int]]:
    """A window that holds nearly all of a gesture is that gesture, and one that holds under half of any is rest."""
    for at in range(0, len(counts) - WINDOW, 7):
        share, gesture = max(((min(end, at + WINDOW) - max(start, at)) / (end - start), g) for g, start, end in spans)
        if not 0.5 <= share < 0.9:
            yield counts[at : at + WINDOW] / np.float64(COUNTS_PER_G), gesture if share >= 0.9 else 0


def make_data(recordings: int, random: np.random.Generator) -> tuple[npt.NDArray[np.float32], npt.NDArray[np.int64]]:
    made = (record(random.integers(1, len(GESTURES), 2).tolist(), random) for _ in range(recordings))
    windows, labels = zip(*(pair for recording in made for pair in label_windows(*recording)), strict=True)
    return np.array(windows, np.float32), np.array(labels)


def make_network() -> keras.Model:
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((WINDOW, 3), name="acceleration"),
            layers.Reshape((WINDOW, 1, 3)),
            layers.Conv2D(16, (5, 1), (2, 1), activation="relu"),
            layers.SeparableConv2D(24, (5, 1), (2, 1), activation="relu"),
            layers.SeparableConv2D(32, (7, 1), activation="relu"),
            layers.MaxPooling2D((7, 1)),
            layers.Flatten(),
            layers.Dense(len(GESTURES), activation="softmax"),
        ]
    )


def quantize(network: keras.Model, examples: npt.NDArray[np.float32]) -> bytes:
    one_window = keras.Input((WINDOW, 3), batch_size=1, name="acceleration")
    converter = tf.lite.TFLiteConverter.from_keras_model(keras.Model(one_window, {"scores": network(one_window)}))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([window[None]] for window in examples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def accuracy(model: bytes, windows: npt.NDArray[np.float32], labels: npt.NDArray[np.int64]) -> float:
    run = tf.lite.Interpreter(model_content=model).get_signature_runner()
    scale, zero_point = run.get_input_details()["acceleration"]["quantization"]
    quantized = np.clip(np.round(windows / scale) + zero_point, -128, 127).astype(np.int8)
    return float(np.mean(labels == [run(acceleration=window[None])["scores"].argmax() for window in quantized]))


def print_recording(counts: npt.NDArray[np.int8], spans: list[Span]) -> str:
    samples = " ".join(f"{{{x},{y},{z}}}," for x, y, z in counts)
    return f"""// Written by train_gestures.py: a synthetic signal that the model was not trained on.
#include "recording.h"

// clang-format off
const int8_t kRecording[][3] = {{
{textwrap.fill(samples, 120)}
}};
const int kRecordingLength = {len(counts)};
const uint8_t kPerformed[] = {{{", ".join(str(gesture) for gesture, _, _ in spans)}}};
const int kPerformedCount = {len(spans)};
"""


def main() -> None:
    keras.utils.set_random_seed(1)
    random = np.random.default_rng(1)
    windows, labels = make_data(500, random)
    network = make_network()
    network.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    network.fit(windows, labels, batch_size=64, epochs=12, verbose=2)
    model = quantize(network, windows[::20])
    (HERE / "model.tflite").write_bytes(model)
    (HERE / "recording.c").write_text(print_recording(*record([1, 4, 2, 3, 4, 1], random)))
    held_out = make_data(100, random)
    print(f"In int8, {accuracy(model, *held_out):.1%} of {len(held_out[1])} held-out windows are right.")


if __name__ == "__main__":
    main()
