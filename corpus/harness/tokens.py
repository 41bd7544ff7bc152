"""o200k_base, with the ranks that the project's Rust tests use. tiktoken itself would download them."""

import base64
from functools import cache

import tiktoken

from harness.programs import crate_folder

# The encoding's own rule for splitting text before it is merged. It is part of its definition.
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LEAD, CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
PIECES = [
    f"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}",
    f"{LEAD}{UPPER}+{LOWER}*{CONTRACTION}",
    r"\p{N}{1,3}",
    r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
    r"\s*[\r\n]+",
    r"\s+(?!\S)",
    r"\s+",
]


@cache
def encoding() -> tiktoken.Encoding:
    lines = (crate_folder("tiktoken-rs") / "assets/o200k_base.tiktoken").read_bytes().splitlines()
    ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, lines)}
    return tiktoken.Encoding("o200k_base", pat_str="|".join(PIECES), mergeable_ranks=ranks, special_tokens={})


def count(text: str) -> int:
    return len(encoding().encode_ordinary(text))
