"""Counts of character n-grams, as a profile stores them. Reading these needs no compiler."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Phrases(NamedTuple):
    """A trie, level by level, each level ordered by parent and code. Node 0 is the root."""

    parent: NDArray[np.int32] = np.array([-1], np.int32)
    code: NDArray[np.uint16] = np.zeros(1, np.uint16)
    uses: NDArray[np.int32] = np.zeros(1, np.int32)
