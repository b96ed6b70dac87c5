"""Describing the installed lspgate from outside, alike for a recording and for a test."""

import http.client
import inspect
import json
import pkgutil
import re
import subprocess
from contextlib import closing, contextmanager

from lspgate import api
from support.project import PATIENCE
from support.toolchain import LSPGATE

ATTRIBUTE = "attribute"
_SAMPLES = {"string": "x", "integer": 2, "number": 2.5, "boolean": True}


def python_name(name):
    """For `module:Name.member`: ATTRIBUTE, the parameters of a callable, or None if it is gone."""
    module, _, path = name.partition(":")
    first, *members = path.split(".")
    try:
        found = pkgutil.resolve_name(f"{module}:{first}")
    except (ImportError, AttributeError):
        return None
    for member in members[:-1]:
        # The type of an attribute, such as that of `Host.folders`.
        getter = getattr(getattr(found, member, None), "fget", None)
        kind = getter.__annotations__["return"] if getter else _annotations(found).get(member)
        found = getattr(api, kind, None) if isinstance(kind, str) else kind
        if found is None:
            return None
    if not members:
        return (
            _parameters(found) if inspect.isclass(found) or inspect.isfunction(found) else ATTRIBUTE
        )
    if inspect.isfunction(method := getattr(found, members[-1], None)):
        return _parameters(method, skip=1)
    return ATTRIBUTE if members[-1] in attributes(found) else None


def attributes(kind):
    """Also those that only an instance has."""
    starts = [vars(base).get("__init__") for base in kind.__mro__]
    assigned = [name for one in starts if inspect.isfunction(one) for name in one.__code__.co_names]
    return {*dir(kind), *_annotations(kind), *assigned}


def _annotations(kind):
    return {k: v for base in kind.__mro__[::-1] for k, v in inspect.get_annotations(base).items()}


def _parameters(function, skip=0):
    """Such as `["async", "name", "/", "on=None", "*", "state=None", "**"]`."""
    words = ["async"] if inspect.iscoroutinefunction(function) else []
    for one in list(inspect.signature(function).parameters.values())[skip:]:
        if one.kind is one.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD):
            words.append("*" if one.kind is one.VAR_POSITIONAL else "**")
        elif one.default is one.empty:
            words.append(one.name)
        else:
            is_plain = isinstance(one.default, str | int | float | None)
            words.append(f"{one.name}={repr(one.default) if is_plain else '...'}")
        if one.kind is one.POSITIONAL_ONLY:
            words = [*(word for word in words if word != "/"), "/"]
    return words


def plain(schema, definitions=None):
    """A JSON Schema without prose or references. Each required property says so itself."""
    definitions = schema.get("$defs", definitions)
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    left_out = ("$defs", "$ref", "title", "description", "examples", "required", "const")
    kept = {key: value for key, value in schema.items() if key not in left_out}
    if "const" in schema:
        kept["enum"] = [schema["const"]]
    for key in ("items", "additionalProperties"):
        if isinstance(kept.get(key), dict):
            kept[key] = plain(kept[key], definitions)
    if "anyOf" in kept:
        kept["anyOf"] = [plain(arm, definitions) for arm in kept["anyOf"]]
    if "properties" in kept:
        kept["properties"] = {
            name: plain(part, definitions)
            | ({"required": True} if name in schema.get("required", ()) else {})
            for name, part in kept["properties"].items()
        }
    return kept


def samples(schema):
    """Values that a plain schema admits: one for each of its types, choices and properties."""
    if "anyOf" in schema:
        return [one for arm in schema["anyOf"] if arm != {"type": "null"} for one in samples(arm)]
    if "enum" in schema:
        return schema["enum"]
    if "properties" in schema:
        parts = schema["properties"]
        least = {name: samples(part)[0] for name, part in parts.items() if part.get("required")}
        optional = [name for name in parts if name not in least]
        return [least, *(least | {name: one} for name in optional for one in samples(parts[name]))]
    if schema.get("type") == "array":
        return [[one] for one in samples(schema["items"])]
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return [{"x": one} for one in samples(values if isinstance(values, dict) else {})]
    return [_SAMPLES[schema.get("type", "string")]]


def parameters_by_name(tools):
    return {tool["name"]: plain(tool["inputSchema"])["properties"] for tool in tools}


def actions(project):
    return parameters_by_name(project.json("tool", "list", "--all")["tools"])


def command(project, words):
    """What a command's help shows, or None if there is no such command."""
    page = project.cli(*words.split(), "--help").stdout
    if not page.startswith("usage: lspgate "):
        return None
    usage = " ".join(page.partition("\n\n")[0].split()[2 + len(words.split()) :])
    flags = flags_in(page.partition("\noptions:\n")[2].partition("\n\n")[0])
    usage = re.sub(r"\[-[^\]]*\]", "", usage)
    required = r"(?<!\S)(-[\w-]+) \S+"
    return {
        "positional": re.findall(r"\[[^\]]*\]|\S+", re.sub(required, "", usage)),
        "flags": flags,
        "required": re.findall(required, usage),
    }


def flags_in(page):
    """Each spelling, with its choices in braces, `VALUE`, or nothing if it takes no value."""
    flags = {}
    for line in re.findall(r"(?m)^  (-\S+(?: \S+)*)", page):
        last = line.split()[-1]
        value = last if last.startswith("{") else "" if last.startswith("-") else "VALUE"
        flags |= dict.fromkeys(re.findall(r"(?<!\S)-[\w-]+", line), value)
    return flags


@contextmanager
def _running(project, argv):
    options = {"cwd": project.root, "env": project.daemon_env(), "text": True}
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def ask_mcp(project, argv, method, **params):
    """The result of one request to the MCP server that this command starts."""
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    with _running(project, argv) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert "result" in json.loads(server.stdout.readline())
        send(method="notifications/initialized")
        send(id=2, method=method, params=params)
        return json.loads(server.stdout.readline())["result"]


def mcp_tools(project, words):
    return parameters_by_name(ask_mcp(project, [LSPGATE, *words.split()], "tools/list")["tools"])


def routes(project, names):
    """The status and keys of each route's answer to an admin, who names no real server."""
    added = project.json("account", "add", "routes", "--role", "admin", "--root", ".")
    headers = {
        "Authorization": f"Bearer {added['token']}",
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
        "Lspgate-Conversation": "routes",
        "Lspgate-On": "host",
        "Lspgate-Workspace": str(project.root),
    }
    bodies = {"/mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}}
    answers = {}
    with _running(project, [LSPGATE, "serve", "--http", "127.0.0.1:0"]) as server:
        address = server.stdout.readline().strip().removeprefix("Listening on http://")
        for name in names:
            method, path = name.split()
            body = json.dumps(bodies.get(path, {"command": "no-such-server"}))
            with closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as connection:
                connection.request(method, path, body if method == "POST" else None, headers)
                reply = connection.getresponse()
                said = json.loads(reply.read())
            keys = [
                *said,
                *(f"servers.{key}" for row in said.get("servers", [])[:1] for key in row),
            ]
            answers[name] = {"status": reply.status, "reason": said.get("reason"), "keys": keys}
    project.cli("account", "revoke", "routes")
    return answers
