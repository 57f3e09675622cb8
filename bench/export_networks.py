"""Write well-known networks as cases, by PyTorch's default ONNX exporter and with PyTorch's answers.

The weights are seeded, not trained, so nothing is downloaded. No contender's time depends on their values.
Each network is exported once, with its batch size left open, and the cases of both batch sizes share that file.
"""

import argparse
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchvision
import transformers
from transformers.models.whisper.modeling_whisper import WhisperEncoder

BATCHES = (1, 16)
TOKENS = 64
VOCABULARY = 30522

Tensors = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Network:
    make: Callable[[], torch.nn.Module]
    # The inputs for a batch size, by the names of the module's parameters.
    inputs: Callable[[int], Tensors]
    # The name of the second axis, if that is left open too.
    second_axis: str = ""


def images(batch: int) -> Tensors:
    return {"x": torch.randn(batch, 3, 224, 224)}


def sentences(batch: int) -> Tensors:
    mask = torch.ones(batch, TOKENS, dtype=torch.int64)
    mask[:, -3:] = 0
    words = torch.randint(VOCABULARY, mask.shape)
    return {"input_ids": words, "attention_mask": mask, "token_type_ids": torch.zeros_like(mask)}


def spectrograms(batch: int) -> Tensors:
    return {"input_features": torch.randn(batch, 80, 3000)}


def minilm() -> torch.nn.Module:
    """The shape of all-MiniLM-L6-v2."""
    sizes = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
    return transformers.BertModel(transformers.BertConfig(vocab_size=VOCABULARY, **sizes), add_pooling_layer=False)


def whisper_encoder() -> torch.nn.Module:
    sizes = {"d_model": 384, "encoder_layers": 4, "encoder_attention_heads": 6, "encoder_ffn_dim": 1536}
    return WhisperEncoder(transformers.WhisperConfig(**sizes))


NETWORKS = {
    "resnet18": Network(torchvision.models.resnet18, images),
    "mobilenet_v2": Network(torchvision.models.mobilenet_v2, images),
    "minilm": Network(minilm, sentences, "tokens"),
    "whisper_tiny_encoder": Network(whisper_encoder, spectrograms),
    "swin_t": Network(torchvision.models.swin_t, images),
}


def as_if_trained(module: torch.nn.Module, example: Tensors) -> torch.nn.Module:
    """Fresh biases are 0 and scales 1, which a compiler would remove. Fresh batch norms let activations vanish."""
    for parameter in module.parameters():
        if parameter.ndim == 1:
            parameter.add_(0.1 * torch.randn_like(parameter))
    if norms := [layer for layer in module.modules() if isinstance(layer, torch.nn.BatchNorm2d)]:
        for norm in norms:
            norm.momentum = 1.0
        module.train()(**example)
    return module.eval()


def only_output(result: Any) -> torch.Tensor:  # noqa: ANN401
    return result if isinstance(result, torch.Tensor) else result.last_hidden_state


def export(name: str, network: Network, folder: Path) -> None:
    torch.manual_seed(0)
    example = network.inputs(2)  # The exporter takes a size of 1 to be fixed.
    module = as_if_trained(network.make(), example)
    axes = {0: "batch"} | ({1: network.second_axis} if network.second_axis else {})
    torch.onnx.export(
        module,
        (),
        folder / f"{name}.onnx",
        kwargs=example,
        output_names=["y"],
        dynamic_shapes=dict.fromkeys(example, axes),
        verbose=False,
    )
    for batch in BATCHES:
        case = folder / f"batch{batch}" / name
        case.mkdir(parents=True, exist_ok=True)
        inputs = network.inputs(batch)
        np.savez(case / "inputs.npz", **{key: tensor.numpy() for key, tensor in inputs.items()})
        np.savez(case / "expected.npz", y=only_output(module(**inputs)).numpy())
        (case / "case.json").write_text(json.dumps({"model": f"../../{name}.onnx", "flags": [], "tolerance": 1e-4}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets NAME.onnx, batch1/NAME and batch16/NAME")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_grad_enabled(False)
    for name, network in NETWORKS.items():
        if not (folder / f"batch{BATCHES[-1]}" / name / "case.json").exists():
            print(f"Exporting {name}", flush=True)
            export(name, network, folder)


if __name__ == "__main__":
    main()
