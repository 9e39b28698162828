"""build-dict: mine the takes that a dictionary lacks, and merge them into it."""

import dataclasses
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from asrfix.dictionary.bundled import bundled_readings
from asrfix.dictionary.dictfile import parse_dictionary
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.store import beside, cannot_hold, lock_beside, merge_mined, open_dictionary
from asrfix.io.files import TextFile
from asrfix.io.paths import resolved
from asrfix.mining.journal import Journal
from asrfix.mining.takes import Take, listen
from asrfix.speech.checkpoints import weights_digest
from asrfix.speech.recognisers import Recogniser, load_recogniser
from asrfix.speech.voices import Voice, load_voices
from asrfix.text.kana import spoken_part
from asrfix.text.readings import guess_reading

log = logging.getLogger(__name__)

_TERMS_PER_BATCH = 48


@dataclass(frozen=True)
class MiningOptions:
    voices: tuple[str, ...] = ()  # every installed voice
    takes: int = 1
    engine: str = "faster-whisper"
    model: str = "small"


@dataclass(frozen=True)
class Batch:
    voice: str
    number: int
    label: str
    terms: list[Term]


@dataclass
class Harvest:
    entries: list[Entry] = field(default_factory=list)  # one a take; equal sides where no mistake was learnt
    failures: list[str] = field(default_factory=list)


class Miner:
    """The voices and the recogniser, loaded once."""

    def __init__(self, voices: Sequence[Voice], recogniser: Recogniser) -> None:
        self._voices = {voice.name: voice for voice in voices}
        self._recogniser = recogniser

    def mine(self, batch: Batch) -> Harvest:
        take, harvest = Take(self._voices[batch.voice], batch.number), Harvest()
        terms, clips = [], []
        for term in batch.terms:
            try:
                clips.append(take.speak(term))
                terms.append(term)
            except Exception as error:  # Whatever a voice trips on, the other terms go on.
                harvest.failures.append(f"{term.source}: could not speak “{term.text}”: {error}")
        for term, heard in zip(terms, listen(terms, clips, take, self._recogniser), strict=True):
            if heard is None or spoken_part(heard) == spoken_part(term.text):
                heard = term.text
            harvest.entries.append(Entry(heard, term.text, _reading(term), take=batch.label))
        return harvest


Runner = Callable[[list[Batch], MiningOptions, Sequence[Voice]], Iterable[Harvest]]


def mine_here(batches: list[Batch], options: MiningOptions, voices: Sequence[Voice]) -> Iterator[Harvest]:
    # One worker speaks while another listens. Only CTranslate2 with OpenJTalk can be shared by threads.
    shareable = options.engine == "faster-whisper" and [voice.name for voice in voices] == ["openjtalk"]
    workers = min(len(batches), os.cpu_count() or 1, 8) if shareable else 1
    miner = Miner(voices, load_recogniser(options.engine, options.model, workers))
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(miner.mine, batches)
    finally:
        pool.shutdown(cancel_futures=True)


def build_dictionary(terms: Sequence[Term], path: Path, options: MiningOptions, runner: Runner = mine_here) -> Harvest:
    """Mine what is new into the dictionary at `path`. Returns what was added, and the terms that failed."""
    file = open_dictionary(path)
    present = parse_dictionary(file).checked().entries
    harvest = Harvest()
    terms = list(_usable(terms, file, harvest.failures))
    voices = load_voices(options.voices)
    journal = Journal(beside(path, "journal"))
    with lock_beside(path, "mining.lock", 0, f"Another build-dict is mining into {path}. Wait for it to end."):
        harvest.entries = journal.read()
        batches = list(_missing(terms, [*present, *harvest.entries], options, voices))
        if batches:
            with tqdm(total=sum(len(batch.terms) for batch in batches), desc="Mining", unit="take") as progress:
                for mined in runner(batches, options, voices):
                    journal.append(mined.entries)
                    harvest.entries += mined.entries
                    harvest.failures += mined.failures
                    progress.update(len(mined.entries) + len(mined.failures))
        # A spelling that the file cannot hold will not be in its owner's transcripts either.
        fitting = [e if file.can_hold(e.heard) else dataclasses.replace(e, heard=e.term) for e in harvest.entries]
        if fitting:
            merge_mined(path, sorted(fitting, key=lambda entry: (entry.reading, entry.term, entry.take)))
        journal.path.unlink(missing_ok=True)
    return harvest


def _reading(term: Term) -> str:
    return term.reading or guess_reading(term.text)


def _usable(terms: Sequence[Term], file: TextFile, failures: list[str]) -> Iterator[Term]:
    for term in terms:
        term = dataclasses.replace(term, reading=term.reading or bundled_readings().get(term.text, ""))
        if not _reading(term):
            failures.append(f"{term.source}: cannot tell how “{term.text}” is said. Give its reading.")
        elif not file.can_hold(term.text):
            failures.append(f"{term.source}: {cannot_hold(file, term.text)}")
        else:
            yield term


def _missing(
    terms: Sequence[Term], present: Sequence[Entry], options: MiningOptions, voices: Sequence[Voice]
) -> Iterator[Batch]:
    name, weights = "_".join(resolved(Path(options.model)).name.split()), weights_digest(options.model)
    # Takes are told apart by their weights. One that names none is trusted only for a published model, since a
    # folder may have been tuned again.
    unmarked = "" if Path(options.model).exists() else name
    done = set()
    for entry in (entry for entry in present if entry.take):
        voice_name, engine, *_, model, count = entry.take.split("/")
        if engine == options.engine and (model == unmarked or model.endswith(f"@{weights}")):
            done.add((entry.term, entry.reading, voice_name, int(count)))
    unique = {(term.text, _reading(term)): term for term in terms}
    for number in range(1, options.takes + 1):
        for voice in voices:
            label = f"{voice.name}/{options.engine}/{name}@{weights}/{number}"
            new = [term for key, term in unique.items() if (*key, voice.name, number) not in done]
            for at in range(0, len(new), _TERMS_PER_BATCH):
                yield Batch(voice.name, number, label, new[at : at + _TERMS_PER_BATCH])
