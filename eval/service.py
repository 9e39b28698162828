"""The service under load, beside the command: the same answers, and how fast.

python eval/service.py DATA [--requests 2000] [--clients 16]
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil
from bench import Bench, print_table

ASRFIX = [sys.executable, "-m", "asrfix"]


def utterances(bench: Bench, count: int) -> list[str]:
    """Distinct sentences as Whisper wrote them: all the clinical ones, and then human speech."""
    clinical = [part for text in bench.texts("clinical.jsonl") for part in re.findall(r"[^。]+。?", text)]
    distinct = dict.fromkeys(filter(None, map(str.strip, clinical + bench.texts("human-small.jsonl"))))
    distinct |= dict.fromkeys(bench.texts("clean-clinical.txt"))
    return list(islice(cycle(distinct), count))


def by_command(texts: list[str], rules: list[str]) -> tuple[list[str], float]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "in.txt")).write_text("".join(f"{text}\n" for text in texts), "utf-8")
        start = time.perf_counter()
        done = subprocess.run([*ASRFIX, "correct", path, "--context", "none", *rules], capture_output=True, check=True)
        return done.stdout.decode().splitlines(), time.perf_counter() - start


def client(port: int, texts: list[str]) -> list[tuple[str, float]]:
    connection, answers = http.client.HTTPConnection("127.0.0.1", port), []
    for text in texts:
        start = time.perf_counter()
        connection.request("POST", "/v1/correct", json.dumps({"text": text}), {"Content-Type": "application/json"})
        answers.append((json.load(connection.getresponse())["text"], time.perf_counter() - start))
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--requests", type=int, default=2000)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    texts, clients = utterances(Bench(options.data), options.requests), options.clients
    rules = ["--only", "--terms", str(options.data / "terms.tsv")]
    start_up_s = by_command(texts[:1], rules)[1]
    expected, command_s = by_command(texts, rules)
    with psutil.Popen([*ASRFIX, "serve", "--port", "0", *rules], stderr=subprocess.PIPE, text=True) as server:
        try:
            port = next(
                int(match[1]) for line in server.stderr if (match := re.search(r"Listening on \S+?:(\d+)/", line))
            )
            start = time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                shares = list(pool.map(lambda i: client(port, texts[i::clients]), range(clients)))
            service_s, memory = time.perf_counter() - start, server.memory_info().rss
            alone = [seconds for _, seconds in client(port, texts[:: len(texts) // 100])]
        finally:
            server.terminate()
    answers = [shares[i % clients][i // clients] for i in range(len(texts))]
    same = sum(text == wanted for (text, _), wanted in zip(answers, expected, strict=True))
    command_s -= start_up_s
    waits = "median {:.0f} ms, 95th percentile {:.0f} ms"
    rows = [
        ("Answers equal to the command's", f"{same} of {len(texts)}, {len(set(texts))} of them distinct"),
        ("Lines that change", sum(a != b for a, b in zip(texts, expected, strict=True))),
        ("The command, less its start-up", f"{len(texts) / command_s:.1f} a second"),
        ("The service", f"{len(texts) / service_s:.1f} a second, {command_s / service_s:.0%} of the command's"),
        (f"With {clients} clients", waits.format(*np.percentile([1000 * s for _, s in answers], [50, 95]))),
        ("With one client", waits.format(*1000 * np.percentile(alone, [50, 95]))),
        ("Memory", f"{memory / 1e9:.2f} GB"),
    ]
    print_table(("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
