"""Adding records to a profile."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import regex
from tqdm import tqdm

from asrfix.adapt.records import Record
from asrfix.adapt.vocabulary import LEAST_RECORDS, Reader
from asrfix.correct.propose.channel import count_confusions
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.learn import Corrections, is_reliable
from asrfix.dictionary.lexicon import Lexicon
from asrfix.dictionary.profile import Hashes, Profile
from asrfix.models.phrasing import BREAK, with_records
from asrfix.text.readings import guess_reading
from asrfix.text.spelling import spellings_in

SENTENCE = regex.compile(r"[^。?!]+[。?!]*")
_WORD, _SPELLING, _MISTAKE = "word", "spelling", "mistake"
_SPELLING_CHARS_SHARE, _LEAST_SPELLING_CHARS = 0.1, 300_000  # a habit shows in a sample
_PAIRS_TAKE = "pairs/own/own/1"


def hashes(texts: Iterable[str], salt: str) -> Hashes:
    key = bytes.fromhex(salt)
    digests = (hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8, key=key).digest() for text in texts)
    return np.frombuffer(b"".join(digests), "<u8")


def record_hashes(records: Iterable[Record], salt: str) -> Hashes:
    return hashes(("\n".join([*record.lines, *record.heard]) for record in records), salt)


class Learner:
    """Counts records as they come, and can give the profile at any point."""

    def __init__(self, earlier: Profile, records: Sequence[Record], lexicon: Lexicon) -> None:
        """`records` are all that may be added."""
        named = set(earlier.names.tolist())
        was_a_name = (lambda text: int(hashes([text], earlier.salt)[0]) in named) if named else None
        self._earlier, self._reader, self._lexicon = earlier, Reader(records, lexicon, was_a_name), lexicon
        self._records: list[Record] = []
        self._in_records, self._uses = Counter[str](), Counter[str]()
        self._sentences: set[int] = set()
        self._phrasing: list[str] = []

    def add(self, records: Sequence[Record]) -> None:
        chars = sum(record.chars for record in records)
        stride = max(1, chars // max(_LEAST_SPELLING_CHARS, int(_SPELLING_CHARS_SHARE * chars)))
        for number, record in enumerate(tqdm(records, "Counting", unit="record", disable=None)):
            text = BREAK.join(map(self._reader.masked, record.lines))
            found = [f"{_WORD}\t{word}" for word in self._reader.words_in(text)]
            if not number % stride:
                found += [f"{_SPELLING}\t{key}\t{own}" for part in text.split(BREAK) for key, own in spellings_in(part)]
            self._uses.update(found)
            self._in_records.update(set(found))
            # A sentence counts once, so that no copy of a note can bring it into the profile whole.
            own = {hash(sentence): sentence for sentence in SENTENCE.findall(text.replace(BREAK, f"{BREAK}。"))}
            self._phrasing.append(BREAK.join(each for key, each in own.items() if key not in self._sentences))
            self._sentences.update(own)
        self._records += records

    def profile(self) -> Profile:
        earlier, reader = self._earlier, self._reader
        calls = [list(zip(record.heard, record.lines, strict=True)) for record in self._records if record.heard]
        corrections = Corrections(calls, self._lexicon, (entry.heard for entry in earlier.entries))
        mistakes = {key: count for key, count in corrections.counts.items() if BREAK not in reader.masked(key[1])}
        in_calls = {"\t".join([_MISTAKE, *key]): corrections.in_calls[key] for key in mistakes}
        uses = {**self._uses, **{"\t".join([_MISTAKE, *key]): count for key, count in mistakes.items()}}
        tally, rare = _tallied(earlier, {**self._in_records, **in_calls}, uses)
        words = {text: word for (text,), n in _of(_WORD, tally) if (word := reader.house_word(text, n))}
        refused = [key for key in tally if key.startswith(f"{_WORD}\t") and key.partition("\t")[2] not in words]
        entries = [
            self._entry(heard, term, words[term].reading if term in words else "")
            for (heard, term), count in _of(_MISTAKE, tally)
            if (term in self._lexicon.terms or (term in words and words[term].role == "term"))
            and is_reliable(count, corrections.left_alone[heard])
        ]
        heard_so = [self._entry(*key) for key, count in mistakes.items() for _ in range(count)]
        return replace(
            earlier,
            revision=earlier.revision + 1,
            records=earlier.records + len(self._records),
            chars=earlier.chars + sum(record.chars for record in self._records),
            words=words,
            phrases=with_records(earlier.phrases, self._phrasing, LEAST_RECORDS),
            spellings=_habits(tally),
            entries=[
                *entries,
                *(entry for entry in earlier.entries if entry.take != _PAIRS_TAKE and entry.term in words),
            ],
            confusions=Counter(earlier.confusions) + count_confusions(heard_so),
            tally={key: tally[key] for key in tally.keys() - set(refused)},
            seen=np.union1d(earlier.seen, record_hashes(self._records, earlier.salt)),
            names=np.union1d(earlier.names, hashes(reader.names, earlier.salt)),
            rare=rare,
        )

    def _entry(self, heard: str, term: str, reading: str = "") -> Entry:
        listed = self._lexicon.terms[term].readings if term in self._lexicon.terms else []
        return Entry(heard, term, reading or next(iter(listed), "") or guess_reading(term), take=_PAIRS_TAKE)


def _tallied(
    earlier: Profile, in_records: Mapping[str, int], uses: Mapping[str, int]
) -> tuple[dict[str, Sequence[int]], Hashes]:
    """What enough records have, with its records and uses; and a hash of each other thing for each record."""
    tally, keys = dict(earlier.tally), hashes(in_records, earlier.salt)
    before = np.searchsorted(earlier.rare, keys, "right") - np.searchsorted(earlier.rare, keys)
    for (key, count), rare in zip(in_records.items(), before.tolist(), strict=True):
        records, used = tally.get(key, (rare, rare))
        if records + count >= LEAST_RECORDS:
            tally[key] = (records + count, used + uses[key])
    counts = [0 if key in tally else count for key, count in in_records.items()]
    return tally, np.sort(np.concatenate([earlier.rare, np.repeat(keys, np.array(counts, np.int64))]))


def _of(kind: str, tally: Mapping[str, Sequence[int]]) -> Iterator[tuple[list[str], int]]:
    return ((key.split("\t")[1:], uses) for key, (_, uses) in sorted(tally.items()) if key.startswith(f"{kind}\t"))


def _habits(tally: Mapping[str, Sequence[int]]) -> dict[str, str]:
    """Each spelling that is twice as common as all the word's others."""
    by_key: dict[str, Counter[str]] = defaultdict(Counter)
    for (key, spelling), uses in _of(_SPELLING, tally):
        by_key[key][spelling] = uses
    leaders = {key: (*own.most_common(1)[0], own.total()) for key, own in by_key.items()}
    return {key: spelling for key, (spelling, uses, total) in leaders.items() if 3 * uses >= 2 * total}
