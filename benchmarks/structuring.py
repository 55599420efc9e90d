"""How often a run's samples yield REALLY-KNOWs, by which route, and a seeded draw of them to read.

python -m benchmarks.structuring RESULTS.jsonl...
"""

import argparse
import json
import random
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from diagnosis.inference.prompts import Prompts
from diagnosis.method.words import noun_keys

TARGET = 0.98
DRAWN = 30


def leaked(triplet: dict[str, Any], rationale: str, prompts: Prompts) -> bool:
    """Whether a concept has a word that the structuring prompts hold and the rationale does not."""
    shown = noun_keys(f"{prompts.structuring} {prompts.sentence} {prompts.sentence_examples}")
    return bool((noun_keys(f"{triplet['subject']} {triplet['object']}") - noun_keys(rationale)) & shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="written by `diavlo diagnose --out`, for one model")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rows = [json.loads(line) for path in arguments.files for line in path.read_text(encoding="utf-8").splitlines()]
    prompts = Prompts()
    triplets = [(triplet, row) for row in rows for triplet in row["really_know"]]
    routes = Counter(row["really_know"][0]["route"] if row["really_know"] else "none" for row in rows)
    again = sum(bool(row["really_know"]) and prompts.rationale_again in row["conversation"] for row in rows)
    leaks = [triplet for triplet, row in triplets if leaked(triplet, row["rationale"], prompts)]
    share = 1 - routes["none"] / len(rows)
    print(f"{len(rows)} samples, {share:.1%} with RKs; by route: {dict(routes)}; after a second rationale: {again}")
    print(f"{len(triplets)} triplets, {len(leaks)} leaked from a prompt {leaks or ''}\n")
    for triplet, row in random.Random(arguments.seed).sample(triplets, min(DRAWN, len(triplets))):
        source = " ".join((triplet["sentence"] or row["rationale"]).split())
        print(f"({triplet['subject']}, {triplet['relation']}, {triplet['object']})  <-  {source[:400]}")
    sys.exit(share < TARGET or bool(leaks))


if __name__ == "__main__":
    main()
