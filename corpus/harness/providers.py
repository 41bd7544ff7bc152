"""The two wire formats. Each keeps one conversation, and reports usage from the provider's own counters."""

import json
import time
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from http.client import HTTPException

from harness.arms import Arm
from harness.problem import Problem
from harness.task import Call, Json, Reply

ATTEMPTS = 4
LONGEST_PAUSE = 300
# What llama.cpp, OpenAI, vLLM and Anthropic say when the context is full, and llama.cpp when it cannot read a call.
MODEL_FAULTS = {
    "context full": ("exceed_context_size", "context_length_exceeded", "maximum context length", "prompt is too long"),
    "malformed call": ("Failed to parse input at pos", "Failed to parse tool call"),
}


@dataclass(frozen=True)
class Endpoint:
    api: str
    url: str
    model: str
    key: str = field(default="", repr=False)
    temperature: float | None = None
    max_tokens: int = 1024
    timeout: float = 600
    backoff: float = 2


@dataclass(frozen=True)
class Turn:
    text: str
    calls: list[Call]
    # `input` is the whole context, of which `cached` is a part.
    input: int
    cached: int
    output: int
    cut_short: bool

    def __post_init__(self) -> None:
        if not all(type(count) is int for count in (self.input, self.cached, self.output)) or self.input <= 0:
            raise ValueError("its usage counts no tokens")


class ModelFault(Exception):
    """The request failed because of what the model did, so the trial counts as wrong."""


class Conversation(ABC):
    def __init__(self, endpoint: Endpoint, arm: Arm, question: str, seed: int) -> None:
        self.endpoint, self.arm, self.seed = endpoint, arm, seed
        self.messages: list[Json] = [{"role": "user", "content": question}]

    def ask(self) -> Turn:
        try:
            return self._ask()
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            cause = self._redacted(f"{type(error).__name__}: {error}")
            raise Problem(f"{self.endpoint.url} did not answer in the {self.endpoint.api} format ({cause})") from error

    def _redacted(self, text: str) -> str:
        return (text.replace(self.endpoint.key, "***") if self.endpoint.key else text)[:300]

    @abstractmethod
    def _ask(self) -> Turn: ...

    @abstractmethod
    def give(self, results: list[tuple[Call, Reply]]) -> None: ...

    def _post(self, path: str, headers: dict[str, str], body: Json) -> Json:
        endpoint = self.endpoint
        body = {"model": endpoint.model, **body}
        if endpoint.temperature is not None:
            body["temperature"] = endpoint.temperature
        url = endpoint.url.rstrip("/") + path
        request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
        for name, value in headers.items():
            request.add_unredirected_header(name, value)
        asked_pause = 0
        for attempt in range(ATTEMPTS):
            time.sleep(max(endpoint.backoff * (2**attempt - 1), asked_pause))
            try:
                with urllib.request.urlopen(request, timeout=endpoint.timeout) as response:
                    answer = dict(json.load(response))
                if not answer.get("error"):
                    return answer
                cause = json.dumps(answer["error"])
            except urllib.error.HTTPError as error:
                with error:
                    text = error.read().decode(errors="replace")
                for fault, signs in MODEL_FAULTS.items():
                    if any(sign in text for sign in signs):
                        raise ModelFault(fault) from error
                cause = f"HTTP {error.code}: {text}"
                pause = error.headers.get("Retry-After", "")
                asked_pause = min(int(pause), LONGEST_PAUSE) if pause.isdecimal() else 0
                if error.code not in (408, 429) and error.code < 500:
                    break
            except (OSError, HTTPException) as error:
                cause = str(error)
        raise Problem(f"{url}: {self._redacted(cause)}")


class OpenAI(Conversation):
    def _ask(self) -> Turn:
        body: Json = {
            "messages": [{"role": "system", "content": self.arm.system}, *self.messages],
            "max_completion_tokens": self.endpoint.max_tokens,
            "seed": self.seed,
        }
        if self.arm.tools:
            functions = [
                {"name": tool["name"], "description": tool["description"], "parameters": tool["inputSchema"]}
                for tool in self.arm.tools
            ]
            body["tools"] = [{"type": "function", "function": function} for function in functions]
        key = self.endpoint.key
        response = self._post("/chat/completions", {"Authorization": f"Bearer {key}"} if key else {}, body)
        choice, usage = response["choices"][0], response["usage"]
        message, cut_short = choice["message"], choice.get("finish_reason") == "length"
        self.messages.append(message)
        calls = [parse_call(call) for call in message.get("tool_calls") or []]
        cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        text = message.get("content") or ""
        if not isinstance(text, str):
            text = "\n".join(part["text"] for part in text if part["type"] == "text")
        return Turn(text, calls, usage["prompt_tokens"], cached, usage["completion_tokens"], cut_short)

    def give(self, results: list[tuple[Call, Reply]]) -> None:
        self.messages += [{"role": "tool", "tool_call_id": call.id, "content": reply.text} for call, reply in results]


class Anthropic(Conversation):
    def _ask(self) -> Turn:
        body: Json = {"system": self.arm.system, "messages": self.messages, "max_tokens": self.endpoint.max_tokens}
        if self.arm.tools:
            body["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["inputSchema"]}
                for tool in self.arm.tools
            ]
        key = {"x-api-key": self.endpoint.key} if self.endpoint.key else {}
        response = self._post("/messages", {"anthropic-version": "2023-06-01", **key}, body)
        blocks, usage = response["content"], response["usage"]
        self.messages.append({"role": "assistant", "content": blocks})
        calls = [Call(block["name"], block["input"], block["id"]) for block in blocks if block["type"] == "tool_use"]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        # Unlike OpenAI's `prompt_tokens`, `input_tokens` leaves out what was read from or written to the cache.
        cached = usage.get("cache_read_input_tokens") or 0
        whole = usage["input_tokens"] + cached + (usage.get("cache_creation_input_tokens") or 0)
        return Turn(text, calls, whole, cached, usage["output_tokens"], response.get("stop_reason") == "max_tokens")

    def give(self, results: list[tuple[Call, Reply]]) -> None:
        blocks = [
            {"type": "tool_result", "tool_use_id": call.id, "content": reply.text, "is_error": reply.failed}
            for call, reply in results
        ]
        self.messages.append({"role": "user", "content": blocks})


APIS: dict[str, type[Conversation]] = {"openai": OpenAI, "anthropic": Anthropic}


def parse_call(call: Json) -> Call:
    """OpenAI's arguments are text that the model wrote, and need not be JSON."""
    try:
        arguments = json.loads(call["function"]["arguments"] or "{}")
    except (ValueError, RecursionError):
        arguments = None
    readable = isinstance(arguments, dict)
    return Call(call["function"]["name"], arguments if readable else {}, call["id"], malformed=not readable)
