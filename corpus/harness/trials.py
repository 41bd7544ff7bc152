"""Runs a model through the tasks. Each finished trial is a line of a file, so that a run can be taken up again."""

import hashlib
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import scoring
from harness.arms import Arm
from harness.problem import Problem
from harness.providers import APIS, Endpoint, ModelFault
from harness.task import Json, Reply, Task, compact


@dataclass(frozen=True)
class Cell:
    corpus: str
    arm: Arm
    task: Task

    def key(self) -> tuple[str, str, str]:
        return self.corpus, self.arm.name, self.task.name

    def fingerprint(self) -> str:
        """Of what the model is asked. The digest is left out, since it has the time in it."""
        asked = [self.arm.system.removesuffix(self.arm.digest), self.arm.tools, self.task.question]
        return hashlib.sha256(compact(asked).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Run:
    endpoint: Endpoint
    binary: Path
    label: str
    max_turns: int

    def header(self) -> Json:
        """All that must stay the same for two trials to belong in one table."""
        return {
            "label": self.label,
            "model": self.endpoint.model,
            "api": self.endpoint.api,
            "temperature": self.endpoint.temperature,
            "max_tokens": self.endpoint.max_tokens,
            "max_turns": self.max_turns,
            "binary": hashlib.sha256(self.binary.read_bytes()).hexdigest()[:12],
        }


def trial(run: Run, cell: Cell, number: int) -> tuple[Json, list[Json]]:
    """The record of one trial, and its whole conversation."""
    conversation = APIS[run.endpoint.api](run.endpoint, cell.arm, cell.task.question, seed=number)
    usage: list[list[int]] = []
    calls: list[Json] = []
    answer, end = "", "out of turns"
    try:
        for _ in range(run.max_turns):
            turn = conversation.ask()
            usage.append([turn.input, turn.cached, turn.output])
            # Half a list may happen to hold only true names, but it is not the model's answer.
            if turn.cut_short:
                end = "reply too long"
                break
            if not turn.calls:
                answer, end = turn.text, "answered"
                break
            results = [
                (call, Reply("the arguments are not a JSON object", True) if call.malformed else cell.arm.call(call))
                for call in turn.calls
            ]
            calls += [
                {"tool": call.tool, "arguments": call.arguments, "failed": reply.failed} for call, reply in results
            ]
            conversation.give(results)
    except ModelFault as fault:
        end = str(fault)
    record = {
        "corpus": cell.corpus,
        "task": cell.task.name,
        "arm": cell.arm.name,
        "trial": number,
        "asked": cell.fingerprint(),
        "correct": scoring.correct(cell.task, answer),
        "end": end,
        "usage": usage,
        "calls": calls,
        "answer": answer,
    }
    return record, conversation.messages


def tokens(record: Json) -> int:
    return sum(whole + output for whole, _, output in record["usage"])


def run_all(run: Run, cells: Sequence[Cell], trials: int, out: Path, transcripts: Path | None = None) -> None:
    asked = {cell.key(): cell.fingerprint() for cell in cells}
    done = set()
    for earlier in resume(out, run.header()):
        key = (earlier["corpus"], earlier["arm"], earlier["task"])
        if key in asked and earlier.get("asked") != asked[key]:
            raise Problem(f"{out} has trials of {earlier['task']} that were asked in other words; choose another --out")
        done.add((key, earlier["trial"]))
    # A cell's trials are together, and so are an arm's cells, since they share the prefix that a provider caches.
    wanted = [(cell, number) for cell in cells for number in range(1, trials + 1)]
    left = [(c, number) for c, number in wanted if (c.key(), number) not in done]
    print(f"{len(left)} of {len(wanted)} trials to run", file=sys.stderr)
    started = time.monotonic()
    for count, (cell, number) in enumerate(left, 1):
        record, messages = trial(run, cell, number)
        append(out, record)
        if transcripts:
            append(transcripts, {**record, "system": cell.arm.system, "messages": messages})
        minutes = (time.monotonic() - started) / count * (len(left) - count) / 60
        verdict = "right" if record["correct"] else f"wrong ({record['end']})"
        print(
            f"[{count}/{len(left)}] {cell.corpus}/{cell.task.name} {cell.arm.name} #{number}: "
            f"{verdict}, {tokens(record)} tokens; about {minutes:.0f} min left",
            file=sys.stderr,
        )


def append(path: Path, line: Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(line, separators=(",", ":")) + "\n")


def load(path: Path) -> tuple[Json, list[Json]]:
    """A file's header and records. A last line with no end is a write that was cut short, and is left out."""
    lines = []
    for number, line in enumerate(path.read_bytes().split(b"\n")[:-1], 1):
        try:
            lines.append(json.loads(line))
        except ValueError as error:
            raise Problem(f"{path}, line {number}: not JSON ({error})") from error
    if not lines or not isinstance(lines[0], dict) or "model" not in lines[0]:
        raise Problem(f"{path} is not a file of trials: its first line names no model")
    return lines[0], lines[1:]


def resume(path: Path, header: Json) -> list[Json]:
    if not path.exists() or path.stat().st_size == 0 or not load(path)[1]:
        path.unlink(missing_ok=True)
        append(path, header)
    earlier, records = load(path)
    if changes := [f"{key} was {compact(earlier.get(key))}" for key in header if earlier.get(key) != header[key]]:
        raise Problem(f"{path} is of another run ({'; '.join(changes)}); choose another --out")
    with path.open("r+b") as file:
        file.truncate(file.read().rindex(b"\n") + 1)
    return records
