import pytest

from support.places import PLACES, placed


@pytest.fixture(params=PLACES)
async def anywhere(request, project):
    """The project, in each kind of place in turn."""
    async with placed(project, request.param):
        yield project


@pytest.fixture
async def place(anywhere):
    return (await anywhere.kernel.enter(anywhere.caller())).place
