"""The fitted decision for one language model, as plain JSON."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from lightgbm.basic import LightGBMError

from asrfix.correct import context, evidence, weighing
from asrfix.correct.trees import Trees, chance, odds
from asrfix.correct.weighing import Contender, lm_evidence
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.io.writing import write_atomically
from asrfix.models.hub import home

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data/calibrations"
_STAGES = {"screen": evidence.NAMES, "context": context.NAMES, "likelihood": weighing.NAMES}


@dataclass(frozen=True)
class Calibration:
    lm: str
    screen: Trees
    context: Trees
    likelihood: Trees
    threshold: float
    is_safe: bool  # False if no threshold met the limits on harm
    held_out: Mapping[str, float]  # what the threshold gave on examples that were not fitted on

    def confidences(self, contenders: Sequence[Contender], lm_weight: float = 1.0) -> list[float]:
        confidences = np.array([contender.probability for contender in contenders])
        weighed = [i for i, contender in enumerate(contenders) if contender.as_term]
        shift = self.likelihood.log_odds(lm_evidence([contenders[i] for i in weighed]))
        confidences[weighed] = chance(odds(confidences[weighed]) + lm_weight * shift)
        return confidences.tolist()

    def save(self, path: Path) -> None:
        fields = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        fields |= {stage: fields.pop(stage).text.split("\n") for stage in _STAGES}
        write_atomically(path, json.dumps({"format": FORMAT_VERSION, **fields}, indent=1).encode())


def own_calibration_file(fingerprint: str) -> Path:
    return home("calibrations") / f"{fingerprint}.json"


def find_calibration(fingerprint: str) -> Calibration | None:
    """The one fitted on this machine for these weights, or else the one that ships."""
    paths = (own_calibration_file(fingerprint), SHIPPED / f"{fingerprint}.json")
    return next((_read(path) for path in paths if path.exists()), None)


def _read(path: Path) -> Calibration:
    try:
        fields = json.loads(read_bytes(path))
        if fields.pop("format") != FORMAT_VERSION:
            raise AsrfixError(f"A newer asrfix wrote {path}. Upgrade asrfix, or run `asrfix calibrate`.")
        stages = {stage: Trees("\n".join(fields[stage])) for stage in _STAGES}
        if any(stages[stage].names != names for stage, names in _STAGES.items()):
            raise ValueError("other evidence")
        return Calibration(**fields | stages)
    except (ValueError, KeyError, TypeError, LightGBMError) as error:
        raise AsrfixError(f"{path} is damaged. Delete it, or run `asrfix calibrate`.") from error
