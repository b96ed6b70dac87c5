"""Playing a coding agent through the real hooks, with each reply held to that agent's rules."""

import asyncio
import copy
import itertools
import json
import subprocess
from dataclasses import dataclass

from support.project import PATIENCE

AGENTS = ("claude", "codex", "gemini", "cursor")
_PHASES = ("start", "before", "after", "failed", "stop", "end")
_NAMES = {
    "claude": "SessionStart PreToolUse PostToolUse PostToolUseFailure Stop SessionEnd",
    "codex": "SessionStart PreToolUse PostToolUse PostToolUse Stop SessionEnd",
    "gemini": "SessionStart BeforeTool AfterTool AfterTool AfterAgent SessionEnd",
    "cursor": "sessionStart preToolUse postToolUse postToolUseFailure stop sessionEnd",
}
EVENTS = {agent: dict(zip(_PHASES, names.split(), strict=True)) for agent, names in _NAMES.items()}
_WRITE = {"claude": "Write", "gemini": "write_file", "cursor": "Write"}
_SHELL = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command", "cursor": "Shell"}
_READ = {"claude": "Read", "codex": "view_image", "gemini": "read_file", "cursor": "Read"}


@dataclass(frozen=True)
class Heard:
    """What came of one hook, or of a tool's two. It is false when nothing was said."""

    denied: bool = False
    text: str = ""
    """What the model reads."""
    notice: str = ""
    """What the person reads."""

    def __bool__(self):
        return bool(self.denied or self.text or self.notice)


def hear(agent, phase, out, err="", code=0):
    """Read a hook's output as the agent would, failing on what it would reject or misread."""
    assert code == 0 and "Traceback" not in err, err
    reply = json.loads(out) if out else {}
    json.dumps(reply, ensure_ascii=False).encode()  # Fails on a lone surrogate, as Codex does.
    denied, text = (_hear_cursor if agent == "cursor" else _hear_others)(agent, phase, reply)
    notice = reply.pop("systemMessage", "") if agent != "cursor" else err.strip()
    assert not reply, f"{agent} does not know {reply} at {phase}"
    assert text or not denied, "a denial needs its reason"
    assert max(len(text.encode()), len(notice.encode())) <= 10_000
    return Heard(denied, text, notice)


def _hear_cursor(_, phase, reply):
    if phase in ("before", None):
        permission = reply.pop("permission")
        assert permission in ("allow", "deny")
        reply.pop("user_message", None)
        return permission == "deny", reply.pop("agent_message", "")
    if phase == "stop":
        return "followup_message" in reply, reply.pop("followup_message", "")
    return False, "" if phase == "end" else reply.pop("additional_context", "")


def _hear_others(agent, phase, reply):
    if "decision" in reply and (phase == "stop" or (agent, phase) == ("gemini", "before")):
        assert reply.pop("decision") == ("deny" if agent == "gemini" else "block")
        return True, reply.pop("reason")
    if "hookSpecificOutput" not in reply or phase in ("stop", "end", None):
        return False, ""
    part = reply.pop("hookSpecificOutput")
    assert part.pop("hookEventName") == EVENTS[agent][phase]
    if phase == "before":
        # "allow" would skip the person's permission prompt.
        assert agent != "gemini" and part.pop("permissionDecision") == "deny"
    text = part.pop("permissionDecisionReason" if phase == "before" else "additionalContext")
    assert not part, f"{agent} does not know {part} at {phase}"
    return phase == "before", text


class _Streams:
    def __init__(self, data):
        self.stdin = asyncio.StreamReader()
        self.stdin.feed_data(data)
        self.stdin.feed_eof()
        self.stdout = self.stderr = b""

    async def out(self, data):
        self.stdout += data

    async def err(self, data):
        self.stderr += data


class Player:
    """One conversation of one agent. `write`, `shell` and `read` do the deed unless denied.

    It talks to the project's inner host, or with `cli=True` runs `lspgate hook`. `caller` holds
    fields for `project.caller`. Its deadlines are long unless a test passes `timeout`.
    """

    def __init__(self, project, agent="claude", id="c1", model=None, cli=False, **caller):
        self.project, self.agent, self.id, self.model, self.cli = project, agent, id, model, cli
        self.cwd = project.root
        self.caller = {"timeout": PATIENCE, "workspace": None, **caller}
        self.agent_id = None
        self.running = set()
        """The ids of the conversation's subagents that have not ended."""
        self._uses = itertools.count(1)

    def subagent(self, agent_id="s1"):
        """A subagent of Claude Code or Codex. It runs until its stop passes, or until `kill`."""
        assert self.agent in ("claude", "codex")
        child = copy.copy(self)
        child.agent_id = agent_id
        self.running.add(agent_id)
        return child

    def kill(self):
        """End this subagent without a hook."""
        self.running.remove(self.agent_id)

    async def start(self):
        return await self.send("start", source="startup")

    async def write(self, files):
        """Write or delete (None) files with the agent's edit tool: for Codex, in one patch."""
        if self.agent == "codex":
            tool = self.use("apply_patch", command=self._patch(files))
            return await self.run(tool, lambda: self.project.write(files))
        heard = []
        for name, content in files.items():
            path = str(self.project.root / name)
            if content is not None:
                tool = self.use(_WRITE[self.agent], file_path=path, content=content)
            elif self.agent == "cursor":
                tool = self.use("Delete", file_path=path)
            else:
                tool = self.shell_use(f"rm '{path}'")
            heard.append(await self.run(tool, lambda n=name: self.project.write({n: files[n]})))
        return _together(heard)

    async def shell(self, command):
        def deed():
            env = self.project.env
            return subprocess.run(command, shell=True, cwd=self.cwd, env=env).returncode

        return await self.run(self.shell_use(command), deed)

    async def read(self, name):
        return await self.run(self.use(_READ[self.agent], file_path=str(self.project.root / name)))

    async def stop(self, loops=0):
        """`loops` counts the refused stops that led to this one."""
        if self.agent == "cursor":
            return await self.send("stop", status="completed", loop_count=loops)
        fields = {"stop_hook_active": loops > 0}
        if self.agent == "claude":
            task = {"type": "subagent", "status": "running", "description": "Work"}
            fields["background_tasks"] = [{"id": one, **task} for one in sorted(self.running)]
        heard = await self.send("stop", **fields)
        if not heard.denied:
            self.running.discard(self.agent_id)
        return heard

    async def end(self):
        return await self.send("end", reason="exit")

    def use(self, name, /, **tool_input):
        """The fields of a tool's two payloads. Gemini gives no id."""
        named = {} if self.agent == "gemini" else {"tool_use_id": f"{self.id}-{next(self._uses)}"}
        return {"tool_name": name, "tool_input": tool_input, **named}

    def shell_use(self, command):
        return self.use(_SHELL[self.agent], command=command)

    async def run(self, tool, deed=lambda: None):
        """Both hooks of a tool around `deed`, which returns something true if it failed."""
        before = await self.send("before", **tool)
        if before.denied:
            return before
        outcome = {"tool_output": "{}"} if self.agent == "cursor" else {"tool_response": {}}
        after = await self.send("failed" if deed() else "after", **tool, **outcome)
        return _together([before, after])

    def payload(self, phase, **fields):
        usual = {"hook_event_name": EVENTS[self.agent][phase], "transcript_path": None}
        if self.agent != "cursor":
            usual |= {"session_id": self.id, "cwd": str(self.cwd)}
        else:
            usual |= {"conversation_id": self.id, "cursor_version": "2.4.0"}
            usual |= {"workspace_roots": [str(self.project.root)]}
            usual |= {"cwd": str(self.cwd)} if "tool_name" in fields else {}
        if self.agent_id:
            usual |= {"agent_id": self.agent_id, "agent_type": "general-purpose"}
            usual |= {"hook_event_name": "SubagentStop"} if phase == "stop" else {}
        tells_model = {"claude": phase == "start", "gemini": False}.get(self.agent, True)
        return usual | ({"model": self.model} if self.model and tells_model else {}) | fields

    async def send(self, phase, **fields):
        data = json.dumps(self.payload(phase, **fields)).encode()
        return hear(self.agent, phase, *await self.raw(data))

    async def raw(self, data, *flags):
        """The hook's output, error output and exit code for these bytes."""
        if self.cli:
            flags = [*flags] + [
                f"--{key}={value}" for key, value in self.caller.items() if value is not None
            ]
            done = self.project.cli("hook", self.agent, *flags, input=data, text=False)
            return done.stdout.decode(), done.stderr.decode(), done.returncode
        parsed, streams = (
            self.project.kernel.command_line.parse(["hook", self.agent, *flags]),
            _Streams(data),
        )
        entry, caller = parsed.entry, self.project.caller(**self.caller)
        code = await entry.handler(caller, entry.params(**parsed.params), streams)
        return streams.stdout.decode(), streams.stderr.decode(), code

    def _patch(self, files):
        lines = ["*** Begin Patch"]
        for name, content in files.items():
            path = self.project.root / name
            verb = "Delete" if content is None else "Update" if path.exists() else "Add"
            lines.append(f"*** {verb} File: {path if self.cwd != self.project.root else name}")
            if verb == "Update":
                lines += ["@@", *(f"-{line}" for line in path.read_text().splitlines())]
            lines += [f"+{line}" for line in (content or "").splitlines()]
        return "\n".join([*lines, "*** End Patch", ""])


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _together(heard):
    return Heard(
        any(one.denied for one in heard),
        "\n".join(one.text for one in heard if one.text),
        "\n".join(one.notice for one in heard if one.notice),
    )
