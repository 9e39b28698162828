"""Lab names in Latin letters, which a recogniser writes in capitals and with stray hyphens: SPO2 is SpO2."""

import functools
from collections.abc import Iterator

import regex

from asrfix.dictionary.bundled import bundled_readings
from asrfix.text.splices import Splice

_CAPITALS = regex.compile(r"(?<![A-Za-z0-9])[A-Z](?:[A-Z0-9]|[- .](?=[A-Z0-9]))*")
_END_OF_PART = regex.compile(r"(?<=[A-Z0-9])(?![A-Za-z0-9])")
_LEAST_LETTERS = 4
_A1C = r"[- ・、]?(?:A|エー|エイ|[英栄永])[- ・]?(?:1|ワン|[IHl])[- ・]?(?:C|シー)(?![A-Za-z])"
_HBA1C = regex.compile(f"(?<![A-Za-z])(?<short>(?:H ?[BVDP]|エイチビー){_A1C})|(?<=ヘモグロビン){_A1C}", regex.I)
# In capitals, these are the pressures in the alveoli and not in the arteries.
_TOLD_APART_BY_CASE = ("PaO2", "PaCO2")
# EGFR is also a receptor, which oncologists speak of.
_RECEPTOR = regex.compile("遺伝子|変異|阻害|陽性|陰性|抗体|受容体|発現|TKI|[癌腫]|がん")
_KIDNEY = regex.compile("腎|クレアチニン|尿素|透析")
_VALUE = regex.compile("[はがもの:、 ]{0,2}(?:[0-9]{2}|[0-9](?![0-9A-Za-z])|値|数値|低下|下が|低[いくめ])")


def lab_names(text: str) -> Iterator[Splice]:
    for match in _HBA1C.finditer(text):
        yield Splice(match.start(), match.end(), "HbA1c" if match["short"] else "A1c")
    for word in _CAPITALS.finditer(text):
        for end in (part.end() for part in _END_OF_PART.finditer(text, word.start()) if part.end() <= word.end()):
            term = _by_letters().get(_letters(text[word.start() : end]))
            if term and (term != "eGFR" or _is_about_the_kidneys(text, end)):
                yield Splice(word.start(), end, term)


def _is_about_the_kidneys(text: str, end: int) -> bool:
    return bool(_VALUE.match(text, end) or _KIDNEY.search(text)) and not _RECEPTOR.search(text)


def _letters(word: str) -> str:
    """Zero and O look alike."""
    return regex.sub("[- .]", "", word).upper().replace("0", "O")


@functools.cache
def _by_letters() -> dict[str, str]:
    mixed = (term for term in bundled_readings() if term.isascii() and term != term.upper())
    wanted = (term for term in mixed if len(term) >= _LEAST_LETTERS and term not in ("HbA1c", *_TOLD_APART_BY_CASE))
    return {_letters(term): term for term in wanted}
