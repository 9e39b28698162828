"""Which words keep company, by latent semantic analysis. An n-gram model sees only four characters back."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

_DIMENSIONS = 96


def word_vectors(documents: Sequence[Collection[int]], words: int) -> NDArray[np.float16]:
    """A row for each word. It is short for one that is too common, or too rare, to tell a subject."""
    from scipy import sparse
    from scipy.sparse.linalg import svds

    columns = np.array([word for document in documents for word in sorted(document)], np.int32)
    rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
    uses = np.bincount(columns, minlength=words)
    rarity = np.log(len(documents) / (1 + uses))
    weights = rarity[columns] / np.sqrt(np.bincount(rows, rarity[columns] ** 2))[rows] / uses[columns] ** 0.25
    table = sparse.csr_array((weights.astype(np.float32), (rows, columns)), (len(documents), words))
    vectors = svds(table, _DIMENSIONS, v0=np.ones(min(table.shape), np.float32))[2].T
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return (vectors * (np.minimum(rarity, 6) / 6 * uses / (uses + 1))[:, None]).astype(np.float16)


def cosine(a: NDArray[np.float32], b: NDArray[np.float32]) -> float:
    """Shrunk toward 0 where either vector is short."""
    return float(a @ b) / ((float(a @ a) + 0.1) * (float(b @ b) + 0.1)) ** 0.5
