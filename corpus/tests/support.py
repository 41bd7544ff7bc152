"""A scratch folder for each test, and a provider on loopback that answers from a script."""

import io
import json
import tempfile
import threading
import unittest
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from email.message import Message
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from harness.__main__ import main
from harness.task import Json


class Provider(HTTPServer):
    def __init__(self, answer: Callable[[Json], tuple[int, Json]]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer = answer
        self.retry_after = "0"
        self.requests: list[tuple[str, Message, Json]] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class Handler(BaseHTTPRequestHandler):
    server: Provider

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        status, answer = self.server.answer(body)
        self.send_response(status)
        self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the tests' output quiet."""


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def provider(self, answer: Callable[[Json], tuple[int, Json]]) -> Provider:
        provider = self.enterContext(Provider(answer))
        threading.Thread(target=provider.serve_forever, args=[0.01]).start()
        self.addCleanup(provider.shutdown)
        return provider

    def replaying(self, *answers: tuple[int, Json]) -> Provider:
        left = iter(answers)
        return self.provider(lambda _: next(left))

    def measure(self, *arguments: object) -> tuple[int, str]:
        """The exit status of `corpus/measure`, and all that it printed."""
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(output):
            return main(list(map(str, arguments))), output.getvalue()


def openai(message: Json, prompt: int = 100, cached: int = 0, output: int = 10) -> tuple[int, Json]:
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "prompt_tokens_details": {"cached_tokens": cached}}
    return 200, {"choices": [{"message": {"role": "assistant", "content": None, **message}}], "usage": usage}


def tool_call(name: str, arguments: str) -> Json:
    return {"tool_calls": [{"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}]}
