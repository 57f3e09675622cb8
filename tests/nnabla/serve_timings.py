"""nnabla's side of `./dev bench --nnabla`.

It writes inputs.npz and expected.npz for a model. Then, for each number that it reads, it prints the seconds that so
many calls take.
"""

import sys
import time
from pathlib import Path
from typing import Any

import nnabla as nn
import numpy as np

from network import Network

if __name__ == "__main__":
    model, batch, folder = sys.argv[1:]
    network = Network(Path(model), int(batch))
    arrays = network.made_up_inputs(np.random.default_rng(0))
    named: dict[str, Any] = dict(zip(network.inputs, arrays, strict=True))
    np.savez(Path(folder) / "inputs.npz", **named)
    np.savez(Path(folder) / "expected.npz", *network.answers(arrays))
    outputs = list(network.outputs.values())
    for line in sys.stdin:
        start = time.perf_counter()
        for _ in range(int(line)):
            nn.forward_all(outputs)
        print("seconds", time.perf_counter() - start, flush=True)
