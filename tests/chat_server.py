"""A chat server on loopback that answers as a test tells it to."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    content: str = ""
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""  # in place of a completion


def replacing(**words):
    def answer(lines):
        text = "\n".join(lines)
        for heard, term in words.items():
            text = text.replace(heard, term)
        return Reply(text)

    return answer


@contextlib.contextmanager
def chat_server(answer=None, *, greeting=lambda request: Reply("OK"), models=("tiny-llm",)):
    """`answer` gets the lines of each request. The server keeps them as `asked`, and whole requests as `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send(Reply(body=json.dumps({"data": [{"id": name} for name in models]}).encode()))

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append(request | {"headers": dict(self.headers), "path": self.path})
            if len(request["messages"]) == 1:
                self.send(greeting(server.requests[-1]))
            else:
                server.asked.append(lines := request["messages"][-1]["content"].split("\n"))
                self.send(server.answer(lines))

        def send(self, reply):
            choice = {"finish_reason": reply.finish_reason, "message": {"content": reply.content}}
            body = reply.body or json.dumps({"choices": [choice]}).encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(body), **reply.headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests, server.asked = answer or replacing(), [], []
        server.url, server.closing = f"http://127.0.0.1:{server.server_port}/v1", threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
