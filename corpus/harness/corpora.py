"""Puts the two corpora on disk."""

import os
import shutil
import time
from pathlib import Path

from harness import microstack
from harness.fleet import broad, files, narrow
from harness.fleet.plant import Planted
from harness.fleet.world import World
from harness.programs import CORPUS
from harness.task import Corpus

SEED = 1


def both(folder: Path) -> list[Corpus]:
    corpora = [fleet(folder / "fleet"), demo(folder / "microstack")]
    # The digest gives the age of its oldest file. Any age from 10 to 59 minutes has the same number of tokens.
    written = time.time() - 600
    for path in folder.rglob("*"):
        os.utime(path, (written, written))
    return corpora


def fleet(folder: Path, seed: int = SEED) -> Corpus:
    planted = Planted(World(seed))
    files.write(planted.world, folder)
    tasks = [
        *broad.about_drift(planted),
        *broad.about_inventory(planted),
        *narrow.about_one_service(planted),
        *narrow.reviews(planted),
    ]
    return Corpus("fleet", folder, ["--config", "state-rag.toml"], tasks, planted.drifts, planted.decoys)


def demo(folder: Path) -> Corpus:
    shutil.copytree(CORPUS / "microstack/raw", folder / "raw")
    return Corpus("microstack", folder, ["--microstack", "."], microstack.TASKS, microstack.DRIFTS, microstack.DECOYS)
