"""What a server says unasked, kept so that barriers can wait for it. It does no I/O."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from lspgate.api import Failure
from lspgate.api.editors import Editor
from lspgate_paths import PathRules
from lspgate_servers.catalog.launch import Launch

Raw = dict[str, Any]
"""An object as the server sent it."""


@dataclass(frozen=True)
class Push:
    number: int
    """Counts all of the server's pushes."""
    version: int | None
    diagnostics: list[Raw]


class Notifications:
    def __init__(self, launch: Launch, rules: PathRules, editor: Editor | None = None) -> None:
        self._editor = editor
        self._launch = launch
        self._rules = rules
        self._waiters: set[asyncio.Future[None]] = set()
        self._pushes: dict[tuple[str, bool], Push] = {}
        self.settings: Raw = launch.fill(launch.record.settings)
        self.folders = [{"uri": rules.to_uri(launch.root), "name": rules.name(launch.root) or "/"}]
        self.failure: Failure | None = None
        """Set once nothing more will come."""
        self.log: deque[str] = deque(maxlen=200)
        self.complaint: str | None = None
        """The log message that matched the record's `fail_log`."""
        self.scans = 0
        self.push_count = 0
        self.versions_pushes = False
        self.registrations: dict[str, Raw] = {}
        self.working: dict[str, str] = {}
        """The title of each progress that has begun and not ended, by token."""
        self.begun: Counter[str] = Counter()
        """How often a progress began, by its token without the number at the end."""
        self.status: Raw = {}
        self.is_provisional = False
        """It has given verdicts that `lspgate/confirm` has yet to confirm."""
        self.restart_on: set[str] = set()
        """The files, folded, that an adapter cannot read a second time."""
        self.answers: dict[Any, Any] = {}
        """Replies and verdicts that hold until a file changes or the server withdraws them."""

    def pushed(self, path: str, *, versioned: bool = False) -> Push | None:
        """The file's latest push, or the one with the highest version."""
        return self._pushes.get((self._rules.fold(path), versioned))

    def latest_pushes(self) -> list[tuple[str, list[Raw]]]:
        """The findings that stand, by folded path."""
        pushes = self._pushes.items()
        return [(path, push.diagnostics) for (path, versioned), push in pushes if not versioned]

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            if self.failure:
                raise Failure(self.failure.reason, self.failure.message)
            waiter = asyncio.get_running_loop().create_future()
            self._waiters.add(waiter)
            try:
                await waiter
            finally:
                self._waiters.discard(waiter)

    def close(self, failure: Failure) -> None:
        self.failure = failure
        self.answers.clear()
        self._pass_on("exit", {})
        self._wake()

    def answer(self, method: str, params: Raw) -> Any:
        """The result, or a coroutine that gives it."""
        if method == "workspace/applyEdit" and self._editor:
            return self._editor.apply_edit(self._launch.record.id, params)
        self._pass_on(method, params)
        if method == "workspace/configuration":
            return [self._setting(item.get("section")) for item in params["items"]]
        if method == "workspace/workspaceFolders":
            return self.folders
        if method == "workspace/applyEdit":
            return {"applied": False, "failureReason": "lspgate writes only through repair plans"}
        if method == "window/showDocument":
            return {"success": False}
        if method == "client/registerCapability":
            self.registrations |= {item["id"]: item for item in params["registrations"]}
        elif method == "client/unregisterCapability":
            # The protocol itself misspells this key.
            for item in params.get("unregisterations") or params.get("unregistrations") or ():
                self.registrations.pop(item["id"], None)
        elif method == "workspace/diagnostic/refresh":
            self.answers.clear()
        elif not method.startswith("window/") and not method.endswith("/refresh"):
            raise LookupError(method)
        self._wake()
        return None

    def hear(self, method: str, params: Raw) -> None:
        self._pass_on(method, params)
        if method == "textDocument/publishDiagnostics":
            self._note_push(params)
        elif method in ("window/logMessage", "window/showMessage"):
            self.note(str(params.get("message")))
        elif method == "lspgate/restartOn":
            self.restart_on = set(map(self._rules.fold, params["paths"]))
        elif method == "experimental/serverStatus":
            self.status = dict(params)
        elif method == "$/progress" and isinstance(value := params.get("value"), dict):
            token = str(params.get("token"))
            if value.get("kind") == "begin":
                self.working[token] = str(value.get("title", token))
                self.begun[token.rpartition("/")[0]] += 1
            elif value.get("kind") == "end":
                self.working.pop(token, None)
        self._wake()

    def note(self, line: str) -> None:
        """A log message, or a line of the server's stderr."""
        record, line = self._launch.record, line[:2000]
        self.log.append(line)
        if record.ready_log and record.ready_log.search(line):
            self.scans += 1
        if record.fail_log and record.fail_log.search(line):
            self.complaint = line
        self._wake()

    def _pass_on(self, method: str, params: Raw) -> None:
        if self._editor:
            self._editor.hear(self._launch.record.id, method, params)

    def _note_push(self, params: Raw) -> None:
        path = self._rules.from_uri(params["uri"])
        if path is None:
            return
        self.push_count += 1
        push = Push(self.push_count, params.get("version"), list(params["diagnostics"] or ()))
        self._pushes[self._rules.fold(path), False] = push
        newest = self.pushed(path, versioned=True) or push
        # The check of an older text may end after that of a newer one.
        if push.version is not None and push.version >= (newest.version or 0):
            self._pushes[self._rules.fold(path), True] = push
            self.versions_pushes = True

    def _setting(self, section: str | None) -> Any:
        value: Any = self.settings
        if section in value:
            return value[section]
        for key in section.split(".") if section else ():
            value = value.get(key, {}) if isinstance(value, dict) else {}
        return value

    def _wake(self) -> None:
        for waiter in self._waiters:
            if not waiter.done():
                waiter.set_result(None)
