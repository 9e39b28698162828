"""Lists of real words that only protect: never changed, and never written."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

import marisa_trie

from asrfix.dictionary import bundled
from asrfix.dictionary.entries import MAX_TERM_CHARS
from asrfix.dictionary.termlist import read_terms
from asrfix.io.files import read_bytes
from asrfix.models.compiled import compiled
from asrfix.text.kana import fold


class KnownWords:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self._trie = marisa_trie.Trie(map(fold, words))

    @classmethod
    def cached(cls, sources: Sequence[bytes], read: Callable[[], Iterable[str]]) -> "KnownWords":
        known = cls()
        path = compiled("known", [version("asrfix").encode(), *sources], lambda path: cls(read())._trie.save(str(path)))
        known._trie.frombytes(path.read_bytes())
        return known

    def __len__(self) -> int:
        return len(self._trie)

    def __iter__(self) -> Iterator[str]:
        return iter(self._trie)

    def __contains__(self, word: str) -> bool:
        return word in self._trie

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for start in range(len(text)):
            for word in self._trie.prefixes(text[start : start + MAX_TERM_CHARS]):
                yield start, start + len(word)


def read_known(path: Path, columns: Sequence[str] = ()) -> KnownWords:
    """Any file that serves as a term list."""
    sources = [read_bytes(path), repr((path.suffix, list(columns))).encode()]
    return KnownWords.cached(sources, lambda: (term.text for term in read_terms(path, columns)))


def bundled_known() -> KnownWords:
    return KnownWords.cached([path.read_bytes() for path in bundled.files("known")], bundled.bundled_rare_terms)
