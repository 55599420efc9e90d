import json
import re
import time
import zipfile

from annotation.accounts.credentials import issue_token
from tests.planted import PlantedModel, fact, scene, worker_for
from tests.processes import ROOT


def test_the_manuals_example_imports_launches_waits_and_loads(live_server, admin, tmp_path, monkeypatch):
    sample = {"id": "007", "image": "images/1.png", "question": "Is it teatime?", "kind": "short", "answers": ["yes"]}
    (tmp_path / "samples.jsonl").write_text(json.dumps({**sample, "should_know": [fact("cup on table")._asdict()]}))
    with zipfile.ZipFile(tmp_path / "images.zip", "w") as archive, archive.open("images/1.png", "w") as file:
        scene().save(file, "PNG")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIAVLO_URL", live_server.url)
    monkeypatch.setenv("DIAVLO_TOKEN", issue_token(admin))
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setattr(time, "sleep", lambda seconds: worker_for(PlantedModel()).drain())
    [example] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(encoding="utf-8"), re.S)

    exec(example, notebook := {})

    assert notebook["effects"][["id", "behaviour", "concept", "effect"]].to_numpy().tolist() == [
        ["007", "aligned", "cup", 1],
        ["007", "aligned", "table", 0],
    ]
