"""The LLM table of docs/benchmarks.md, from recorded answers that DATA's replay server gives.

python eval/llm.py DATA
"""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from accuracy import HEADER, SCORES, by_call
from bench import Bench, print_table

from asrfix import Corrector


def rows(bench: Bench, corrector: Corrector) -> Iterator[list[object]]:
    recorded = {item["text"]: item["answer"] for item in bench.items("llm/answers.jsonl")}
    methods = {
        "without": by_call(corrector.with_rewriter(None)),
        "unchecked": lambda items: [recorded.get(item["text"], item["text"]) for item in items],
        "checked": by_call(corrector),
    }
    harmful = bench.items("llm/harmful.jsonl")
    outputs = zip(harmful, methods["checked"](harmful), strict=True)
    yield ["Harmful answers taken", sum(text not in (item["text"], item["reference"]) for item, text in outputs)]
    for name in ("clinical.jsonl", "spoken.jsonl"):
        for label, method in methods.items():
            start, outputs = time.perf_counter(), method(items := bench.items(name))
            seconds, figures = time.perf_counter() - start, bench.scorer.score(items, outputs)
            yield [f"{name}, {label}", *(figures[score] for score in SCORES), f"{seconds:.1f}"]


def main(folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    replay, *answers = (folder / "llm" / name for name in ("replay.py", "answers.jsonl", "harmful.jsonl"))
    with subprocess.Popen([sys.executable, replay, str(port), *answers]) as server:
        try:
            time.sleep(1)
            corrector = Corrector.load(llm=f"http://127.0.0.1:{port}/v1")
            print_table(("Set", *HEADER, "Seconds"), rows(Bench(folder), corrector))
        finally:
            server.terminate()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
