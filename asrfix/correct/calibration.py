"""How much say one language model has beyond its veto, as plain JSON."""

import dataclasses
import functools
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from asrfix.correct.candidate import Candidate
from asrfix.correct.features.masked_lm import likelihood_features, likelihood_gain
from asrfix.correct.options import Thresholds
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.io.writing import write_atomically
from asrfix.models.hub import home

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
SHIPPED = Path(__file__).parent / "data/calibrations"
# A general model pays this much for a term's rare kanji. Past it, the words as heard are the likelier reading.
_RARE_SPELLING_NATS, _LOGIT_PER_NAT = 5.0, 0.4
_COMMON_ZIPF = 3.0


@dataclass(frozen=True)
class Calibration:
    """The default is for a model that nobody has measured."""

    lm: str = ""
    weights: Mapping[str, float] = field(default_factory=dict)  # of the likelihood features
    threshold: float = Thresholds.apply
    is_safe: bool = True  # False if no threshold met the limits on harm
    held_out: Mapping[str, float] = field(default_factory=dict)  # what the threshold gave on examples not fitted on

    def may_raise(self, candidate: Candidate) -> bool:
        """A general model dislikes any rare spelling, right or wrong. So even a measured one counts only against
        a common word."""
        return bool(self.weights) and candidate.features["heard_zipf"] >= _COMMON_ZIPF

    def shift(self, candidate: Candidate) -> float:
        """What the likelihoods add to the logit of the confidence."""
        if not self.weights:
            return min(0.0, _LOGIT_PER_NAT * (likelihood_gain(candidate) + _RARE_SPELLING_NATS))
        shift = sum(self.weights[name] * value for name, value in likelihood_features(candidate).items())
        return shift if self.may_raise(candidate) else min(0.0, shift)

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps({"format": FORMAT_VERSION, **dataclasses.asdict(self)}, indent=1).encode())


def own_calibration_file(fingerprint: str, version: int = FORMAT_VERSION) -> Path:
    """Each format has a name of its own, so that refitting leaves an earlier release its file."""
    return home("calibrations") / (f"{fingerprint}.json" if version == 1 else f"{fingerprint}.v{version}.json")


def find_calibration(fingerprint: str) -> Calibration:
    """The one fitted on this machine for these weights, or else the one that ships, or else the default."""
    if (own := own_calibration_file(fingerprint)).exists():
        return _read(own, Calibration())
    shipped = SHIPPED / f"{fingerprint}.json"
    calibration = _read(shipped, Calibration()) if shipped.exists() else Calibration()
    return _read(first, calibration) if (first := own_calibration_file(fingerprint, 1)).exists() else calibration


def _read(path: Path, default: Calibration) -> Calibration:
    try:
        fields = json.loads(read_bytes(path))
        version = fields.pop("format")
        if version > FORMAT_VERSION:
            raise AsrfixError(f"A newer asrfix wrote {path}. Upgrade asrfix, or run `asrfix calibrate`.")
        if version == FORMAT_VERSION:
            return Calibration(**fields)
        # Its trees weigh evidence that is no longer gathered. What it found out about harm still holds.
        _say_how_to_refit(path)
        threshold = max(default.threshold, fields["threshold"])
        return dataclasses.replace(default, threshold=threshold, is_safe=fields["is_safe"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise AsrfixError(f"{path} is damaged. Delete it, or run `asrfix calibrate`.") from error


@functools.cache
def _say_how_to_refit(path: Path) -> None:
    log.warning(
        "%s was fitted by an earlier asrfix, and only its threshold and its verdict on harm are used. "
        "`asrfix calibrate` refits, with the same --lm and any pairs of your own.",
        path,
    )
