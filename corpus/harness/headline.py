"""The figure that the README repeats: the fleet's questions about drift, with its `[digest]` table and without."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from harness.measurement import Measurement, measure
from harness.pages import table

ARMS = ("digest", "digest+tools")


@dataclass(frozen=True)
class Headline:
    tuned: Measurement
    default: Measurement

    def share(self, measured: Measurement, arm: str) -> str:
        rows = measured.rows
        return f"{sum(row.others[arm].tokens for row in rows) / sum(row.cold.tokens for row in rows):.0%}"

    def blocks(self) -> list[str]:
        layouts = {"Without sample rows, as the fleet's `[digest]` sets": self.tuned, "The default": self.default}
        return [
            "### The headline",
            f"The share of cold's tokens on the {len(self.tuned.rows)} broad tasks that the digest can answer. "
            "All are about drift.",
            table(
                ["Digest", *ARMS],
                ([name, *(self.share(measured, arm) for arm in ARMS)] for name, measured in layouts.items()),
            ),
        ]

    def phrases(self) -> list[str]:
        """What the README must say."""
        return [
            f"{self.share(self.default, 'digest')} of the tokens",
            f"{self.share(self.tuned, 'digest')} without its sample rows",
            f"{self.share(self.default, 'digest+tools')} and {self.share(self.tuned, 'digest+tools')} with the tools",
        ]

    def lacking_in(self, readme: str) -> list[str]:
        plain = " ".join(readme.replace("*", "").split())
        return [phrase for phrase in self.phrases() if not re.search(rf"\b{re.escape(phrase)}", plain)]


def headline(binary: Path, fleet: Measurement) -> Headline:
    rows = [row for row in fleet.rows if row.task.kind == "broad" and "digest" in row.others]
    folder = fleet.corpus.folder
    settings = (folder / "state-rag.toml").read_text(encoding="utf-8")
    (folder / "default.toml").write_text(re.sub(r"(?m)^\[digest\]\n(.+\n)*", "", settings), encoding="utf-8")
    default = replace(fleet.corpus, flags=["--config", "default.toml"], tasks=[row.task for row in rows])
    return Headline(replace(fleet, rows=rows), measure(binary, default))
