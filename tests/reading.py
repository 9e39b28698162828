"""The readers and writers alone, with edits that the test chooses."""

import io

import regex

from asrfix.text.edits import Edit, Result
from asrfix.transcripts.formats import read_parts
from asrfix.transcripts.parts import Selection


def parts_of(data, form, **selection):
    data = data if isinstance(data, bytes) else data.encode()
    return list(read_parts(io.BytesIO(data), "a", form, Selection(**selection)))


def utterances_of(data, form, **selection):
    return [utterance for part in parts_of(data, form, **selection) for utterance in part.utterances]


def replaced(data, form, pattern, term, **selection):
    """The file with each match in its speech replaced, and the notices."""

    def result(text):
        matches = regex.finditer(pattern, text)
        return Result(text, tuple(Edit(*match.span(), match[0], term, "apply", 1, "", "") for match in matches))

    done = [part.render([result(u.text) for u in part.utterances]) for part in parts_of(data, form, **selection)]
    return b"".join(each.data for each in done), [notice for each in done for notice in each.notices]
