"""A profile: what `adapt` learnt from a site's records, as one private file in its folder."""

import io
import json
import secrets
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from asrfix.dictionary.entries import Entry
from asrfix.errors import AsrfixError
from asrfix.io.files import explained
from asrfix.io.writing import write_atomically
from asrfix.models.phrases import Phrases

FORMAT_VERSION = 1
FILE_NAME, LISTING_NAME = "profile.npz", "words.tsv"
_PLAIN = ("revision", "records", "chars", "salt", "spellings", "confusions", "threshold", "tally")
_HASHES = ("seen", "names", "rare")

Hashes = NDArray[np.uint64]


class HouseWord(NamedTuple):
    reading: str
    uses: int
    role: str  # "term" is written and protected, "known" is only protected, and "" was in the vocabulary already


def _no_hashes() -> Hashes:
    return np.zeros(0, np.uint64)


@dataclass(frozen=True, eq=False)
class Profile:
    revision: int = 0  # how many runs have added to it
    records: int = 0
    chars: int = 0
    words: Mapping[str, HouseWord] = field(default_factory=dict, repr=False)
    phrases: Phrases = field(default=Phrases(), repr=False)
    spellings: Mapping[str, str] = field(default_factory=dict, repr=False)  # by the standard spelling
    entries: Sequence[Entry] = field(default=(), repr=False)
    confusions: Mapping[str, int] = field(default_factory=dict, repr=False)  # of phonemes
    threshold: float | None = None
    # The rest serves only a later run. What is private is there only as salted hashes.
    tally: Mapping[str, Sequence[int]] = field(default_factory=dict, repr=False)  # records and uses of what is common
    salt: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    seen: Hashes = field(default_factory=_no_hashes, repr=False)  # records
    names: Hashes = field(default_factory=_no_hashes, repr=False)
    rare: Hashes = field(default_factory=_no_hashes, repr=False)  # once for each record that had it


def read_profile(folder: Path) -> Profile:
    path = folder / FILE_NAME
    if not path.exists():
        raise AsrfixError(f"{folder} holds no profile. Name a folder that `asrfix adapt -o` made.")
    try:
        with explained(path, "read"), np.load(path) as arrays:
            fields = json.loads(arrays["fields"].tobytes())
            if fields["format"] > FORMAT_VERSION:
                raise AsrfixError(f"A newer asrfix wrote {folder}. Upgrade asrfix.")
            return Profile(
                words={text: HouseWord(*word) for text, word in fields["words"].items()},
                phrases=Phrases(*(arrays[name] for name in Phrases._fields)),
                entries=[Entry(heard, term, said, take=take) for heard, term, said, take in fields["entries"]],
                **{name: fields[name] for name in _PLAIN},
                **{name: arrays[name] for name in _HASHES},
            )
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise AsrfixError(f"{path} is damaged. Put back a copy, or delete it and run `asrfix adapt` again.") from error


def write_profile(profile: Profile, folder: Path) -> None:
    fields: dict[str, Any] = {name: getattr(profile, name) for name in (*_PLAIN, "words")}
    fields |= {"format": FORMAT_VERSION, "entries": [(e.heard, e.term, e.reading, e.take) for e in profile.entries]}
    arrays: dict[str, Any] = profile.phrases._asdict() | {name: getattr(profile, name) for name in _HASHES}
    stream = io.BytesIO()
    np.savez(stream, fields=np.frombuffer(json.dumps(fields, ensure_ascii=False).encode(), np.uint8), **arrays)
    write_atomically(folder / FILE_NAME, stream.getvalue(), private=True)
    new = sorted(((text, word) for text, word in profile.words.items() if word.role), key=lambda each: -each[1].uses)
    lines = ["用語\t読み\t回数\n", *(f"{text}\t{word.reading}\t{word.uses}\n" for text, word in new)]
    write_atomically(folder / LISTING_NAME, "".join(lines).encode("utf-8-sig"), private=True)
