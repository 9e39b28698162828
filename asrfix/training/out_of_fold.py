"""The shipped sentences as examples, each seen by a decoder to which its kind of text is new."""

import random
import zlib
from dataclasses import dataclass

from asrfix.correct.propose.knowledge import Knowledge, compile_knowledge, knowledge_from
from asrfix.dictionary import bundled
from asrfix.dictionary.corpus import Passage, heard_lines, shipped_passages
from asrfix.dictionary.known import KnownWords
from asrfix.dictionary.lexicon import Lexicon, Matcher, Source
from asrfix.training.examples import Example, RareTerms, examples_of

# Real text is less predictable than a model's, so some folds get only a share of the others' sentences.
_SHARES_SEEN = (0.5, 1.0, 0.3)
FOLDS = len(_SHARES_SEEN)
# Real text holds terms that no list has, and those must survive. So some are hidden.
_HIDDEN_SHARE, _HIDDEN_RARE_SHARE = 0.25, 0.5


@dataclass(frozen=True)
class OutOfFold:
    lexicon: Lexicon
    knowledge: Knowledge
    examples: list[Example]


def fold_of(passage: Passage) -> int:
    """One writer's files on one subject share their phrases, so they are held out together."""
    return zlib.crc32(passage.topic.rstrip("-0123456789").encode()) % FOLDS


def out_of_fold(fold: int) -> OutOfFold:
    passages, draw = shipped_passages(), random.Random(fold)
    seen = [passage for passage in passages if fold_of(passage) != fold and draw.random() < _SHARES_SEEN[fold]]
    listed, rare = bundled.bundled_readings(), bundled.bundled_rare_terms()
    text = "\n".join(line for passage in seen for line in passage.lines)
    used = {text[start:end] for start, end in Matcher([*listed, *rare]).spans(text)}
    hidden = {term for term in listed if draw.random() < _HIDDEN_SHARE}
    hidden = (hidden | {term for term in rare if draw.random() < _HIDDEN_RARE_SHARE}) - used
    terms = [term for term in bundled.bundled_terms() if term.text not in hidden]
    entries = [entry for entry in bundled.bundled_entries() if entry.term not in hidden]
    rare = [term for term in rare if term not in hidden]
    lexicon = Lexicon([Source(bundled.NAME, "", terms, entries, KnownWords(rare))])
    heard, swaps = list(heard_lines().values()), RareTerms(listed, sorted(hidden))
    examples = [e for passage in passages if fold_of(passage) == fold for e in examples_of(passage, heard, swaps)]
    own = {line for passage in passages if fold_of(passage) == fold for line in passage.lines}
    others_heard = [(text, line) for lines in heard for line, text in lines.items() if line not in own]
    return OutOfFold(lexicon, knowledge_from(compile_knowledge(seen, lexicon, rare, others_heard)), examples)
