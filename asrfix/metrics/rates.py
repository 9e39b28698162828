"""Character and word error rates. Both ignore punctuation, spaces and width."""

from collections.abc import Sequence

import jiwer

from asrfix.text.kana import spoken_part
from asrfix.text.vocabulary import surfaces


def character_error_rate(references: Sequence[str], texts: Sequence[str]) -> float:
    return 100 * jiwer.cer([*map(spoken_part, references)], [*map(spoken_part, texts)])


def word_error_rate(references: Sequence[str], texts: Sequence[str]) -> float:
    """Words are those of Sudachi's mode C."""
    said, written = ([" ".join(surfaces(spoken_part(text))) for text in side] for side in (references, texts))
    return 100 * jiwer.wer(said, written)
