"""Scores an answer with no judge: it must name all that is true, and nothing else of that type."""

import re

from harness.task import Task

# A version without its `v`, or a word with its hyphens, so that `cart-api-old` is not `cart-api`.
WORD = re.compile(r"v?(\d+(?:\.\d+)+)|(\w+(?:-\w+)*)")


def words(text: str) -> set[str]:
    return {version or word for version, word in WORD.findall(text.lower())}


def named(task: Task, reply: str) -> set[str]:
    """What a reply gives as its answer: all after its last `ANSWER:`, or else all of it."""
    answer = re.split(r"(?i)\banswer\W{0,2}:", reply)[-1]
    found = {word for word in words(answer) if re.fullmatch(task.candidates, word)}
    # "a and b depend on c" is not wrong for repeating c. In a review, the question's names are the choices.
    return found if task.kind == "review" else found - words(task.question)


def correct(task: Task, reply: str) -> bool:
    return named(task, reply) == set(task.answer)
