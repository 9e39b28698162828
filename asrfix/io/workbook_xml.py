"""XML read as a stream. It is expat, since that builds no tree and says at which byte each element lies."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from asrfix.errors import AsrfixError

MOST_ELEMENT_BYTES = 1_000_000  # Excel's longest cell takes a quarter of it
_MOST_DEPTH = 100
_MOST_NAMES = 10_000

Attributes = dict[str, str]
OnStart = Callable[[Attributes], object]
OnEnd = Callable[[str], object]  # takes the text of an element that has no children


@dataclass(slots=True)
class _Node:
    on_start: OnStart | None = None
    on_end: OnEnd | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)

    def at(self, path: str) -> "_Node":
        name, _, rest = path.partition("/")
        child = self.children.setdefault(name, _Node())
        return child.at(rest) if rest else child


class Scanner:
    """Calls back at the elements of one document that lie on given paths, such as "sst/si/t". Prefixes are ignored."""

    def __init__(self, starts: Mapping[str, OnStart], ends: Mapping[str, OnEnd] | None = None) -> None:
        self._root, self._parser = _Node(), _parser()
        for path, on_start in starts.items():
            self._root.at(path).on_start = on_start
        for path, on_end in (ends or {}).items():
            self._root.at(path).on_end = on_end

    @property
    def offset(self) -> int:
        """The byte at which the tag now being reported starts."""
        return self._parser.CurrentByteIndex

    def scan(self, chunks: Iterable[bytes]) -> None:
        try:
            self._parse(chunks)
        finally:
            # Callbacks refer back to the scanner, so what they gathered would wait for the garbage collector.
            self._root.children.clear()

    def _parse(self, chunks: Iterable[bytes]) -> None:
        parser, stack, texts, elsewhere = self._parser, [self._root], list[str](), _Node()
        bytes_in_element = 0

        def start(name: str, attributes: Attributes) -> None:
            nonlocal bytes_in_element
            children = stack[-1].children
            node = children.get(name) or children.get(local_name(name), elsewhere)
            stack.append(node)
            texts.clear()
            bytes_in_element = 0
            if node.on_start:
                node.on_start(attributes)

        def end(_: str) -> None:
            if on_end := stack.pop().on_end:
                on_end("".join(texts))

        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, texts.append
        for chunk in chunks:
            bytes_in_element += len(chunk)
            parser.Parse(chunk, False)
            # The parser itself keeps an unfinished tag, every open element, and every name that it has seen.
            if bytes_in_element > MOST_ELEMENT_BYTES:
                raise too_long()
            if len(stack) > _MOST_DEPTH or len(parser.intern) > _MOST_NAMES:
                raise ValueError("no spreadsheet writes such XML")
        parser.Parse(b"", True)


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


class _Closed(Exception):
    """Stops the parser, which has no other way."""


def element_at(xml: bytes, offset: int) -> tuple[Element, int]:
    """The element that starts at a byte, with names as they are written, and the byte at which its end tag starts."""
    parser, builder = _parser(), TreeBuilder()
    opened: list[Element] = []
    ends: list[int] = []

    def end(name: str) -> None:
        builder.end(name)
        opened.pop()
        if not opened:
            ends.append(offset + parser.CurrentByteIndex)
            raise _Closed

    def start(name: str, attributes: Attributes) -> None:
        opened.append(builder.start(name, attributes))
        if len(opened) > _MOST_DEPTH:
            raise ValueError("no spreadsheet writes such XML")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, builder.data
    done = 0
    try:
        while done < MOST_ELEMENT_BYTES:
            more = min(2 * done + 1024, MOST_ELEMENT_BYTES)  # the parser copies what it is given
            parser.Parse(xml[offset + done : offset + more], False)
            done = more
    except _Closed:
        return builder.close(), ends[0]
    finally:
        parser.EndElementHandler = None  # it refers to the parser, which would then wait for the garbage collector
    raise too_long()


def _parser() -> expat.XMLParserType:
    def refuse(*_: object) -> None:
        raise AsrfixError(
            "its XML has a DOCTYPE, which no workbook may have. Save it again from Excel.", "bad_workbook"
        )

    # The format allows UTF-8 and UTF-16 alone, and expat knows UTF-16 by its first bytes whatever it is told.
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = refuse  # before any entity is declared
    return parser


def too_long() -> AsrfixError:
    return AsrfixError(
        f"a cell or a tag in it is over the limit of {MOST_ELEMENT_BYTES:,} bytes of XML. Shorten it.", "too_large"
    )
