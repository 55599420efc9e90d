"""Every URL, as every role. A URL that has no rule here fails."""

import re

import pytest
from django.test import Client
from django.urls import get_resolver, reverse

from annotation.studies.designing import create_study
from annotation.studies.enrolling import admit
from annotation.studies.visitors import COOKIE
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
        accounts:account jobs:progress datasets:list datasets:detail datasets:versions datasets:sample
        datasets:image datasets:thumbnail transfer:export studies:list studies:screening studies:answer_report
        studies:preview review:queue review:next review:sample review:save review:history review:suggest
        review:mendings review:undo_mending review:dashboard review:participant runs:list runs:results_jsonl
        runs:results_csv runs:summary reports:run reports:method reports:report reports:samples reports:sample
        reports:thresholds reports:judge reports:overview reports:compare reports:comparison reports:side_by_side
        api:schema api:docs""",
    (RESEARCHER, ADMIN): """
        proposing:propose api:image api:dataset-list api:dataset-detail api:dataset-versions api:dataset-export
        api:sample-list api:sample-detail api:should-know-list api:import-list api:import-detail api:import-confirm
        api:propose api:studies api:study api:judgements api:run-list api:run-calls api:run-detail api:run-cancel
        api:run-export api:run-relabel api:run-results api:run-resume api:run-summary""",
    (ADMIN, ADMIN): """
        accounts:team accounts:change_member accounts:revoke_invitation datasets:settings datasets:delete
        transfer:samples transfer:graphs transfer:upload transfer:decide transfer:thumbnail proposing:cancel
        studies:new studies:settings studies:open_or_close review:standing prolific:overview prolific:act
        prolific:ids_to_approve runs:launch runs:cancel runs:resume runs:refresh runs:delete runs:relabel
        runs:prompt_sets runs:prompt_set reports:relabel_alike""",
}
RULE_OF = {name: rule for rule, names in RULES.items() for name in names.split()}


def every_url(patterns=None, namespace="", arguments=()):
    """Yield each URL's full name and its arguments' names."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = (*arguments, *pattern.pattern.regex.groupindex)
        if hasattr(pattern, "url_patterns"):
            yield from every_url(
                pattern.url_patterns, namespace + f"{pattern.namespace}:" * bool(pattern.namespace), own
            )
        else:
            yield f"{namespace}{pattern.name}", own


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
        for method, least in zip(("get", "post"), RULE_OF[name], strict=True):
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
