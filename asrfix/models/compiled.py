"""What is slow to derive, kept on disk under a hash of its sources."""

import atexit
import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from asrfix.models.hub import home, made_once

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray]


def compiled(kind: str, sources: Iterable[bytes], write: Callable[[Path], None]) -> Path:
    digest = hashlib.sha256()
    for source in sources:
        digest.update(len(source).to_bytes(8) + source)
    name = f"{kind}-{digest.hexdigest()[:16]}"
    try:
        return made_once(home("compiled") / name, write)
    except OSError as error:
        log.warning("ASRFIX_HOME cannot be written (%s), so each start compiles anew.", error.strerror)
        folder = Path(tempfile.mkdtemp())
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return made_once(folder / name, write)


def compiled_arrays(kind: str, sources: Iterable[bytes], build: Callable[[], Arrays]) -> Arrays:
    """The arrays are mapped, not read, so processes share them and a start costs nothing."""

    def write(folder: Path) -> None:
        folder.mkdir()
        for name, array in build().items():
            np.save(folder / f"{name}.npy", array)

    # Copy-on-write, because numba would compile everything a second time for read-only arrays.
    return {path.stem: np.asarray(np.load(path, "c")) for path in compiled(kind, sources, write).glob("*.npy")}


def packed(texts: Iterable[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(f"{text}\n" for text in texts).encode(), np.uint8)


def unpacked(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]
