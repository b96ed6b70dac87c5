import pytest
from hypothesis import settings

from support.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
async def project(tmp_path):
    made = Project(tmp_path.resolve())
    yield made
    await made.close()
