"""A stream of text, read in blocks of whole lines as they arrive."""

import io
import os
import queue
import threading
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from asrfix.errors import AsrfixError
from asrfix.io.files import BOMS, MAX_LINE_CHARS, TextFile, decode, decode_as
from asrfix.text.splices import count_line_ends

_BLOCK_BYTES = 16_384
_LONGEST_LINE_BYTES = 40 * MAX_LINE_CHARS  # a JSONL record may carry its words and times
_PAUSE_S = 0.3


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_BLOCK_BYTES), b"")


def live_chunks_of(stream: BinaryIO) -> Iterator[bytes | None]:
    """Bytes as they arrive, with None at each pause. Windows cannot poll a pipe, hence the thread."""
    try:
        descriptor = stream.fileno()
    except io.UnsupportedOperation:
        yield from chunks_of(stream)
        return
    arrived: queue.Queue[bytes | OSError] = queue.Queue(4)

    def pump() -> None:
        try:
            while chunk := os.read(descriptor, _BLOCK_BYTES):
                arrived.put(chunk)
            arrived.put(b"")
        except OSError as error:
            arrived.put(error)

    threading.Thread(target=pump, daemon=True).start()
    while True:
        try:
            chunk = arrived.get(timeout=_PAUSE_S)
        except queue.Empty:
            yield None
            chunk = arrived.get()
        if isinstance(chunk, OSError):
            raise chunk
        if not chunk:
            return
        yield chunk


def blocks_of(chunks: Iterable[bytes | None], name: str) -> Iterator[TextFile | None]:
    """The first block that is not ASCII settles the encoding. A None among the chunks is passed on."""
    encoding, line = "", 1
    for data in _whole_lines(chunks):
        if data is None:
            yield None
            continue
        if encoding:
            block = TextFile(name, data, decode_as(data, encoding, name, line), encoding)
        else:
            block = decode(data, name, line)
            encoding = "" if data.isascii() else block.encoding
        line += count_line_ends(block.text)
        yield block


def _whole_lines(chunks: Iterable[bytes | None]) -> Iterator[bytes | None]:
    held, encoding = b"", ""
    for chunk in chunks:
        if chunk is None:
            yield None
            continue
        held += chunk
        if len(held) > _LONGEST_LINE_BYTES:
            raise AsrfixError(f"a line is over the limit of {MAX_LINE_CHARS:,} characters. Split it.", "too_large")
        encoding = encoding or next((code for bom, code in BOMS.items() if held.startswith(bom)), "")
        if end := _after_last_line(held, len(held) - len(chunk), encoding or "utf_8"):
            yield held[:end]
            held = held[end:]
    if held:
        yield held


def _after_last_line(data: bytes, start: int, encoding: str) -> int:
    feed, carriage = "\n".encode(encoding), "\r".encode(encoding)
    # A CR at the very end may be half of a CRLF.
    for ending, until in ((feed, len(data)), (carriage, len(data) - len(feed))):
        while (at := data.rfind(ending, max(0, start - 2), until)) >= 0:
            if at % len(ending) == 0:
                return at + len(ending)
            until = at + 1
    return 0
