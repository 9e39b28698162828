"""Readings as phonemes, one ASCII letter each, so that spellings of one sound become equal."""

import functools

import regex

# N is ん, Q is っ, and S, C, T and J are sh, ch, ts and j.
PHONEMES = "aiueoNQkgszSJtdCTnhfbpvmyrw"
VOWELS = "aiueo"

_ROWS = {
    "": "アイウエオ",
    "k": "カキクケコ",
    "g": "ガギグゲゴ",
    "s": "サシスセソ",
    "z": "ザジズゼゾ",
    "t": "タチツテト",
    "d": "ダヂヅデド",
    "n": "ナニヌネノ",
    "h": "ハヒフヘホ",
    "b": "バビブベボ",
    "p": "パピプペポ",
    "m": "マミムメモ",
    "r": "ラリルレロ",
}
_KANA = {kana: row + vowel for row, line in _ROWS.items() for kana, vowel in zip(line, VOWELS, strict=True)}
_KANA |= {"シ": "Si", "ジ": "Ji", "ヂ": "Ji", "チ": "Ci", "ツ": "Tu", "ヅ": "zu", "フ": "fu", "ヴ": "vu"}
_KANA |= {"ヤ": "ya", "ユ": "yu", "ヨ": "yo", "ワ": "wa", "ヰ": "i", "ヱ": "e", "ヲ": "o", "ン": "N", "ッ": "Q"}
_KANA |= {"ヵ": "ka", "ヶ": "ka", "ヮ": "wa"}
_SMALL = {"ァ": "a", "ィ": "i", "ゥ": "u", "ェ": "e", "ォ": "o", "ャ": "ya", "ュ": "yu", "ョ": "yo"}
_LONG_VOWEL = regex.compile("(?<=o)u|(?<=e)i")


@functools.lru_cache(maxsize=4096)
def _mora(kana: str, small: str) -> str:
    sound = _KANA.get(kana) or _SMALL.get(kana, "")
    if not small:
        return sound
    onset = {"u": "w", "i": "y"}.get(sound) or sound[:-1]
    glide = _SMALL[small]
    return onset + (glide[-1] if onset in ("S", "J", "C", "y") else glide)


_MORA = regex.compile(f"(.)([{''.join(_SMALL)}]?)")


@functools.lru_cache(maxsize=8192)
def sounds(reading: str) -> str:
    """The phonemes of a katakana reading. コウ, コオ and コー are all `koo`."""
    spoken = ""
    for kana, small in _MORA.findall(reading):
        if kana != "ー":
            spoken += _mora(kana, small)
        elif spoken and spoken[-1] in VOWELS:
            spoken += spoken[-1]
    return _LONG_VOWEL.sub(lambda match: "o" if match[0] == "u" else "e", spoken)


_UNVOICED = str.maketrans("gzJdbpvf", "ksSthhhh", "Q")
_GLIDE = regex.compile("(?<=[SC])iy?(?=a)|(?<=i)y(?=a)")


def loosely(spoken: str) -> str:
    """Phonemes without what spellings vary in: length, ッ, voicing, ファ/ハ, ヴ/ブ, ティ/チ, ディ/ジ, シア/シャ.

    Nor does ンを differ from の, which is how a name's last ン runs into its particle.
    """
    spoken = spoken.replace("No", "no")
    spoken = spoken.replace("ti", "Ci").replace("di", "Ji").replace("vy", "by").translate(_UNVOICED)
    return _GLIDE.sub("", regex.sub(r"([aiueo])\1+", r"\1", spoken))
