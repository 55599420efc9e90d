import pytest

from annotation.prolific import arriving
from tests.annotation.prolific.mock import TOKEN, MockProlific


@pytest.fixture
def prolific(settings, db):
    mock = MockProlific()
    settings.PROLIFIC_API_URL, settings.PROLIFIC_API_TOKEN = mock.url, TOKEN
    arriving._keys.cache_clear()
    yield mock
    mock.close()
