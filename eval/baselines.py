"""Simpler methods and a peer, each a function from texts to corrected texts."""

from collections.abc import Callable, Iterable, Sequence

from asrfix.correct.options import DEFAULT_TOP_K
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Lexicon, Source
from asrfix.models.masked_lm import MaskedLM, Slot
from asrfix.text.splices import Splice, spliced

Method = Callable[[Sequence[str]], list[str]]


def exact_dictionary(entries: Iterable[Entry], lm: MaskedLM | None = None) -> Method:
    """Replace every entry on word boundaries, longest first. With a model, only outside its top k."""
    lexicon = Lexicon([Source("entries", "", entries=list(entries))])

    def correct(text: str) -> str:
        sentence, splices, at = Sentence(text, lexicon), [], 0
        for start, end in sorted(lexicon.entry_matcher.spans(text), key=lambda span: (span[0], -span[1])):
            if start >= at and sentence.on_boundaries(start, end):
                splices.append(Splice(start, end, lexicon.entries[text[start:end]][0].term))
                at = end
        if lm:
            slots = [Slot(text[:start], text[start:end], text[end:]) for start, end, _ in splices]
            judged = zip(splices, lm.judge(slots, until_outside=DEFAULT_TOP_K), strict=True)
            splices = [splice for splice, heard in judged if not heard.is_within(DEFAULT_TOP_K)]
        return spliced(text, splices)

    return lambda texts: [correct(text) for text in texts]


def phonofix(terms: Iterable[str]) -> Method:
    """With its default settings."""
    from phonofix import JapaneseEngine

    corrector = JapaneseEngine().create_corrector(list(terms))
    return lambda texts: [corrector.correct(text, silent=True) for text in texts]
