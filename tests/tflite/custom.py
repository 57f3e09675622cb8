"""Recipes for Fourier transforms, and for the custom operators that come with TFLite Micro."""

from functools import partial

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from writer import Array, Model, Scale, Signals, Tensor, micro_answers, recipe, size


def type_number(dtype: str) -> int:
    return int(getattr(schema.TensorType, dtype.upper()))


@recipe("float32")
def rfft2d(m: Model, dtype: str) -> None:
    height, width = m.pick(1, 4), m.pick(8, 32)
    x = m.data(dtype, [2, height, m.between(5, 40)])
    bins = [2, height, width // 2 + 1]
    spectrum = m.step("RFFT2D", [x, m.constant([height, width])], m.tensor("complex64", bins))
    rows = m.step("RESHAPE", [spectrum, m.constant([-1, bins[2]])], m.like(spectrum, [2 * height, bins[2]]))
    for name in ("COMPLEX_ABS", "REAL", "IMAG"):
        m.end(name, [rows], m.like(x, rows.shape))
    m.use_litert()


def real_fourier(inverse: bool, m: Model, dtype: str) -> None:
    length = m.pick(4, 16, 32, 128, 6, 30, 40, 200)
    limits = (-(2**30), 2**30) if dtype == "int32" else None
    x = m.input(dtype, [m.between(1, 2), length + 2 if inverse else m.between(length // 2, length)], limits=limits)
    y = m.like(x, [x.shape[0], length if inverse else length + 2])
    m.end("SignalIrfft" if inverse else "SignalRfft", [x], y, T=type_number(dtype), fft_length=length)


recipe("float32 int16 int32", "signal_rfft")(partial(real_fourier, False))
recipe("float32 int16 int32", "signal_irfft")(partial(real_fourier, True))


@recipe("int16")
def signal_window(m: Model, dtype: str) -> None:
    x = m.input(dtype, m.shape(2))
    m.end("SignalWindow", [x, m.constant(m.values(dtype, x.shape[1:], (0, 5000)), dtype)], m.like(x), shift=12)


@recipe("int16")
def signal_scale_and_energy(m: Model, dtype: str) -> None:
    bins, peak = m.between(3, 30), m.pick(0, 5, 900, 32767)
    x = m.input(dtype, [2 * bins], limits=(-peak, peak))
    scaled = [m.like(x), m.tensor("int32", [])]
    m.apply("SignalFftAutoScale", [x], scaled)
    m.give(*scaled)
    m.end("SignalEnergy", scaled[:1], m.tensor("uint32", [bins]), start_index=0, end_index=bins)


@recipe("uint32")
def signal_filter_bank(m: Model, dtype: str) -> None:
    channels = m.between(1, 12)
    widths = m.values("int16", [channels + 1], (1, 6))
    starts = widths.cumsum() - widths
    x = m.input(dtype, [int(widths.sum()) + 2], limits=(0, 2 ** m.between(4, 32) - 1))
    weights = [m.values("int16", x.shape, (0, 4096)) for _ in range(2)]
    tables = [m.constant(table, "int16") for table in (*weights, starts + 2, starts, widths)]
    sums = m.step("SignalFilterBank", [x, *tables], m.tensor("uint64", [channels]), num_channels=channels)
    m.end("SignalFilterBankSquareRoot", [sums, m.input("int32", [], limits=(0, 3))], m.like(x, [channels]))


@recipe("uint32")
def signal_noise_and_gain(m: Model, dtype: str) -> None:
    m.steps = 8
    x = m.input(dtype, [m.between(1, 40)], limits=(0, 2**20))
    m.inputs[0] >>= m.values(dtype, x.shape, (0, 20))
    cleaned = [m.like(x), m.like(x)]
    options = {
        "smoothing": 409,
        "one_minus_smoothing": 15975,
        "alternate_smoothing": 983,
        "alternate_one_minus_smoothing": 15401,
    }
    options |= {"smoothing_bits": m.pick(0, 10), "spectral_subtraction_bits": 14, "min_signal_remaining": 819}
    m.apply(
        "SignalFilterBankSpectralSubtraction",
        [x],
        cleaned,
        "",
        num_channels=x.shape[0],
        clamping=m.pick(False, True),
        **options,
    )
    gains = m.constant(m.values("int16", [125], (0, 2000)), "int16")
    level = m.step("SignalPCAN", [*cleaned, gains], m.like(x), snr_shift=m.between(4, 12))
    m.give(*cleaned, level)
    m.end(
        "SignalFilterBankLog",
        [level],
        m.tensor("int16", x.shape),
        output_scale=64,
        input_correction_bits=m.between(0, 3),
    )


@recipe("int16")
def signal_delay(m: Model, dtype: str) -> None:
    m.steps = 8
    x = m.input(dtype, m.shape(2))
    m.end("SignalDelay", [x], m.like(x), delay_length=m.between(0, 20))


@recipe("float32 int16")
def signal_overlap_add(m: Model, dtype: str) -> None:
    x = m.input(dtype, m.shape(3))
    step = m.between(1, x.shape[2])
    m.end("SignalOverlapAdd", [x], m.like(x, [x.shape[0], x.shape[1] * step]), T=type_number(dtype), frame_step=step)


def give_if_valid(m: Model, name: str, x: Tensor, shape: list[int], **options: int) -> None:
    """What comes with a false flag means nothing, and is replaced by zeros."""
    outputs = [m.tensor("int16", shape), m.tensor("bool", [])]
    m.apply(name, [x], outputs, "", **options)
    m.end("SELECT_V2", [outputs[1], outputs[0], m.constant(np.zeros(shape), "int16")], m.like(outputs[0]))


@recipe("int16")
def signal_framer(m: Model, dtype: str) -> None:
    m.steps = 9
    step, frames = m.between(1, 6), m.between(1, 3)
    length = step + m.between(0, 2 * step)
    x = m.input(dtype, [2, step * frames])
    give_if_valid(
        m, "SignalFramer", x, [2, frames, length], frame_size=length, frame_step=step, prefill=m.pick(False, True)
    )


@recipe("int16")
def signal_stacker(m: Model, dtype: str) -> None:
    m.steps = 9
    channels, before, after = m.between(1, 9), m.between(0, 2), m.between(0, 2)
    x = m.input(dtype, [channels])
    count = before + 1 + after
    options = {"stacker_left_context": before, "stacker_right_context": after, "stacker_step": m.between(1, count)}
    give_if_valid(m, "SignalStacker", x, [count * channels], num_channels=channels, **options)


@recipe("int8")
def circular_buffer(m: Model, dtype: str) -> None:
    m.steps = 9
    x = m.input(dtype, [1, 1, m.between(1, 2), m.between(1, 20)], Scale(0.1))
    rows, cycles = m.between(2, 6), m.between(1, 3)
    held = m.tensor(dtype, [1, rows, *x.shape[2:]], x.scale, isVariable=True)
    m.end("ABS", [m.step("CIRCULAR_BUFFER", [x], held, cycles_max=cycles)], m.like(held))

    def worked_out(_: Model) -> Signals:
        """The Python package takes the status of a call that ends early for a failure."""
        signal = np.concatenate([np.zeros([rows, *x.shape[2:]], int), m.inputs[0][:, 0, 0]])
        ends = [(step + 1) // cycles * cycles for step in range(m.steps)]
        return [np.stack([np.minimum(abs(signal[None, end : end + rows]), 127) for end in ends]).astype(dtype)]

    m.oracle = micro_answers if cycles == 1 else worked_out


@recipe("float32 uint8")
def detection_postprocess(m: Model, dtype: str) -> None:
    boxes, classes, regular = m.between(10, 40), m.between(1, 4), m.pick(False, True)
    labels = 1 if regular or dtype == "float32" else m.between(1, classes)
    codes = m.input(dtype, [1, boxes, 4], Scale(0.02, 128) if dtype == "uint8" else None)
    scores = m.input(dtype, [1, boxes, classes + m.between(0, 1)], Scale(1 / 256) if dtype == "uint8" else None, (0, 1))
    for step in m.inputs[1]:  # Without ties, and with enough boxes to fill every output.
        step[...] = (m.random.permutation(size(scores.shape)) + 50).reshape(scores.shape) / (
            1 if dtype == "uint8" else 256
        )
    anchors = np.concatenate([m.random.uniform(0, 1, [boxes, 2]), m.random.uniform(0.1, 0.4, [boxes, 2])], 1)
    table = m.constant(anchors * 255, dtype, Scale(1 / 255)) if dtype == "uint8" else m.constant(anchors, dtype)
    most = m.between(1, 12 if regular else 3)
    outputs = [
        m.tensor("float32", shape) for shape in ([1, most * labels, 4], [1, most * labels], [1, most * labels], [1])
    ]
    options = {"max_detections": most, "max_classes_per_detection": labels, "detections_per_class": m.between(1, 5)}
    limits = {"nms_score_threshold": m.pick(0.22, 0.3) * regular, "nms_iou_threshold": 0.3}
    scales = {"y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    name = "TFLite_Detection_PostProcess"
    m.apply(
        name,
        [codes, scores, table],
        outputs,
        "",
        num_classes=classes,
        use_regular_nms=regular,
        **options,
        **limits,
        **scales,
    )
    m.give(*outputs)
    m.use_litert(dtype == "uint8")


@recipe("int32")
def basic_classifier(m: Model, dtype: str) -> None:
    scores, count = m.input(dtype, [9], limits=(0, 4)), m.between(1, 5)
    outputs = [m.tensor("bool", [count]), m.tensor(dtype, [count])]
    m.apply("BasicClassifier", [scores, *(m.constant(m.values(dtype, [count], (0, most))) for most in (8, 4))], outputs)
    m.give(*outputs)


def huffman_table(m: Model, count: int) -> tuple[int, list[int], Array]:
    """The codes 0, 10, 110 and 111, in a table for two bits and another for the third."""
    symbols = m.values("uint8", [4]).tolist()
    found = [0x8000 | length << 11 | symbol for length, symbol in zip((1, 2, 1, 1), symbols, strict=True)]
    bits = "".join(m.pick("0", "10", "110", "111") for _ in range(count))
    return 1 << 4, [int(bit) for bit in bits], np.array([found[0], found[0], found[1], 1, *found[2:]], "uint16")


@recipe("table huffman pruned")
def decode(m: Model, kind: str) -> None:
    shape = [m.between(2, 5), m.between(2, 20)]
    axis, width = m.between(0, 1), m.between(1, 7)
    if kind == "huffman":
        setting, bits, table = huffman_table(m, size(shape))
    else:
        setting, bits = width, m.values("bool", [size(shape) * width]).tolist()
        table = m.values("int8", [size(shape) << width])
    header = [["table", "huffman", "pruned"].index(kind), 1, 0, 0, 1, setting, 1 << width] + [0] * 9
    inputs = [m.constant(np.packbits(bits + [0] * 64), "uint8"), m.constant([*header, *table.tobytes()], "uint8")]
    x = m.input("int8", shape, Scale(np.full(shape[axis], 0.1), 3, axis))
    m.end("MAXIMUM", [x, m.step("TFLM_DECODE", inputs, m.like(x))], m.like(x))
