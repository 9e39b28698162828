"""`adapt`: learn from most of the input, try that on the rest, and put it in force unless it does worse."""

import contextlib
import logging
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import numpy as np

from asrfix.adapt.learning import Learner, record_hashes
from asrfix.adapt.records import Record
from asrfix.adapt.trial import Trial, threshold_from, tried, with_errors
from asrfix.correct.corrector import Corrector
from asrfix.dictionary.dictfile import HEADER, read_dictionary
from asrfix.dictionary.entries import Term
from asrfix.dictionary.lexicon import Lexicon, source_of_profile
from asrfix.dictionary.profile import FILE_NAME, Profile, read_profile, write_profile
from asrfix.dictionary.store import lock_beside
from asrfix.errors import AsrfixError
from asrfix.io.files import explained
from asrfix.io.writing import write_atomically
from asrfix.mining.build import MiningOptions, build_dictionary

log = logging.getLogger(__name__)

_MINED_NAME = "mined.txt"
_LEAST_RECORDS = 5
# Correcting is far slower than learning, so of a large input only a small share is held out.
_HELD_SHARE, _LARGE_HELD_SHARE, _HELD_CHARS, _HELD_PAIR_CHARS = 0.2, 0.002, 5000, 15_000


@dataclass(frozen=True)
class Outcome:
    profile: Profile
    trials: dict[str, Trial]  # on "records" and on "pairs"

    @property
    def is_worse(self) -> bool:
        return any(trial.is_worse for trial in self.trials.values())


def adapt(records: Sequence[Record], folder: Path, corrector: Corrector, mining: MiningOptions | None) -> Outcome:
    with _claimed(folder):
        earlier = read_profile(folder) if (folder / FILE_NAME).exists() else Profile()
        if not (new := _unseen(records, earlier)) and earlier.revision and not mining:
            return Outcome(earlier, {})
        if earlier.records + len(new) < _LEAST_RECORDS:
            raise AsrfixError(f"Only {len(new)} different record(s) hold Japanese. Give at least a few dozen.")
        outcome = _learnt(new, earlier, folder, corrector, mining)
        if not outcome.is_worse:
            write_profile(outcome.profile, folder)
        return outcome


def refuse_other_folder(folder: Path) -> None:
    with explained(folder, "write"):
        names = {path.name for path in folder.iterdir() if not path.name.startswith(".")} if folder.exists() else set()
    if FILE_NAME not in names and names - {_MINED_NAME}:
        raise AsrfixError(f"{folder} holds other files. Name a new folder, or a profile to add to.")


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    refuse_other_folder(folder)
    with explained(folder, "write"):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if not (folder / FILE_NAME).exists():
            folder.chmod(0o700)
    with lock_beside(folder / FILE_NAME, "lock", 0, f"Another adapt is adding to {folder}. Wait for it to end."):
        yield


def _unseen(records: Sequence[Record], profile: Profile) -> list[Record]:
    """Each once, and in an order that does not depend on how they were filed."""
    keys, places = np.unique(record_hashes(records, profile.salt), return_index=True)
    new = [records[at] for at in places[~np.isin(keys, profile.seen)]]
    return sorted(new, key=lambda record: (zlib.crc32("".join(record.lines).encode()), record.lines, record.heard))


def _held_out(records: Sequence[Record], most_chars: int) -> tuple[list[Record], list[Record]]:
    """Some of them, and the rest."""
    chars = sum(record.chars for record in records)
    wanted = min(_HELD_SHARE * chars, max(most_chars, _LARGE_HELD_SHARE * chars))
    count = sum(before < wanted for before in accumulate((record.chars for record in records[:-1]), initial=0))
    return list(records[:count]), list(records[count:])


def _learnt(
    records: Sequence[Record], earlier: Profile, folder: Path, corrector: Corrector, mining: MiningOptions | None
) -> Outcome:
    lexicon = corrector.lexicon

    def with_profile(profile: Profile) -> Corrector:
        return corrector.with_lexicon(Lexicon([*lexicon.sources, source_of_profile(profile, str(folder))]))

    held_texts, texts = _held_out([record for record in records if not record.heard], _HELD_CHARS)
    held_pairs, pairs = _held_out([record for record in records if record.heard], _HELD_PAIR_CHARS)
    tuning_pairs, pairs = _held_out(pairs, _HELD_PAIR_CHARS)
    learner = Learner(earlier, records, lexicon)
    learner.add([*texts, *pairs])
    on_trial = learner.profile()
    learner.add([*held_texts, *held_pairs, *tuning_pairs])
    whole = learner.profile()
    del learner
    if mining:
        on_trial, whole = _with_mined([on_trial, whole], folder, mining)
    after = with_profile(on_trial)
    if tuning_pairs and (threshold := threshold_from(tuning_pairs, after)):
        after, whole = after.with_threshold(threshold), replace(whole, threshold=threshold)
    before = with_profile(earlier) if earlier.revision else corrector
    held = {"records": with_errors(_sampled(held_texts)), "pairs": held_pairs}
    return Outcome(whole, {name: tried(own, before, after) for name, own in held.items() if own})


def _sampled(records: Sequence[Record]) -> list[Record]:
    """A template's lines are tried once."""
    seen, sampled = set[str](), []
    for record in records:
        sampled.append(record._replace(lines=tuple(line for line in dict.fromkeys(record.lines) if line not in seen)))
        seen.update(record.lines)
    return [record for record in sampled if record.lines]


def _with_mined(profiles: Sequence[Profile], folder: Path, options: MiningOptions) -> list[Profile]:
    """The takes stay in a dictionary of their own, so that mining resumes."""
    path = folder / _MINED_NAME
    if not path.exists():
        write_atomically(path, f"{HEADER}\n".encode(), private=True)
    terms = [Term(text, word.reading, str(folder)) for text, word in profiles[-1].words.items() if word.role == "term"]
    if failures := build_dictionary(terms, path, options).failures:
        log.warning("%d term(s) could not be spoken, and are matched by their reading alone.", len(failures))
    mined = [replace(entry, source="") for entry in read_dictionary(path) if entry.take and entry.heard != entry.term]
    return [
        replace(each, entries=list(dict.fromkeys([*each.entries, *(e for e in mined if e.term in each.words)])))
        for each in profiles
    ]
