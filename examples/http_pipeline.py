"""A live call over HTTP, with the standard library alone: each line of input is an utterance.

asrfix serve
python examples/http_pipeline.py http://127.0.0.1:8000 < examples/transcript.txt
"""

import json
import os
import sys
import time
from collections import deque
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

RETRIES = 5
DIRECT = build_opener(ProxyHandler({}))  # patients' words must not pass through the office's web proxy


def correct(address: str, text: str, context: list[str], retries: int = RETRIES) -> dict:
    body = json.dumps({"text": text, "context": context}).encode()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {os.environ.get('ASRFIX_TOKEN', '')}"}
    try:
        with DIRECT.open(Request(f"{address}/v1/correct", body, headers), timeout=60) as response:
            return json.load(response)
    except HTTPError as error:
        if error.code != 503 or not retries:
            raise
        time.sleep(int(error.headers.get("Retry-After", 1)))
        return correct(address, text, context, retries - 1)


def main(address: str) -> None:
    earlier: deque[str] = deque(maxlen=6)  # the service keeps nothing, so the caller holds the context
    for line in sys.stdin:
        answer = correct(address, line.strip(), list(earlier))
        earlier.append(line.strip())
        print(answer["text"], flush=True)
        for edit in answer["edits"]:
            if edit["action"] == "suggest":
                print(f"  要確認: {edit['heard']} → {edit['term']}")


if __name__ == "__main__":
    main(sys.argv[1])
