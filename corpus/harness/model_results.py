"""The tables for one file of trials. Answers are scored again here, so that one rule scores every run."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from harness import scoring, trials
from harness.arms import ARMS
from harness.pages import table
from harness.problem import Problem
from harness.task import Corpus, Json


def section(path: Path, corpora: Sequence[Corpus]) -> list[str]:
    header, records = trials.load(path)
    tasks = {f"{corpus.name}/{task.name}": task for corpus in corpora for task in corpus.tasks}
    cells: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)
    for record in records:
        name = f"{record['corpus']}/{record['task']}"
        if name not in tasks:
            raise Problem(f"{path} has trials of {name}, which is not a task")
        cells[name, record["arm"]].append({**record, "correct": scoring.correct(tasks[name], record["answer"])})
    arms = [arm for arm in ARMS if any(arm == ran for _, ran in cells)]
    names = [name for name in tasks if any(name == ran for ran, _ in cells)]
    temperature = "the provider's" if header["temperature"] is None else header["temperature"]
    return [
        f"### {header['model']}: {path.stem}",
        f"{header['label']}\nTemperature {temperature}, at most {header['max_turns']} turns of {header['max_tokens']} "
        "tokens. Tokens are the provider's counts, and compare only within one model.",
        table(
            ["Arm", "Right", "Median tokens", "Tokens per right answer", "Calls that failed", "No answer"],
            ([arm, *summary([r for name in names for r in cells[name, arm]])] for arm in arms),
        ),
        "Right answers, then the median tokens of all trials (least to most):",
        table(
            ["Task", "Set", *arms],
            ([name, tasks[name].split, *(cell(cells[name, arm]) for arm in arms)] for name in names),
        ),
    ]


def summary(records: list[Json]) -> list[str]:
    right = sum(record["correct"] for record in records)
    spent = [trials.tokens(record) for record in records]
    calls = [call for record in records for call in record["calls"]]
    ends = Counter(record["end"] for record in records if record["end"] != "answered")
    return [
        f"{right} of {len(records)}",
        f"{median(spent):,.0f}",
        f"{sum(spent) / right:,.0f}" if right else "none right",
        f"{sum(call['failed'] for call in calls)} of {len(calls)}",
        ", ".join(f"{number} {end}" for end, number in sorted(ends.items())) or "0",
    ]


def cell(records: list[Json]) -> str:
    if not records:
        return "not run"
    spent = [trials.tokens(record) for record in records]
    right = sum(record["correct"] for record in records)
    return f"{right}/{len(records)}, {median(spent):,.0f} ({min(spent):,} to {max(spent):,})"
