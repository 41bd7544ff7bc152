"""Scores an answer with no judge: it must name all that is true, and nothing else of that type."""

import re

from harness.task import Task

# A version without its `v`, or a word with its hyphens, so that `cart-api-old` is not `cart-api`.
WORD = re.compile(r"v?(\d+(?:\.\d+)+)|(\w+(?:-\w+)*)")


def words(text: str) -> set[str]:
    return {version or word for version, word in WORD.findall(text.lower())}


def plain(reply: str) -> str:
    """Without typographic hyphens, emphasis and separators of thousands, and with a unit apart from its number."""
    text = re.sub("[\u2010\u2011]", "-", reply.lower())
    text = re.sub(r"\b_+|_+\b|(?<=\d),(?=\d{3}(?!\d))", "", text)
    return re.sub(r"(?<=\d)(?=[kmg]i?b\b)", " ", text)


def named(task: Task, reply: str) -> set[str]:
    """What a reply gives as its answer: all after its last `ANSWER:`, or else all of it."""
    *before, answer = re.split(r"\banswer\W{0,2}:", plain(reply))
    answer = re.sub(r"\bnot\W+[\w.-]+", " ", answer)
    found = {word for word in words(answer) if re.fullmatch(task.candidates, word)}
    # "a and b depend on c" is not wrong for repeating c. In a review, the question's names are the choices.
    if task.kind != "review":
        found -= words(task.question)
    # A name that stands alone in the answer's list is given as true, even if it is made up or from the question.
    items = map(words, re.split(r"[,;\n]|\band\b", answer) if before else [])
    alone = {word for item in items if len(item) == 1 for word in item}
    return found | {word for word in alone if "-" in word or re.fullmatch(task.candidates, word)}


def correct(task: Task, reply: str) -> bool:
    return named(task, reply) == set(task.answer)
