from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

__version__: str

# The function takes the state and the inputs. It gives the outputs, or the model's error status, or ~k if input k is
# not exactly right.
def bind(
    path: bytes, symbol: str, dtypes: tuple[np.dtype[Any], ...], /
) -> Callable[[NDArray[np.uint8], tuple[object, ...]], tuple[NDArray[Any], ...] | int]: ...
