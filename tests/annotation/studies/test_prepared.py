from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection

from annotation.studies.models import Assignment
from annotation.studies.prepared import prepared
from tests.annotation.studies.working import join, make_study, take

pytestmark = pytest.mark.django_db


def leases(ids, skipped, until, status, *, newest_first=False):
    rows = Assignment.objects.filter(pk__in=ids, leased_until__gt=until, status=status).exclude(pk__in=skipped)
    return rows.select_related("task").order_by("-pk" if newest_first else "pk")


def contents(rows):
    return [(row.pk, row.leased_until, row.late, row.task.candidate_ids) for row in rows]


def test_rows_are_those_of_the_plain_query_whatever_was_asked_before():
    study, fast = make_study(samples=3), prepared(leases)
    a, b, c = (take(join(study)) for _ in range(3))
    earlier = a.leased_until - timedelta(minutes=1)

    for values, shape, expected in [
        (([a.pk, b.pk], [], earlier, "open"), {}, [a, b]),
        (([b.pk, c.pk], [], earlier, "open"), {}, [b, c]),
        (([b.pk, c.pk], [], earlier, "open"), {"newest_first": True}, [c, b]),
        (([a.pk, b.pk, c.pk], [b.pk], earlier, "open"), {}, [a, c]),
        (([a.pk, b.pk], [], a.leased_until, "open"), {}, [b]),
        (([a.pk, b.pk], [], earlier, "' OR ''='"), {}, []),
        (([], [], earlier, "open"), {}, []),
    ]:
        assert contents(fast(*values, **shape)) == contents(leases(*values, **shape)) == contents(expected)


@pytest.mark.django_db(transaction=True)
def test_threads_share_one_compilation_and_never_each_others_values():
    study, built = make_study(samples=4), []
    assignments = [take(join(study)) for _ in range(4)]

    @prepared
    def own(participant_id):
        built.append(participant_id)
        return Assignment.objects.filter(participant=participant_id).values_list("pk", flat=True)

    def ask(assignment):
        found = {pk for _ in range(100) for pk in own(assignment.participant_id)}
        connection.close()
        return found

    own(0)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, assignments)) == [{each.pk} for each in assignments]
    assert len(built) == 1
