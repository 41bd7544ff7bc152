"""Holds the server's reconcile against what was planted."""

import json
from collections import Counter
from dataclasses import dataclass

from harness.problem import Problem
from harness.scoring import words
from harness.server import Server
from harness.task import Call, Corpus, call


@dataclass(frozen=True)
class Audit:
    missed: list[str]
    # Anything reported that was not planted. `decoys` are those among them that were laid as bait.
    false: list[str]
    decoys: list[str]
    unknown: list[str]

    def faults(self) -> list[str]:
        found = [("missed", self.missed), ("not planted", self.false), ("unknown", self.unknown)]
        return [f"{what}: {item}" for what, items in found for item in items]


def audit(corpus: Corpus, server: Server) -> Audit:
    reported: Counter[str] = Counter()
    unknown: set[str] = set()
    following: Call | None = call("state_reconcile")
    while following:
        reply = server.call(following)
        if reply.failed:
            raise Problem(f"state_reconcile failed on {corpus.name}: {reply.text}")
        page = json.loads(reply.text)
        reported.update(f"{item['kind']} {item['domain']} {item['key']}" for item in page.get("drift", []))
        unknown |= {f"{part['domain']}: {part['cause']}" for part in page.get("unknown", [])}
        following = Call(page["next"]["tool"], page["next"]["arguments"]) if "next" in page else None
    planted = Counter(f"{drift.kind} {drift.domain} {drift.key}" for drift in corpus.drifts)
    false = sorted(reported - planted)
    decoys = [decoy for decoy in corpus.decoys if any(decoy in words(item) for item in false)]
    return Audit(sorted(planted - reported), false, decoys, sorted(unknown))
