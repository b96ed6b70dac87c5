import pytest

from lspgate.api import hookimpl
from support.places import EVERY_PLACE, enter, placed


@pytest.fixture(params=EVERY_PLACE)
async def anywhere(request, project):
    """The project, in each kind of place in turn."""
    async with placed(project, request.param):
        yield project


@pytest.fixture
async def place(anywhere):
    return await enter(anywhere)


@pytest.fixture
async def sshd(project):
    """The server of the paired computer `box`, which the project is on."""
    async with placed(project, "computer") as server:
        yield server


@pytest.fixture
async def container(project):
    async with placed(project, "container") as running:
        yield running


@pytest.fixture
def ended(project):
    """The names that `lspgate_place_ended` is told. Ask for this before any place."""

    class Listener(list):
        @hookimpl
        def lspgate_place_ended(self, name):
            self.append(name)

        __hash__ = object.__hash__

    project.plugins.append(Listener())
    return project.plugins[-1]
