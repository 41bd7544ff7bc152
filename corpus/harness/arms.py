"""What each arm starts with. The scripted agent and the model get exactly the same."""

from collections.abc import Callable
from dataclasses import dataclass

from harness import cold
from harness.server import Server
from harness.task import Call, Corpus, Json, Reply, call

ARMS = ("cold", "digest", "tools", "digest+tools")
PROMPT = (
    "You answer a question about a running system. Do not guess. "
    "End with a line that starts with ANSWER: and has only what was asked for."
)


@dataclass(frozen=True)
class Arm:
    name: str
    system: str
    tools: list[Json]
    call: Callable[[Call], Reply]
    digest: str = ""


def arms(corpus: Corpus, server: Server) -> list[Arm]:
    digest = server.call(call("state_onboard")).text
    instructed = f"{PROMPT}\n\n{server.instructions}"
    return [
        Arm("cold", PROMPT, cold.TOOLS, cold.Files(corpus.folder / "raw").call),
        Arm("digest", f"{PROMPT}\n\n{digest}", [], lambda _: Reply("there are no tools", failed=True), digest),
        Arm("tools", instructed, server.tools, server.call),
        Arm("digest+tools", f"{instructed}\n\n{digest}", server.tools, server.call, digest),
    ]
