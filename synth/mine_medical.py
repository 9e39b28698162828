"""Mine the bundled term lists as `asrfix build-dict` does, then learn the costs of confusions. Resumes.

python synth/mine_medical.py
"""

import json

from asrfix.correct.propose.channel import COUNTS_FILE, count_confusions
from asrfix.dictionary import bundled
from asrfix.dictionary.termlist import read_terms
from asrfix.mining.build import MiningOptions, build_dictionary


def main() -> None:
    mined: set[str] = set()
    for path in sorted((bundled.FOLDER / "terms").glob("*.tsv")):
        terms = [term for term in read_terms(path) if term.text not in mined]
        mined.update(term.text for term in terms)
        target = bundled.FOLDER / "mined" / f"{path.stem}.txt"
        harvest = build_dictionary(terms, target, MiningOptions(voices=("openjtalk",)))
        print(target.name, len(harvest.entries), "new", *harvest.failures, sep="\t")
    counts = count_confusions(bundled.bundled_entries())
    COUNTS_FILE.write_text(json.dumps(counts, indent=0, sort_keys=True) + "\n", "utf-8")


if __name__ == "__main__":
    main()
