"""What the other candidates and the neighbouring sentences say for and against a hopeful."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from asrfix.correct import evidence
from asrfix.correct.evidence import Table
from asrfix.correct.lm import Slot
from asrfix.correct.scan import Hopeful, Scan
from asrfix.correct.trees import odds
from asrfix.correct.usage import Usage

SENTENCES_BEFORE, SENTENCES_AFTER = 6, 2
_CONTEXT_CHARS = 40
_BLANK = "〇〇"

_CONTEXT = (
    "promise rival rival_same_span rival_longer same_term longer shorter pick_before pick_after "
    "errors_here surest_here errors_nearby terms_nearby written_nearby settled_nearby draft_gain draft_follow draft_fit"
)
NAMES = [*evidence.NAMES, *_CONTEXT.split()]


@dataclass(frozen=True)
class Setting:
    """A sentence among its neighbours."""

    scan: Scan
    before: Sequence[Scan] = ()
    after: Sequence[Scan] = ()

    @property
    def neighbours(self) -> list[Scan]:
        return [*self.before, *self.after]

    def slot(self, hopeful: Hopeful, word: str) -> Slot:
        """The word in the hopeful's place, with the likely errors around it repaired."""
        left = "".join(scan.draft for scan in self.before[-2:]) + self.scan.drafted(0, hopeful.candidate.start)
        right = self.scan.drafted(hopeful.candidate.end) + "".join(scan.draft for scan in self.after)
        # A model copies from its context, so a mistake that is repeated would vouch for itself.
        if len(heard := hopeful.candidate.heard) > 1:
            left, right = left.replace(heard, _BLANK), right.replace(heard, _BLANK)
        return Slot(left[-_CONTEXT_CHARS:], word, right[:_CONTEXT_CHARS])


def settings_of(scans: Sequence[Scan]) -> list[Setting]:
    return [
        Setting(scan, scans[max(0, i - SENTENCES_BEFORE) : i], scans[i + 1 : i + 1 + SENTENCES_AFTER])
        for i, scan in enumerate(scans)
    ]


def context_evidence(setting: Setting, hopefuls: Sequence[Hopeful], usage: Usage) -> Table:
    """One row for each hopeful, with the columns that NAMES lists."""
    rows = [
        [
            *h.evidence,
            odds(h.promise),
            *_overlapping(h, setting.scan),
            *_nearby(h, setting),
            *_in_draft(h, setting.scan, usage),
        ]
        for h in hopefuls
    ]
    return np.array(rows, np.float32).reshape(len(hopefuls), len(NAMES))


def _best(hopefuls: Iterable[Hopeful]) -> float:
    return max((hopeful.promise for hopeful in hopefuls), default=0.0)


def _overlapping(hopeful: Hopeful, scan: Scan) -> tuple[float, ...]:
    own = hopeful.candidate
    others = [o for o in scan.open if o is not hopeful and o.candidate.overlaps(own)]
    rivals = [o for o in others if not o.candidate.agrees_with(own)]
    return (
        _best(rivals),
        _best(o for o in rivals if o.candidate.heard == own.heard),
        _best(o for o in rivals if len(o.candidate.heard) > len(own.heard)),
        _best(o for o in others if o.candidate.term == own.term),
        _best(o for o in others if own.term in o.candidate.term and own.term != o.candidate.term),
        _best(o for o in others if o.candidate.term in own.term and own.term != o.candidate.term),
        _best(pick for pick in scan.picks if pick.candidate.end == own.start),
        _best(pick for pick in scan.picks if pick.candidate.start == own.end),
    )


def _nearby(hopeful: Hopeful, setting: Setting) -> tuple[float, ...]:
    own, scan, neighbours = hopeful.candidate, setting.scan, setting.neighbours
    here = [pick for pick in scan.picks if not pick.candidate.overlaps(own)]
    around = [pick for neighbour in neighbours for pick in neighbour.picks]
    chars = max(40, sum(len(neighbour.sentence.text) for neighbour in neighbours))
    texts = [scan.sentence.text, *(neighbour.sentence.text for neighbour in neighbours)]

    def weight(picks: list[Hopeful]) -> float:
        # One word misjudged five times is one piece of evidence.
        return sum({p.candidate.heard: p.promise for p in picks if p.candidate.heard != own.heard}.values())

    return (
        weight(here) / max(20, len(scan.sentence.text)),
        _best(pick for pick in here if pick.candidate.heard != own.heard),
        weight(around) / chars,
        sum(n.specialist_share * len(n.sentence.text) for n in neighbours) / chars,
        any(own.term in text for text in texts),
        _best(pick for pick in (*here, *around) if own.term in pick.candidate.term),
    )


def _in_draft(hopeful: Hopeful, scan: Scan, usage: Usage) -> tuple[float, ...]:
    own = hopeful.candidate
    left, right = scan.drafted(0, own.start)[-4:], scan.drafted(own.end)[:4]
    place = np.full(2, len(left), np.int32)
    heard, term = usage.in_place(left + right, place, place, [own.heard, own.term])
    return (term[1:] - heard[1:]).sum(), term[2] - heard[2], term[1] - term[0]
