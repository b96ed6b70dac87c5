"""The trees in use over there: followed by a watcher where one can run, and scanned elsewhere."""

import asyncio
import base64
import itertools
import json
from collections.abc import Awaitable, Callable
from functools import cache
from importlib import resources

from lspgate.api import Failure
from lspgate.api.journal import too_many_files
from lspgate.remote.helper import Helper
from lspgate.remote.tree import ScannedTree, Tree
from lspgate.tree.listing import Difference
from lspgate_paths import PathRules

_SPARE_TREES = 8
_MAX_WATCHERS = 3
"""For one link, where they keep ending."""
_LOADER = """\
import json, sys
for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, name, "exec"), vars(module))
module.main()
"""
# On a Mac, which has no inotify, `python3` may be a stub that opens a dialog.
_ON_LINUX = '[ -e /proc/self/mounts ] && exec python3 -ISB -X utf8 -c "$0"'
WATCHER = ["sh", "-c", _ON_LINUX, _LOADER]


class WatchedTree(Tree):
    _contents: dict[str, str]

    def content(self, path: str) -> bytes | None:
        return base64.b64decode(self._contents[path]) if path in self._contents else None

    async def _update(self) -> None:
        reply = json.loads(await self.helper.ask("scan", self.number, self.journal.root))
        if reply is None:
            raise too_many_files(self.journal.root)
        self.journal.record_difference(Difference(**reply["difference"]))
        self._contents = reply["contents"]


class Trees:
    def __init__(
        self, files: Helper, rules: PathRules, start: Callable[[], Awaitable[Helper | None]]
    ) -> None:
        """`start` runs `WATCHER` over there."""
        self._files = files
        self._rules = rules
        self._start = start
        self._starting = asyncio.Lock()
        self._starts = _MAX_WATCHERS
        self._watcher: Helper | None = None
        self._trees: dict[str, Tree] = {}
        self._numbers = itertools.count()

    async def refreshed(self, root: str) -> Tree:
        # Shielded, because a difference that nobody read would be lost.
        return await asyncio.shield(self._refresh(root))

    async def _refresh(self, root: str) -> Tree:
        while True:
            tree = self._tree(root, await self._live_watcher())
            try:
                await tree.refresh()
            except Failure:
                self._files.check()
                if not tree.helper.lost.done():
                    raise
            else:
                return tree

    def _tree(self, root: str, watcher: Helper | None) -> Tree:
        tree = self._trees.pop(root, None)
        if tree is None or tree.broken or tree.helper.lost.done():
            if tree is not None:
                tree.helper.tell("forget", tree.number)
            number = str(next(self._numbers))
            if watcher is not None:
                tree = WatchedTree(watcher, root, number)
            else:
                tree = ScannedTree(self._files, root, number, self._rules)
        self._trees[root] = tree
        free = [
            old
            for old in self._trees.values()
            if not (old.journal.subscribers or old.lock.locked())
        ]
        for old in free[:-_SPARE_TREES]:
            old.helper.tell("forget", self._trees.pop(old.journal.root).number)
        return tree

    async def _live_watcher(self) -> Helper | None:
        async with self._starting:
            if self._watcher is None or self._watcher.lost.done():
                self._files.check()
                self._watcher = await self._start() if self._starts > 0 else None
                if self._watcher is not None:
                    self._watcher.process.write(_sources())
                    # One that does not even answer has no Python, or too old a one.
                    if await self._watcher.tell("forget", "", patience=30) is None:
                        self._watcher = None
                self._starts = self._starts - 1 if self._watcher else 0
            return self._watcher


@cache
def _sources() -> bytes:
    folder = resources.files("lspgate.tree")
    modules = [
        (f"lspgate.tree.{name}", folder.joinpath(f"{name}.py").read_text(encoding="utf-8"))
        for name in ("zones", "listing", "guest")
    ]
    return json.dumps(modules).encode() + b"\n"
