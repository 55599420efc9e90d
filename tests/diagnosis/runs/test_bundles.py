import json
import zipfile

import pytest
from django.core.management import call_command

from annotation.datasets.models import Dataset
from annotation.formats.faults import BadInput
from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import purge_should_knows
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import Refusal
from diagnosis.method.behaviour import Thresholds
from diagnosis.runs.bundles import bundle_chunks
from diagnosis.runs.exporting import result_rows
from diagnosis.runs.importing import import_bundle
from diagnosis.runs.models import Run
from diagnosis.runs.staleness import WITHDRAWN
from diagnosis.runs.summary import run_summary
from tests.factories import approve
from tests.planted import NAMES, PlantedModel, diagnose, fact, planted_sample, visible_in, worker_for

pytestmark = pytest.mark.django_db


class Uneven(PlantedModel):
    def reply_to(self, request):
        whole = len(visible_in(request.picture.draw())) == len(NAMES) if request.picture else True
        if "Refuse" in request.turns[0] or ("Tire" in request.turns[0] and not whole):
            return Refusal("Refused.")
        self.says = ["ghost haunts attic"] if "Ghost" in request.turns[0] else ["cup on table"]
        return super().reply_to(request)


@pytest.fixture
def away(tmp_path):
    """Diagnose a carried copy of the dataset, and return that run with its bundle."""

    def carried(dataset, **options):
        call_command("export_samples", dataset.name, out=tmp_path / "dataset.zip")
        call_command("import_samples", "away", tmp_path / "dataset.zip", verbosity=0)
        run = diagnose(Dataset.objects.get(name="away"), Uneven(), **options)
        (tmp_path / "run.zip").write_bytes(b"".join(bundle_chunks(run)))
        return run, tmp_path / "run.zip"

    return carried


def bring_back(dataset, path):
    run = import_bundle(dataset=dataset, path=path)
    worker_for(PlantedModel(lambda seen: 1 / 0)).drain()
    return Run.objects.get(pk=run.pk)


def test_a_run_comes_back_with_its_results_failures_settings_and_provenance(away, as_admin):
    for shade, question in enumerate(["Refuse this.", "Tire of this."], 1):
        planted_sample(question=question, shade=shade)
    planted_sample(question="Ghost?", shade=3, should_know=())
    sample = planted_sample()
    approve(sample, [fact("cup on table")._replace(subject_box=(10.0, 9.5, 46.25, 46))])
    settings = {"audit": True, "image_size": 240, "seed": 7, "used_effect": 0.3, "profile": "paper"}
    there, bundle = away(
        sample.dataset, **settings, thresholds=Thresholds(0.2, 0.6), prompts=Prompts(open="{question}!")
    )

    here = bring_back(sample.dataset, bundle)

    assert [row["status"] for row in result_rows(there)] == ["failed", "failed", "done", "done"]
    assert list(result_rows(here)) == list(result_rows(there))
    ours, theirs = run_summary(here), run_summary(there)
    for summary in (ours, theirs):
        del summary["run"]
        for name in ("dataset", "should_know_version", "created_at", "recorded", "bundled"):
            del summary["provenance"][name]
    assert ours == theirs
    assert "revision planted, float32" in as_admin.get(f"{here.get_absolute_url()}method/").text


@pytest.mark.parametrize("moment", ["away", "queued", "analysed"])
def test_a_withdrawal_reaches_a_run_that_was_made_elsewhere(away, moment):
    leaving, _ = planted_sample(), planted_sample(shade=1)
    _, bundle = away(leaving.dataset)
    if moment != "away":
        run = (bring_back if moment == "analysed" else import_bundle)(dataset=leaving.dataset, path=bundle)

    purge_should_knows(dataset=leaving.dataset, rows=ShouldKnow.objects.filter(sample=leaving), note="Withdrawn")

    worker_for(PlantedModel()).drain()
    gone, kept = result_rows(bring_back(leaving.dataset, bundle) if moment == "away" else run)
    assert (gone["concepts"], gone["effects"], WITHDRAWN in gone["reason"]) == ([], [], True)
    assert len(kept["effects"]) == 2


def test_a_bad_bundle_is_refused_with_its_cause_and_nothing_is_stored(away, tmp_path):
    planted_sample(shade=1)
    sample = planted_sample()
    there, bundle = away(sample.dataset)
    with zipfile.ZipFile(bundle) as archive:
        origin, results = json.loads(archive.read("run.jsonl")), archive.read("results.jsonl")

    def changed(results=results, **fields):
        with zipfile.ZipFile(path := tmp_path / "changed.zip", "w") as archive:
            archive.writestr("run.jsonl", json.dumps(origin | fields))
            archive.writestr("results.jsonl", results)
        return path

    def refused(path, cause):
        with pytest.raises(BadInput, match=cause):
            import_bundle(dataset=sample.dataset, path=path)

    refused(tmp_path / "dataset.zip", "not a run's bundle")
    refused(changed(format="diavlo-run-2"), "not a run's bundle")
    refused(changed(results.splitlines()[0]), "2 samples, but 1")
    refused(changed(seed="many"), "`seed` must be a number")
    refused(changed(profile="other"), "The profile is one of")
    refused(changed(thresholds={"aligned": 7}), "`thresholds` cannot be used")
    refused(changed(prompts={"unknown": "text"}), "`prompts` cannot be used")
    refused(changed(helpers={"detector": []}), "`helpers` must be an object")
    (tmp_path / "cut.zip").write_bytes(bundle.read_bytes()[:-30])
    refused(tmp_path / "cut.zip", "Is it complete")
    sample.question = "Is it noon?"
    sample.save()
    refused(bundle, "another photo or question")
    assert list(Run.objects.all()) == [there]
