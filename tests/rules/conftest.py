import pytest


@pytest.fixture
def findings(project):
    """Write files, and return what the rules find in the last of them; None if none covers it."""
    from lspgate_rules.source import rule_source

    async def examine(files, name=None):
        project.write(files)
        call = await project.kernel.enter(project.caller())
        file = await call.read(call.locate(name or [*files][-1]))
        part = await rule_source(call).examine(call, file)
        return part and list(part.diagnostics)

    return examine
