"""PyTorch modules, against PyTorch. It is installed only by the full run."""

import unittest

import ingot
from support import Test, normal

try:
    import torch
except ImportError:
    raise unittest.SkipTest("PyTorch is not installed") from None


class Cell(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Linear(4, 3)

    def forward(self, x, h):
        h = torch.tanh(self.mix(x) + h)
        return h.sum(1), h


class Modules(Test):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)

    def test_a_module_in_training_mode_with_run_time_sizes(self):
        layers = torch.nn.Conv1d(2, 4, 3, stride=2), torch.nn.BatchNorm1d(4), torch.nn.Dropout(), torch.nn.GELU()
        module = torch.nn.Sequential(*layers)
        sizes = {"batch": (1, 8), "max_time": (3, 64)}
        model = ingot.compile(module, normal(1, 2, 9), shape={"input": ("batch", 2, "max_time")}, dim=sizes)
        self.assertTrue(all(each.training for each in module.modules()))
        for x in map(torch.from_numpy, (normal(1, 2, 3), normal(5, 2, 40))):
            self.assert_close(model(x), module.eval()(x).detach().numpy())

    def test_state(self):
        cell, x, h = Cell(), torch.randn(2, 4), torch.zeros(2, 3)
        model = ingot.compile(cell, {"x": x, "h": h}, state={"h": "output_1"})
        for _ in range(3):
            y, h = cell(x, h)
            self.assert_close(model(x), y.detach().numpy())

    def test_parameters_keep_their_names_for_gradients(self):
        module, x = torch.nn.Linear(4, 3), torch.randn(2, 4)
        model = ingot.compile(module, x, grad="weight", export={"output_names": ["y"]})
        module(x).square().sum().backward()
        self.assert_close(model.backward(x, grad_y=2 * model(x))["weight"], module.weight.grad.numpy())

    def test_examples_are_checked(self):
        self.assertRaisesRegex(TypeError, "example inputs", ingot.compile, Cell())
        examples = normal(2, 4), normal(2, 3)
        self.assertRaisesRegex(ingot.Error, "names 'y'", ingot.compile, Cell(), examples, shape={"y": [1]})
        self.assertRaisesRegex(ingot.Error, r"shape \[2, 4\]", ingot.compile, Cell(), examples, shape={"x": ["n", 5]})
