"""One jdtls process, and the waits that make its answers true to what it was told."""

from __future__ import annotations

import itertools
import os
import platform
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from .build import Build
from .eclipse import write_projects
from .model import NoVerdict
from .system_library import SystemLibrary
from .tools import Tools
from .wire import Message, Wire, path_of

DELETED = 3
_OVERTAKEN = {"code": -32801, "message": "The build changed."}
_DECOMPILES = "java.references.includeDecompiledSources"
_SETTINGS: Message = {
    "java.autobuild.enabled": False,
    "java.import.maven.enabled": False,
    "java.import.gradle.enabled": False,
    "java.import.exclusions": [],
    "java.edit.validateAllOpenBuffersOnChanges": False,
    "java.references.includeAccessors": False,
    "java.symbols.includeSourceMethodDeclarations": True,
    "java.signatureHelp.enabled": True,
}


class Jdtls:
    def __init__(
        self,
        tools: Tools,
        arguments: Sequence[str],
        build: Build,
        folders: tuple[Path, Path],
        pass_on: Callable[[Message], None],
    ) -> None:
        """`folders` are the one that all servers share, and this server's own."""
        shared, home = folders[0], Path(tempfile.mkdtemp(dir=folders[1]))
        self._projects = home / "projects"
        self._settings = dict(_SETTINGS)
        self._projects.mkdir()
        library = SystemLibrary(build.jdk, tools.server_jdk, shared)
        write_projects(self._projects, build.sets, library)
        options = [f"-Djdt.core.sharedIndexLocation={shared / 'indexes'}", "-Xms100m"]
        options += ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xlog:disable", *_lombok(build)]
        options.append("-DDetectVMInstallationsJob.disabled=true")  # It would run each JDK.
        # A request waits in this pool for a job that needs it too. Two cores give it one thread.
        options.append("-Djava.util.concurrent.ForkJoinPool.common.parallelism=16")
        # With no names to look up, it asks no site for Gradle's versions or a jar's sources.
        (home / "hosts").write_text(f"127.0.0.1 localhost {platform.node()}\n")
        options.append(f"-Djdk.net.hosts.file={home / 'hosts'}")
        argv = [sys.executable, "-B", str(tools.home / "bin/jdtls"), "--no-validate-java-version"]
        argv += [*(f"--jvm-arg={option}" for option in options), *arguments]
        argv += ["-data", str(home / "data"), "-configuration", str(shared / "configuration")]
        env = {**os.environ, "JAVA_HOME": str(tools.server_jdk.home)}
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(argv, cwd=home, env=env, stdin=pipe, stdout=pipe)
        assert self._process.stdin and self._process.stdout
        self.wire = Wire(self._process.stdout, self._process.stdin)
        self._pass_on = pass_on
        self._numbers = itertools.count(1)
        self._replies: dict[Any, Future[Message]] = {}
        self._pushes: dict[Path, list[Message]] = {}
        self._pushed = threading.Condition()
        self._is_ending = False
        self.texts: dict[Path, str] = {}
        """Of its open documents."""
        threading.Thread(target=self._listen, daemon=True).start()

    def greet(self, greeting: Message) -> None:
        root, given = self._projects.as_uri(), greeting.get("initializationOptions") or {}
        self._settings.update(given.get("settings", {}))
        own = {
            "processId": os.getpid(),
            "rootPath": None,
            "rootUri": root,
            "workspaceFolders": [{"uri": root, "name": "projects"}],
            "initializationOptions": {
                **given,
                "settings": self._settings,
                "extendedClientCapabilities": {"classFileContentsSupport": True},
            },
        }
        self.ask("initialize", {**greeting, **own})
        self.wire.send(method="initialized", params={})

    def decompile(self, is_wanted: bool) -> None:
        """A definition in a jar needs it. A search would decompile each class with a match."""
        if self._settings.get(_DECOMPILES, True) != is_wanted:
            self._settings[_DECOMPILES] = is_wanted
            self.wire.send(
                method="workspace/didChangeConfiguration", params={"settings": self._settings}
            )

    def request(self, id: Any, method: str, params: Any) -> Future[Message]:
        reply = self._replies[id] = Future()
        self.wire.send(id=id, method=method, params=params)
        return reply

    def ask(self, method: str, params: Any) -> Any:
        reply = self.request(f"own {next(self._numbers)}", method, params).result()
        if "error" in reply:
            raise NoVerdict(
                f"jdtls failed at {method}: {reply['error'].get('message')}. Ask again."
            )
        return reply.get("result")

    def announce(self, changes: dict[Path, int]) -> None:
        """Returns once it has taken them in, and has imported the projects.

        One thread handles these events in order, and answers each deletion with an empty push.
        """
        last = self._projects / f"end-{next(self._numbers)}"
        events = [
            {"uri": p.as_uri(), "type": kind} for p, kind in {**changes, last: DELETED}.items()
        ]
        self.wire.send(method="workspace/didChangeWatchedFiles", params={"changes": events})
        with self._pushed:
            self._pushed.wait_for(lambda: last in self._pushes)
            del self._pushes[last]

    def hold(self, path: Path, text: str | None) -> None:
        """Open, change or close a document. Wait with `settle` before sending another text."""
        params: Message
        document = {"uri": path.as_uri(), "version": next(self._numbers)}
        if text is None:
            method, params = "didClose", {"textDocument": document}
            del self.texts[path]
        elif path in self.texts:
            method, params = (
                "didChange",
                {"textDocument": document, "contentChanges": [{"text": text}]},
            )
        else:
            method, params = (
                "didOpen",
                {"textDocument": {**document, "languageId": "java", "text": text}},
            )
        self.texts.update({} if text is None else {path: text})
        self.wire.send(method=f"textDocument/{method}", params=params)

    def settle(self) -> None:
        """The next text would cancel the job that reads this one, which is then never read."""
        self._refresh(self._projects, "nothing")

    def await_index(self) -> None:
        self.ask("workspace/symbol", {"query": "LspgateNoSuchName"})

    def findings(self, path: Path, text: str) -> list[Message]:
        # Even if it is the same: a text ends the check of an older state that may be under way.
        self.hold(path, text)
        self._pushes.pop(path, None)
        self._refresh(path, "thisFile")
        if path not in self._pushes:
            raise NoVerdict("jdtls could not compile the file. See `lspgate server logs jdtls`.")
        return self._pushes[path]

    def end(self) -> None:
        self._is_ending = True
        self._process.kill()
        self._process.wait()
        for id in list(self._replies):
            self._reply({"id": id, "error": _OVERTAKEN})

    def _refresh(self, path: Path, scope: str) -> None:
        """Waits for the texts to be read. Then compiles the file, and pushes before it replies."""
        arguments = [path.as_uri(), scope, False, True]
        command = {"command": "java.project.refreshDiagnostics", "arguments": arguments}
        self.ask("workspace/executeCommand", command)

    def _listen(self) -> None:
        try:
            for message in self.wire:
                if "method" not in message:
                    self._reply(message)
                elif message["method"] == "textDocument/publishDiagnostics":
                    with self._pushed:
                        push = message["params"]
                        self._pushes[path_of(push["uri"])] = push["diagnostics"]
                        self._pushed.notify_all()
                else:
                    self._pass_on(message)
        finally:
            if not self._is_ending:
                os._exit(self._process.wait() or 1)

    def _reply(self, message: Message) -> None:
        waiting = self._replies.pop(message["id"], None)
        if waiting:
            waiting.set_result(message)


def _lombok(build: Build) -> list[str]:
    """It changes classes as they are compiled, so it must run inside the compiler."""
    jars = [jar for each in build.sets for jar in each.jars if "projectlombok" in str(jar)]
    return [f"-javaagent:{jar}" for jar in jars if jar.stem.startswith("lombok-1")][:1]
