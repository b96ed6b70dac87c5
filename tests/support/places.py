"""Running a test's project in each kind of place.

    @pytest.mark.parametrize("kind", PLACES)
    async def test_something(project, kind):
        async with placed(project, kind):
            await project.call("LspDiagnostics", file_path="a.py")

Every place shows `project.root`, so `project.write` changes its files, and it finds the programs
of the groups that `project.use` named before `placed`.
"""

from contextlib import asynccontextmanager

PLACES = ["host", "sandbox"]


@asynccontextmanager
async def placed(project, kind):
    """Set `project.on` to a place of this kind."""
    project.on = kind
    yield
