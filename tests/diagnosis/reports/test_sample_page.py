import pytest

from tests.planted import diagnose, planted_sample

pytestmark = pytest.mark.django_db


def test_a_run_leads_to_its_samples(as_admin):
    run = diagnose(planted_sample().dataset, audit=True)
    address = run.results.get().get_absolute_url()

    assert address in as_admin.get(run.get_absolute_url()).text
    assert "Without cup" in as_admin.get(address).text
