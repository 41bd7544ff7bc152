"""The expected shapes are those of the types in OpenAI's and Anthropic's own Python packages."""

from pathlib import Path
from unittest.mock import patch

from harness import cold, corpora, trials
from harness.arms import Arm
from harness.problem import Problem
from harness.providers import Endpoint
from harness.task import Json
from tests.support import Case, Provider, openai, tool_call

GREP = '{"pattern":"worker","path":"processes.txt"}'
ANSWER = openai({"content": "ANSWER: 2.3.0"}, prompt=150, cached=100, output=5)


class Providers(Case):
    def setUp(self) -> None:
        super().setUp()
        demo = corpora.demo(self.scratch)
        arm = Arm("cold", "Be brief.", cold.TOOLS, cold.Files(self.scratch / "raw").call)
        self.cell = trials.Cell("microstack", arm, next(task for task in demo.tasks if task.name == "worker-version"))

    def trial(self, provider: Provider, api: str = "openai") -> Json:
        endpoint = Endpoint(api, provider.url, "small", key="sesame", max_tokens=64, backoff=0)
        return trials.trial(trials.Run(endpoint, Path(), "", max_turns=2), self.cell, 3)[0]

    def test_openai_counts_cached_tokens_within_the_prompt(self) -> None:
        provider = self.replaying(openai(tool_call("grep", GREP)), ANSWER)
        record = self.trial(provider)
        self.assertEqual((record["correct"], record["usage"]), (True, [[100, 0, 10], [150, 100, 5]]))
        self.assertEqual(trials.tokens(record), 265)

        path, headers, body = provider.requests[1]
        self.assertEqual((path, headers["Authorization"]), ("/v1/chat/completions", "Bearer sesame"))
        self.assertEqual((body["model"], body["max_completion_tokens"], body["seed"]), ("small", 64, 3))
        self.assertNotIn("temperature", body)
        self.assertEqual(body["tools"][2]["type"], "function")
        self.assertEqual(body["tools"][2]["function"]["parameters"]["required"], ["pattern"])
        self.assertEqual([message["role"] for message in body["messages"]], ["system", "user", "assistant", "tool"])
        self.assertEqual(body["messages"][3]["tool_call_id"], "c1")
        self.assertIn("worker 2.3.0", body["messages"][3]["content"])

    def test_anthropic_counts_cached_tokens_beside_the_input(self) -> None:
        uses = [
            {"type": "tool_use", "id": "u1", "name": "grep", "input": {"pattern": "worker"}},
            {"type": "tool_use", "id": "u2", "name": "read", "input": {"path": "nowhere"}},
        ]
        first = {"input_tokens": 20, "cache_creation_input_tokens": 80, "cache_read_input_tokens": None}
        second = {"input_tokens": 70, "cache_read_input_tokens": 80}
        provider = self.replaying(
            (200, {"content": uses, "usage": {**first, "output_tokens": 10}}),
            (200, {"content": [{"type": "text", "text": "ANSWER: 2.3.0"}], "usage": {**second, "output_tokens": 5}}),
        )
        record = self.trial(provider, "anthropic")
        self.assertEqual((record["correct"], record["usage"]), (True, [[100, 0, 10], [150, 80, 5]]))

        path, headers, body = provider.requests[1]
        self.assertEqual(path, "/v1/messages")
        self.assertEqual((headers["x-api-key"], headers["anthropic-version"]), ("sesame", "2023-06-01"))
        self.assertEqual((body["system"], body["max_tokens"]), ("Be brief.", 64))
        self.assertEqual(body["tools"][2]["input_schema"]["required"], ["pattern"])
        _, assistant, user = body["messages"]
        self.assertEqual((assistant, user["role"]), ({"role": "assistant", "content": uses}, "user"))
        results = [(block["type"], block["tool_use_id"], block["is_error"]) for block in user["content"]]
        self.assertEqual(results, [("tool_result", "u1", False), ("tool_result", "u2", True)])

    def test_the_model_is_told_of_arguments_that_are_not_json(self) -> None:
        provider = self.replaying(openai(tool_call("list", "{oops")), ANSWER)
        self.assertTrue(self.trial(provider)["calls"][0]["failed"])
        self.assertIn("not a JSON object", provider.requests[1][2]["messages"][3]["content"])

    def test_a_model_that_never_answers_or_fills_its_context_is_wrong(self) -> None:
        searching = openai(tool_call("grep", GREP))
        full = (400, {"error": {"type": "exceed_context_size_error"}})
        for last, end, tokens in [(searching, "out of turns", 220), (full, "context full", 110)]:
            record = self.trial(self.replaying(searching, last))
            self.assertEqual((record["correct"], record["end"], trials.tokens(record)), (False, end, tokens))

    def test_a_reply_that_was_cut_short_is_no_answer(self) -> None:
        usage = {"prompt_tokens": 1, "completion_tokens": 64, "input_tokens": 1, "output_tokens": 64}
        cut: dict[str, Json] = {
            "openai": {"choices": [{"message": {"content": "2.3.0 or"}, "finish_reason": "length"}]},
            "anthropic": {"content": [{"type": "text", "text": "2.3.0 or"}], "stop_reason": "max_tokens"},
        }
        for api, body in cut.items():
            record = self.trial(self.replaying((200, {**body, "usage": usage})), api)
            self.assertEqual((record["correct"], record["end"], trials.tokens(record)), (False, "reply too long", 65))

    def test_a_busy_provider_is_asked_again(self) -> None:
        self.assertTrue(self.trial(self.replaying((429, {}), (503, {}), ANSWER))["correct"])

    def test_it_waits_as_long_as_the_provider_asks(self) -> None:
        provider = self.replaying((429, {}), ANSWER)
        provider.retry_after = "60"
        with patch("harness.providers.time") as clock:
            self.trial(provider)
        self.assertEqual([made.args for made in clock.sleep.call_args_list], [(0,), (60,)])

    def test_a_provider_s_failure_is_an_error_and_not_a_wrong_answer(self) -> None:
        with self.assertRaisesRegex(Problem, r"HTTP 401: .*bad key \*\*\*"):
            self.trial(self.replaying((401, {"error": "bad key sesame"})))
        with self.assertRaisesRegex(Problem, "not answer in the openai format.*usage"):
            self.trial(self.replaying((200, {"choices": ANSWER[1]["choices"]})))
        for answer, cause in [
            (openai({"content": "2.3.0"}, prompt=0), "counts no tokens"),
            ((200, {**ANSWER[1], "usage": {"prompt_tokens": None, "completion_tokens": None}}), "counts no tokens"),
            ((400, {"error": "Failed to parse the request body"}), "HTTP 400"),
            ((200, {"error": "no credit for sesame"}), r"no credit for \*\*\*"),
        ]:
            with self.assertRaisesRegex(Problem, cause):
                self.trial(self.replaying(*[answer] * 4))

    def test_content_may_come_in_parts(self) -> None:
        self.assertTrue(self.trial(self.replaying(openai({"content": [{"type": "text", "text": "2.3.0"}]})))["correct"])
