import pytest
from hypothesis import HealthCheck, settings

from tests.project import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty project that holds only `shop/celery.py`, as the working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CQL_TRACEBACK", "1")
    return Project(tmp_path)
