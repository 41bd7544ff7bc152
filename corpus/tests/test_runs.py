"""`corpus/measure model`, with the real server and a scripted provider."""

import json
import os
from unittest.mock import patch

from harness import trials
from harness.task import Json
from tests.support import Case, Provider, openai, tool_call


def competent(request: Json) -> tuple[int, Json]:
    """Asks the server, and repeats what it says. Each trial costs more than the last."""
    last, prompt = request["messages"][-1], 100 * request["seed"]
    if last["role"] == "tool":
        return openai({"content": f"ANSWER: {json.loads(last['content'])['records'][0]['version']}"}, prompt)
    return openai(tool_call("state_query", '{"domain":"services","filter":{"name":"worker"}}'), prompt)


class Runs(Case):
    def model(self, provider: Provider, *more: str, key: str = "") -> tuple[int, str]:
        cell = ["--tasks", "microstack/worker-version", "--arms", "tools"]
        with patch.dict(os.environ, OPENAI_API_KEY=key):
            return self.measure("model", "--url", provider.url, "--model", "m", "--out", self.out, *cell, *more)

    def setUp(self) -> None:
        super().setUp()
        self.out = self.scratch / "run.jsonl"

    def test_an_interrupted_run_goes_on_and_repeats_nothing(self) -> None:
        status, output = self.model(self.provider(lambda r: (403, {}) if r["seed"] == 3 else competent(r)))
        self.assertEqual(status, 2)
        self.assertIn("[2/5] microstack/worker-version tools #2: right, 420 tokens", output)
        with self.out.open("a") as file:
            file.write('{"corpus":"micro')

        provider = self.provider(competent)
        status, output = self.model(provider)
        self.assertEqual(status, 0, output)
        self.assertEqual([body["seed"] for _, _, body in provider.requests], [3, 3, 4, 4, 5, 5])
        self.assertEqual([record["trial"] for record in trials.load(self.out)[1]], [1, 2, 3, 4, 5])
        self.assertIn("| microstack/worker-version | tuning | 5/5, 620 (220 to 1,020) |", output)

    def test_wrong_answers_earn_no_saving(self) -> None:
        _, output = self.model(self.provider(lambda _: openai({"content": "ANSWER: 2.4.0"})))
        self.assertIn("| tools | 0 of 5 | 110 | none right |", output)

    def test_runs_with_other_settings_are_not_mixed(self) -> None:
        provider = self.provider(competent)
        self.model(provider, "--trials", "1")
        status, output = self.model(provider, "--temperature", "1")
        self.assertEqual((status, len(provider.requests)), (2, 2))
        self.assertIn("is of another run (temperature was null)", output)
        with patch("harness.arms.PROMPT", "Guess."):
            self.assertIn("asked in other words", self.model(provider)[1])

    def test_a_run_that_never_began_may_be_corrected(self) -> None:
        self.assertEqual(self.model(self.provider(lambda _: (404, {})), "--model", "misspelt")[0], 2)
        self.assertEqual(self.model(self.provider(competent), "--trials", "1")[0], 0)

    def test_a_key_is_trimmed_and_never_printed(self) -> None:
        provider = self.provider(competent)
        self.assertEqual(self.model(provider, "--trials", "1", key="sesame\r")[0], 0)
        self.assertEqual(provider.requests[0][1]["Authorization"], "Bearer sesame")
        refusal = "error: OPENAI_API_KEY has a character that cannot be in an HTTP header\n"
        self.assertEqual(self.model(provider, key="ses\name"), (2, refusal))

    def test_bad_input_is_named(self) -> None:
        provider = self.provider(competent)
        self.assertIn("no task matches `fleet/nope`", self.model(provider, "--tasks", "fleet/nope")[1])
        self.assertIn("--url must start with", self.model(provider, "--url", "nonsense")[1])
        self.assertIn("the same file", self.model(provider, "--transcripts", str(self.out))[1])
        self.assertIn("not an executable file", self.measure("--binary", self.scratch / "absent")[1])
        self.out.write_text("my notes\n")
        self.assertIn("run.jsonl, line 1: not JSON", self.model(provider)[1])
        self.assertEqual((self.out.read_text(), provider.requests), ("my notes\n", []))
        self.assertIn("is not an empty folder", self.measure("generate", self.scratch)[1])
