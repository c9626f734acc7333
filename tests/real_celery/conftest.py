import pytest

from tests.real_celery.oracle import Oracle


@pytest.fixture(scope="session")
def oracle():
    with Oracle() as running:
        yield running
