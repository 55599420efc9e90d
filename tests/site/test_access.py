"""Every URL, as every role. A URL that has no rule here fails."""

import re

import pytest
from django.test import Client
from django.urls import reverse

from annotation.studies.designing import create_study
from annotation.studies.enrolling import admit
from annotation.studies.visitors import COOKIE
from benchmarks.scale.addresses import Site, every_url
from benchmarks.scale.datasets import synthetic_dataset
from tests.annotation.studies.working import client_of, contribute, join, keep_everything, take
from tests.factories import make_sample, triplet
from tests.planted import diagnose, planted_sample

NOBODY, PARTICIPANT, RESEARCHER, ADMIN = ROLES = range(4)

# Who may read, and who may write. These pages guard themselves, by a password, a secret link or a signature.
OPEN = "health accounts:sign_in accounts:join studies:participate studies:private prolific:arrive prolific:complete"
RULES = {
    (NOBODY, NOBODY): OPEN,
    (PARTICIPANT, PARTICIPANT): """
        studies:consent studies:check studies:attention studies:stop_waiting studies:finish studies:suggest
        studies:save studies:photo studies:report review:withdraw""",
    (RESEARCHER, RESEARCHER): """
        home accounts:sign_out
        causal:list causal:statistics causal:graph review:graph review:save_graph review:change_graph
        review:next_graph review:change_graphs
        accounts:account jobs:progress datasets:list datasets:detail datasets:versions datasets:sample
        datasets:image datasets:thumbnail transfer:export studies:list studies:screening studies:answer_report
        studies:preview review:queue review:next review:sample review:save review:history review:suggest
        review:mendings review:undo_mending review:dashboard review:participant runs:list runs:results_jsonl
        runs:results_csv runs:summary reports:run reports:method reports:report reports:samples reports:sample
        reports:thresholds reports:judge reports:overview reports:compare reports:comparison reports:side_by_side
        reasoning:list reasoning:build reasoning:draft reasoning:build_file reasoning:evaluation reasoning:case
        reasoning:evaluation_file
        api:schema api:docs""",
    (RESEARCHER, ADMIN): """
        api:causal-graph-list api:causal-graph-detail api:causal-graph-statistics
        api:build-list api:build-detail api:build-cancel api:build-resume api:build-summary api:build-results
        api:build-export api:evaluation-list api:evaluation-detail api:evaluation-cancel api:evaluation-resume
        api:evaluation-summary api:evaluation-results api:evaluation-export
        proposing:propose api:image api:dataset-list api:dataset-detail api:dataset-versions api:dataset-export
        api:sample-list api:sample-detail api:should-know-list api:import-list api:import-detail api:import-confirm
        api:propose api:studies api:study api:judgements api:run-list api:run-calls api:run-detail api:run-cancel
        api:run-export api:run-relabel api:run-results api:run-resume api:run-summary""",
    (ADMIN, ADMIN): """
        reasoning:new_build reasoning:steer_build reasoning:new_evaluation reasoning:steer_evaluation
        accounts:team accounts:change_member accounts:revoke_invitation datasets:settings datasets:delete
        transfer:samples transfer:graphs transfer:upload transfer:decide transfer:thumbnail proposing:cancel
        studies:new studies:settings studies:open_or_close review:standing prolific:overview prolific:act
        prolific:ids_to_approve runs:launch runs:cancel runs:resume runs:refresh runs:delete runs:relabel
        runs:prompt_sets runs:prompt_set reports:relabel_alike""",
}
RULE_OF = {name: rule for rule, names in RULES.items() for name in names.split()}


def test_every_url_has_a_rule():
    assert {name for name, _ in every_url()} == RULE_OF.keys()


@pytest.mark.django_db
@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_what_its_rules_allow_and_nothing_else(role, as_researcher, as_admin):
    sample = planted_sample()
    run, study = diagnose(sample.dataset), create_study(dataset=sample.dataset)
    client = [Client(), Client(), as_researcher, as_admin][role]
    known = {"study_id": study.pk, "extension": "csv", "name": "samples.csv"}
    real = {
        "dataset_id": sample.dataset_id,
        "run_id": run.pk,
        "first": run.pk,
        "second": run.pk,
        "sample_id": sample.pk,
    }
    real |= {"result_id": run.results.get().pk, "digest": sample.image_id, "job_id": run.job_id}

    wrong = []
    for name, arguments in every_url():
        reads, writes = RULE_OF[name]
        for method, least in {"get": reads, **dict.fromkeys(("post", "patch", "put", "delete"), writes)}.items():
            if method not in ("get", "post") and not name.startswith("api:"):
                continue
            # Writes aim at what does not exist, where they can, so that they change nothing for later URLs.
            values = {
                **known,
                **(real if method == "get" or "proposing" in name else {}),
                **({"name": "none"} if "prompt" in name else {}),
            }
            if name in OPEN.split() or (name, method) == ("accounts:sign_out", "post"):
                continue
            # A preview would leave a researcher with a participant's cookie.
            client.cookies[COOKIE] = admit(study=study).secret if role == PARTICIPANT else ""
            path = reverse(name, kwargs={each: values.get(each, 999_999) for each in arguments})
            response = getattr(client, method)(path)
            refused = response.status_code in (401, 403) or re.match("/sign-in/", response.get("Location", ""))
            allowed = role == least if least == PARTICIPANT else role >= least
            if bool(refused) == allowed and response.status_code != 405:
                wrong.append((method, name, response.status_code))
    assert wrong == []


@pytest.mark.django_db
def test_no_url_takes_a_write_without_the_csrf_token():
    site = Site(synthetic_dataset(4, triplets=2))
    site.client.handler.enforce_csrf_checks = True

    replies = {each.name: site.client.post(each.path) for each in site.addresses()}

    assert [name for name, reply in replies.items() if reply.status_code != 403] == []


@pytest.mark.django_db
def test_no_participants_url_opens_another_persons_task_or_another_study():
    site = Site(dataset := synthetic_dataset(4, triplets=2))
    neighbour, stranger = join(site.study), join(create_study(dataset=dataset))
    take(neighbour)
    theirs = [each.path for each in site.addresses() if RULE_OF[each.name][0] == PARTICIPANT]
    tasks = [path for path in theirs if f"/{site.assignment.pk}/" in path.removeprefix(site.study.home_path)]

    def statuses(person, paths):
        return {getattr(client_of(person), method)(path).status_code for path in paths for method in ("get", "post")}

    assert len(tasks) >= 3 and statuses(neighbour, tasks) == {404, 405}
    assert statuses(stranger, theirs) <= {403, 405}


@pytest.mark.django_db
@pytest.mark.parametrize("kind", ["verify", "expand"])
def test_a_gold_task_looks_like_any_other_and_nobodys_work_shows(kind):
    make_sample(candidates=[triplet()])
    gold = make_sample(should_know=[triplet("goldfish")], candidates=[triplet("decoy", subject_box=(100, 0, 150, 30))])
    study = create_study(
        dataset=gold.dataset, gold_samples=[gold.key], task_kinds=kind, people_per_sample=2, attention_checks=0
    )
    other = contribute(study, [triplet("neighbours")])
    browser = client_of(join(study))

    ordinary = browser.get(study.home_path)
    golden = keep_everything(browser, ordinary)

    assert golden.context["assignment"].task.gold
    settings = [page.context["settings"] for page in (ordinary, golden)]
    assert settings[0].keys() == settings[1].keys() and settings[1]["known"] == []
    shapes = {(*item, *item["value"], item["value"]["verdict"]) for each in settings for item in each["state"]["items"]}
    assert len(shapes) == (kind == "verify") and all(shape[-1] is None for shape in shapes)
    assert ("goldfish" in golden.text) == ("decoy" in golden.text) == (kind == "verify")
    assert not any(text in page.text for page in (ordinary, golden) for text in ("neighbours", other.pseudonym))
