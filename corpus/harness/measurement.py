"""The scripted measurement of one corpus, and the sums that are drawn from it."""

from dataclasses import dataclass
from pathlib import Path

from harness.arms import ARMS, arms
from harness.audit import Audit, audit
from harness.cold import Files
from harness.scripted import Cost, cheapest
from harness.server import Server
from harness.task import Corpus, Task
from harness.tokens import count


@dataclass(frozen=True)
class Row:
    task: Task
    cold: Cost
    # The other arms, without those that cannot get the evidence.
    others: dict[str, Cost]

    def of(self, arm: str) -> Cost | None:
        return self.cold if arm == "cold" else self.others.get(arm)

    def winner(self) -> str:
        return min((cost.tokens, index, arm) for index, arm in enumerate(ARMS) if (cost := self.of(arm)))[2]


@dataclass(frozen=True)
class Measurement:
    corpus: Corpus
    audit: Audit
    raw_tokens: int
    rows: list[Row]

    def pairs(self, kind: str, arm: str) -> list[tuple[Cost, Cost]]:
        """An arm's cost beside cold's, for each task of a kind that the arm can answer."""
        return [(row.others[arm], row.cold) for row in self.rows if row.task.kind == kind and arm in row.others]

    def tasks(self, kind: str) -> int:
        return sum(row.task.kind == kind for row in self.rows)


def measure(binary: Path, corpus: Corpus) -> Measurement:
    with Server(binary, corpus) as server:
        cold, *others = arms(corpus, server)
        rows = []
        for task in corpus.tasks:
            baseline = cheapest(cold, task)
            assert baseline
            rows.append(Row(task, baseline, {arm.name: cost for arm in others if (cost := cheapest(arm, task))}))
        raw_tokens = sum(map(count, Files(corpus.folder / "raw").texts.values()))
        return Measurement(corpus, audit(corpus, server), raw_tokens, rows)
