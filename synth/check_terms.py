"""Two lists to review, from SudachiDict.

python synth/check_terms.py readings     # terms that SudachiDict reads otherwise
python synth/check_terms.py missing      # SudachiDict's nouns that the clinical sentences use and no list has
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import sudachipy

from asrfix.dictionary.bundled import bundled_readings, bundled_terms
from asrfix.text.kana import is_hiragana
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import sudachi, zipf

SENTENCES = Path(__file__).parent / "sentences"
COMMONEST_ZIPF = 4.2


def disagreeing_readings() -> Iterator[str]:
    tokenizer = sudachi().tokenizer()
    for term in bundled_terms():
        theirs = [entry.reading_form() for entry in sudachi().lookup(term.text)]
        theirs.append("".join(word.reading_form() for word in tokenizer.tokenize(term.text)))
        if term.reading and sounds(term.reading) not in map(sounds, theirs):
            yield f"{term.source}\t{term.text}\t{term.reading}\t{theirs[0]}"


def missing_terms() -> Iterator[str]:
    tokenizer = sudachi().tokenizer()
    uses: Counter[tuple[str, str]] = Counter()
    for path in sorted(SENTENCES.glob("*.txt")):
        for line in [] if path.stem.startswith(("everyday", "homophones")) else path.read_text("utf-8").split():
            modes = (sudachipy.SplitMode.A, sudachipy.SplitMode.C)
            words = [word for mode in modes for word in tokenizer.tokenize(line, mode)]
            uses.update(
                {
                    (word.surface(), word.reading_form())
                    for word in words
                    if word.part_of_speech()[:2] in (("名詞", "普通名詞"), ("形状詞", "一般")) and not word.is_oov()
                }
            )
    for (text, reading), count in uses.most_common():
        if len(text) > 1 and not is_hiragana(text) and text not in bundled_readings() and zipf(text) < COMMONEST_ZIPF:
            yield f"{text}\t{reading}\t{count}"


if __name__ == "__main__":
    print(*{"readings": disagreeing_readings, "missing": missing_terms}[sys.argv[1]](), sep="\n")
