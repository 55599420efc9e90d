"""The extracts from the paper's release that the checks read."""

import json
from pathlib import Path
from typing import Any


def records(folder: Path, name: str) -> list[dict[str, Any]]:
    with (folder / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]
