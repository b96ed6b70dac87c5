"""An embedder that wraps its edits in `edit.before` and `edit.after`."""

import itertools

from lspgate.api import hookimpl
from support.project import PATIENCE


class Editor:
    def __init__(self, project, conversation="one"):
        self.project = project
        self.conversation = conversation
        self._ids = itertools.count()

    async def call(self, name, **params):
        caller = self.project.caller(conversation=self.conversation)
        return await self.project.call(name, caller, **params)

    async def begin(self, **tool):
        tool["id"] = str(next(self._ids))
        assert (await self.call("edit.before", **tool)).status == "ok"
        return tool

    async def end(self, tool, deadline=PATIENCE):
        return await self.call("edit.after", **tool, deadline=deadline)

    async def write(self, files, deadline=PATIENCE):
        tool = await self.begin(paths=list(files))
        self.project.write(files)
        return await self.end(tool, deadline)

    async def shell(self, command):
        tool = await self.begin(command=command)
        identity = "git config user.name test && git config user.email test@example.invalid"
        self.project.shell("sh", "-c", f"{identity}; {command}" if "git" in command else command)
        return await self.end(tool)

    async def stop(self):
        return await self.call("edit.report", wait=PATIENCE)


class Owners:
    """A plugin that keeps what each conversation owns, as the gate does."""

    def __init__(self):
        self._owned = {}

    @hookimpl
    def lspgate_judged(self, call, judgement):
        own = self._owned.setdefault(call.conversation.id, {})
        if judgement.rest != "pending":
            own.clear()
        own |= {file: [f.diagnostic for f in found] for file, found in judgement.owned.items()}

    def of(self, conversation):
        files = self._owned.get(conversation, {}).values()
        return sorted((found.file, found.line) for file in files for found in file)


def places(result):
    return [(found.file, found.line) for found in result.diagnostics]
