"""What is timed. Batch norms are left out, as every contender would fold them into the weights."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from weights import seed


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.shortcut = shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.add(self.shortcut(x), self.layers(x))


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)
        self.merge = nn.Linear(width, width)

    def forward(self, x: Tensor, bias: Tensor | None = None) -> Tensor:
        *batch, tokens, width = x.shape
        parts = self.project(x).reshape(-1, tokens, 3, self.heads, width // self.heads).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], bias)
        merged: Tensor = self.merge(mixed.transpose(1, 2).reshape(*batch, tokens, width))
        return merged


class ShiftedWindows(nn.Module):
    """Swin's attention, within windows of an image that is rolled by half a window."""

    mask: Tensor

    def __init__(self, side: int, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.count, self.window, self.shift = side // window, window, window // 2
        self.attention = Attention(width, heads)
        self.position_bias = nn.Parameter(torch.empty(heads, window**2, window**2))
        wrapped = (torch.arange(side) >= side - self.shift).float()
        regions = self.split((2 * wrapped[:, None] + wrapped)[None, :, :, None])
        self.register_buffer("mask", -100 * (regions != regions.transpose(1, 2)).float()[:, None])

    def split(self, x: Tensor) -> Tensor:
        tiles = x.reshape(-1, self.count, self.window, self.count, self.window, x.shape[-1])
        return tiles.transpose(2, 3).reshape(-1, self.window**2, x.shape[-1])

    def forward(self, x: Tensor) -> Tensor:
        bias = (self.mask + self.position_bias).repeat(x.shape[0], 1, 1, 1)
        mixed = self.attention(self.split(x.roll((-self.shift, -self.shift), (1, 2))), bias)
        tiles: Tensor = mixed.reshape(-1, self.count, self.count, self.window, self.window, x.shape[-1])
        return tiles.transpose(2, 3).reshape(x.shape).roll((self.shift, self.shift), (1, 2))


class Lstm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.LSTM(64, 256, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        outputs: Tensor = self.cells(x)[0]
        return outputs


class Roll(nn.Module):
    def __init__(self, shifts: tuple[int, int], axes: tuple[int, int]) -> None:
        super().__init__()
        self.shifts, self.axes = shifts, axes

    def forward(self, x: Tensor) -> Tensor:
        return x.roll(self.shifts, self.axes)


def policy() -> nn.Module:
    hidden = [(nn.Linear(before, after), nn.SiLU()) for before, after in ((48, 512), (512, 256), (256, 128))]
    return nn.Sequential(*(layer for pair in hidden for layer in pair), nn.Linear(128, 12), nn.Tanh())


def transformer_block(width: int, attention: nn.Module) -> nn.Module:
    feed_forward = (nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width))
    return nn.Sequential(Residual(nn.LayerNorm(width), attention), Residual(nn.LayerNorm(width), *feed_forward))


def encoder() -> nn.Module:
    return nn.Sequential(*(transformer_block(384, Attention(384, 6)) for _ in range(6)))


def convolution(before: int, after: int, size: int, stride: int = 1, groups: int = 1) -> nn.Module:
    return nn.Conv2d(before, after, size, stride, size // 2, groups=groups)


def classifier(layers: list[nn.Module], width: int) -> nn.Module:
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(width, 1000))


def mobilenet_v2() -> nn.Module:
    layers, before = [convolution(3, 32, 3, 2), nn.ReLU6()], 32
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for after, blocks, first_stride in stages:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = before if after == 16 else 6 * before
            block = [convolution(before, wide, 1), nn.ReLU6()] if wide > before else []
            block += [convolution(wide, wide, 3, stride, wide), nn.ReLU6(), convolution(wide, after, 1)]
            layers += [Residual(*block)] if before == after else block
            before = after
    return classifier([*layers, convolution(before, 1280, 1), nn.ReLU6()], 1280)


def resnet18() -> nn.Module:
    layers, before = [convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
    for after in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = after // before
        block = (convolution(before, after, 3, stride), nn.ReLU(), convolution(after, after, 3))
        layers += [Residual(*block, shortcut=convolution(before, after, 1, stride) if stride > 1 else None), nn.ReLU()]
        before = after
    return classifier(layers, before)


@dataclass(frozen=True)
class Network:
    make: Callable[[], nn.Module]
    shape: tuple[int, ...]  # Of one input, without the batch.

    def seeded(self) -> nn.Module:
        return seed(self.make())

    def example(self, batch: int) -> Tensor:
        return torch.randn(batch, *self.shape, generator=torch.Generator().manual_seed(0))


MODELS = {
    "policy": Network(policy, (48,)),
    "lstm": Network(Lstm, (32, 64)),
    "swin_block": Network(lambda: transformer_block(96, ShiftedWindows(56, 96, 3, 7)), (56, 56, 96)),
    "mobilenet_v2": Network(mobilenet_v2, (3, 224, 224)),
    "resnet18": Network(resnet18, (3, 224, 224)),
    "encoder": Network(encoder, (64, 384)),
}
# At batch 64 these are 256 MiB, several times a GPU's cache.
ROLLS = {
    "roll_outer_axes": Network(lambda: Roll((-3, -3), (1, 2)), (128, 128, 64)),
    "roll_inner_axes": Network(lambda: Roll((-3, -3), (2, 3)), (16, 256, 256)),
    "roll_by_halves": Network(lambda: Roll((128, 128), (2, 3)), (16, 256, 256)),
}
BATCHES = (1, 64)
