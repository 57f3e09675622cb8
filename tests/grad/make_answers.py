"""Export small networks from PyTorch with its gradients, one folder each: model.onnx, inputs.npz and expected.npz.

The tests read the folders in data/ beside this file. With --large, the networks have the benchmark's sizes.
"""

import argparse
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class Lstm(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, units)
        self.head = nn.Linear(units, 10)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.lstm(x)[0])


class SwinBlock(nn.Module):
    """Attention in shifted windows, with a bias for each relative position, and then a perceptron."""

    def __init__(self, side: int, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.side, self.heads, self.window, self.shift = side, heads, window, window // 2
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.qkv, self.project = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
        self.biases = nn.Parameter(torch.randn((2 * window - 1) ** 2, heads))
        place = (torch.arange(window)[:, None] * (2 * window - 1) + torch.arange(window)).flatten()
        self.offsets = place[:, None] - place + place[-1]
        wrapped = (torch.arange(side) >= side - self.shift).float()
        regions = self.windows((2 * wrapped[:, None] + wrapped)[None, :, :, None])
        self.mask = -100.0 * (regions != regions.transpose(1, 2))[:, None]

    def windows(self, x: Tensor) -> Tensor:
        count, size = self.side // self.window, self.window
        return x.reshape(count, size, count, size, -1).transpose(1, 2).reshape(count**2, size**2, -1)

    def attend(self, x: Tensor) -> Tensor:
        count, size = self.side // self.window, self.window
        q, k, v = self.qkv(self.windows(x)).reshape(count**2, size**2, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        scale = (self.project.in_features // self.heads) ** -0.5
        scores = (q * scale) @ k.transpose(2, 3) + self.biases[self.offsets].permute(2, 0, 1) + self.mask
        mixed = self.project((scores.softmax(3) @ v).transpose(1, 2).flatten(2))
        return mixed.reshape(count, count, size, size, -1).transpose(1, 2).reshape(1, self.side, self.side, -1)

    def forward(self, x: Tensor) -> Tensor:
        there, back = (-self.shift, -self.shift), (self.shift, self.shift)
        x = x + self.attend(self.norm1(x).roll(there, (1, 2))).roll(back, (1, 2))
        return x + self.mlp(self.norm2(x))


class EachRow(nn.Module):
    """Applies each function to an image of its own, so that none hides a mistake in another's gradient."""

    def __init__(self, functions: list[Callable[[Tensor], Tensor]]) -> None:
        super().__init__()
        self.functions = functions

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([function(x[k : k + 1]).flatten() for k, function in enumerate(self.functions)])


KINKS: list[Callable[[Tensor], Tensor]] = [
    torch.relu,
    torch.abs,
    functional.relu6,
    functional.leaky_relu,
    functional.hardsigmoid,
    functional.hardswish,
    functional.softplus,
    functional.selu,
    lambda x: functional.softplus(100 * x),
    lambda x: functional.prelu(x, torch.tensor([0.25, -2.0])),
    lambda x: x.clamp(-3, 3),
    lambda x: x.clamp(min=0),
    lambda x: x.sign() + x,
    lambda x: x.floor() * x,
    lambda x: torch.maximum(x, torch.zeros(1)),
    lambda x: torch.minimum(x[:, 0], x[:, 1]),
    lambda x: functional.max_pool2d(x, 2),
    lambda x: functional.max_pool2d(x, 3, 2, 1),
    lambda x: functional.max_pool2d(x, 4),
    lambda x: x.amax(3),
    lambda x: (x / 3).prod(3),
    lambda x: torch.linalg.vector_norm(x, dim=1),
    lambda x: torch.linalg.vector_norm(x, 3, dim=1),
    lambda x: functional.normalize(x, dim=1, eps=0.5),
    lambda x: (1000 * x).softmax(3) / 1000,
    lambda x: (1000 * x).log_softmax(3) / 1000,
    lambda x: (100 * x).logsumexp(3) / 100,
    lambda x: x.masked_fill(torch.eye(4) > 0, -torch.inf).softmax(3),
    lambda x: functional.pad(x, (2, 1, 1, 2), "reflect"),
    lambda x: functional.interpolate(x, scale_factor=2, mode="bilinear"),
]


def mlp(*widths: int) -> nn.Module:
    layers = [layer for pair in itertools.pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def cnn(width: int, side: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(3, width, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(width, 2 * width, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(2 * width, 2 * width, 3, stride=2, padding=1), nn.ReLU()),
        *(nn.AvgPool2d(2), nn.Flatten(), nn.Linear(2 * width * (side // 8) ** 2, 10)),
    )


def small_cases() -> Iterator[tuple[str, nn.Module, Tensor]]:
    yield "mlp", mlp(6, 17, 9, 3), torch.randn(3, 6)
    yield "cnn", cnn(3, 8), torch.randn(2, 3, 8, 8)
    yield "lstm", Lstm(3, 5), torch.randn(6, 2, 3)
    yield "swin", SwinBlock(4, 8, 2, 2), torch.randn(1, 4, 4, 8)
    yield "kinks", EachRow(KINKS), 3.0 * torch.randint(-1, 3, (len(KINKS), 2, 4, 4)) * torch.randint(2, (4, 4))


def large_cases() -> Iterator[tuple[str, nn.Module, Tensor]]:
    for batch in (1, 32):
        yield f"mlp_{batch}", mlp(784, 512, 256, 10), torch.randn(batch, 784)
    for batch in (1, 8):
        yield f"cnn_{batch}", cnn(32, 32), torch.randn(batch, 3, 32, 32)
    for batch in (1, 16):
        yield f"lstm_{batch}", Lstm(64, 128), torch.randn(50, batch, 64)
    yield "swin_1", SwinBlock(56, 96, 3, 7), torch.randn(1, 56, 56, 96)


def write_case(folder: Path, network: nn.Module, x: Tensor) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # Equal weights would be stored as one, and folded ones would lose their names.
    for parameter in network.parameters():
        parameter.data += 0.01 * torch.randn_like(parameter)
    options = {"input_names": ["x"], "output_names": ["y"], "opset_version": 18, "do_constant_folding": False}
    torch.onnx.export(network.eval(), (x,), folder / "model.onnx", dynamo=False, **options)
    tensors = {"x": x.requires_grad_(), **dict(network.named_parameters())}
    y = network(x)
    grad_y = torch.randn_like(y)
    gradients = torch.autograd.grad(y, list(tensors.values()), grad_y)
    np.savez_compressed(folder / "inputs.npz", x=x.detach().numpy(), grad_y=grad_y.numpy())
    named = {f"grad_{name}": gradient.numpy() for name, gradient in zip(tensors, gradients, strict=True)}
    np.savez_compressed(folder / "expected.npz", y=y.detach().numpy(), **named)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", type=Path, metavar="FOLDER", help="write the benchmark's networks there instead")
    folder = parser.parse_args().large
    torch.manual_seed(0)
    for name, network, x in large_cases() if folder else small_cases():
        write_case((folder or Path(__file__).parent / "data") / name, network, x)


if __name__ == "__main__":
    main()
