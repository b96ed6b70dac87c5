"""`--on sandbox:NAME`: a running container or pod, entered through its engine's `exec`."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Literal

from pydantic import Field

from lspgate.api import Call, Failure, Host, Place, PlaceRequest, Process
from lspgate.remote.dialect import Dialect
from lspgate.remote.link import Link
from lspgate.remote.posix import READ_A_LINE, Posix
from lspgate.remote.targets import Named, Record, Targets

Engine = Literal["docker", "podman", "kubectl"]

_WORD = r"^[A-Za-z0-9][A-Za-z0-9_.:/@-]*$"
"""Never a flag."""
_ENGINE_VARIABLES = re.compile(
    r"PATH|HOME|XDG_RUNTIME_DIR|XDG_(CONFIG|DATA)_HOME|SSH_AUTH_SOCK"
    r"|DOCKER_(HOST|CONTEXT|CONFIG|CERT_PATH|TLS|TLS_VERIFY|API_VERSION)"
    r"|CONTAINER_(HOST|CONNECTION|SSHKEY)|CONTAINERS_(CONF|STORAGE_CONF)"
    r"|KUBECONFIG|KUBERNETES_SERVICE_(HOST|PORT)|AWS_(PROFILE|REGION)|CLOUDSDK_CONFIG"
)
"""They tell the engine's client where to go. None holds a secret, so they can be stored."""


class Attach(Named):
    container: str = Field(pattern=_WORD, description="A running container's name or id, or a pod.")
    engine: Engine = Field("docker", description="The command that enters it.")
    dir: str = Field("/workspace", pattern="^/", description="The project there: /workspace.")
    namespace: str | None = Field(None, pattern=_WORD, description="kubectl: the pod's namespace.")
    context: str | None = Field(None, pattern=_WORD, description="kubectl: the cluster's context.")
    pod_container: str | None = Field(
        None, pattern=_WORD, description="kubectl: which of the pod's containers."
    )


class Container(Record):
    container: str
    engine: Engine
    program: str
    flags: list[str]
    env: dict[str, str]
    """As they were when it was attached, so that every caller reaches the same container."""

    def command(self) -> list[str]:
        # Otherwise podman takes the bytes of Ctrl-P Ctrl-Q on the input as an order to leave.
        flags = ["--detach-keys="] if self.engine == "podman" else self.flags
        end_of_flags = ["--"] if self.engine == "kubectl" else []
        start = [self.program, "exec", "-i", *flags, self.container, *end_of_flags]
        return [*start, "sh", "-c", READ_A_LINE]


class _Exec:
    """Each channel is one `exec`, run on the host."""

    dialect: Dialect = Posix()

    def __init__(self, host: Place, container: Container) -> None:
        self._host = host
        self._container = container

    async def open(self) -> Process:
        try:
            return await self._host.spawn(self._container.command(), "/", self._container.env)
        except Failure as failure:
            raise Failure("unavailable", failure.message) from failure

    def abort(self) -> None:
        """There is no connection beyond the channels."""


class Containers(Targets[Container]):
    kind = "sandbox"
    adding = "sandbox add"
    record_type = Container

    def __init__(self, host: Host, on_host: Callable[[PlaceRequest], Awaitable[Place]]) -> None:
        super().__init__(host, "sandboxes.json")
        self._on_host = on_host

    async def attach(self, call: Call, given: Attach) -> Container:
        options = {
            "namespace": given.namespace,
            "context": given.context,
            "container": given.pod_container,
        }
        flags = [f"--{flag}={value}" for flag, value in options.items() if value]
        if flags and given.engine != "kubectl":
            raise Failure(
                "bad-request", "--namespace, --context and --pod-container need --engine kubectl."
            )
        program = (await call.place.which([given.engine])).get(given.engine)
        if program is None:
            message = f"{given.engine} is not on PATH. Install it, or choose another --engine."
            raise Failure("unavailable", message)
        env = {
            key: text for key, text in call.caller.env.items() if _ENGINE_VARIABLES.fullmatch(key)
        }
        container = Container(
            dir=given.dir,
            container=given.container,
            engine=given.engine,
            program=program,
            flags=flags,
            env=env,
        )
        link = await self.start_link(given.name, _Exec(call.place, container))
        try:
            container = container.model_copy(update={"dir": await link.folder(given.dir)})
        finally:
            await link.close()
        await self.put(given.name, container)
        return container

    async def connect(self, name: str, record: Container, request: PlaceRequest) -> Link:
        caller = replace(request.caller, env=record.env)
        host = await self._on_host(replace(request, caller=caller))
        link = await self.start_link(name, _Exec(host, record))
        try:
            await link.serve_files(record.dir)
        except BaseException:
            await link.close()
            raise
        # Images for a cluster often run as a user who has no home.
        link.data_folder = link.data_folder or "/tmp/lspgate"
        return link

    def key(self, record: Container, link: Link) -> str:
        return f"{super().key(record, link)}:{link.generation}"
