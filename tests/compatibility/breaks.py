"""What a caller of the old would miss in the new. Each function yields that in words."""

from compatibility.probes import ATTRIBUTE

_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")


def in_each(compare, old, new):
    for name, was in old.items():
        if new.get(name) is None:
            yield f"{name}: is gone"
        else:
            yield from (f"{name}: {one}" for one in compare(was, new[name]))


def in_signature(old, new):
    """In `old`, `_` holds the position of an undocumented parameter."""
    if old == ATTRIBUTE:
        return
    if new == ATTRIBUTE:
        yield "is no longer callable"
        return
    if ("async" in old) != ("async" in new):
        yield "changed between async and not"
    if "**" in old and "**" not in new:
        yield "takes no further keywords"
    was, now = _parameters(old), _parameters(new)
    for name, (position, default) in was.items():
        if name not in now:
            yield f"{name} is gone"
            continue
        if position not in (None, now[name][0]):
            yield f"{name} is no longer at position {position}"
        if default and default != now[name][1]:
            yield f"{name} lost its default {default}"
    yield from (f"{name} is newly required" for name in now if not (name in was or now[name][1]))


def _parameters(words):
    """The position and default of each. One that cannot be passed by name goes by its position."""
    found, marks = {}, ("async", "/", "*", "**")
    for position, word in enumerate(word for word in words if word not in marks):
        name, _, default = word.partition("=")
        if "/" in words[words.index(word) :]:
            name = f"#{position}"
        if name != "_":
            found[name] = None if "*" in words[: words.index(word)] else position, default
    return found


def in_parameters(old, new):
    yield from in_each(in_schema, old, new)
    for name, part in new.items():
        if part.get("required") and not old.get(name, {}).get("required"):
            yield f"{name}: is newly required"


def in_schema(old, new):
    if old.get("default") is not None and old["default"] != new.get("default"):
        yield f"lost its default {old['default']!r}"
    for arm in old.get("anyOf", [old]):
        yield from min((list(_in_type(arm, other)) for other in new.get("anyOf", [new])), key=len)


def _in_type(old, new):
    kinds = old.get("type"), new.get("type")
    if kinds[1] not in (None, kinds[0]) and kinds != ("integer", "number"):
        yield f"is no longer of type {kinds[0]}"
    if "enum" in new:
        lost = [one for one in old.get("enum", ["any value"]) if one not in new["enum"]]
        yield from (f"lost the choice {one}" for one in lost)
    for key in new.keys() & {*_LOWER, *_UPPER, "pattern"}:
        if key not in old or (key == "pattern" and old[key] != new[key]):
            yield f"has a new {key}"
        elif (key in _LOWER and new[key] > old[key]) or (key in _UPPER and new[key] < old[key]):
            yield f"has a narrower {key}"
    for key in ("items", "additionalProperties"):
        was, now = old.get(key, True), new.get(key, True)
        if isinstance(now, dict) and was is not False:
            yield from in_schema({} if was is True else was, now)
        elif was and not now:
            yield f"takes no {key}"
    if "properties" in new:
        yield from in_parameters(old.get("properties", {}), new["properties"])


def in_command(old, new):
    yield from in_each(in_flag, old["flags"], new["flags"])
    yield from (f"{one} is newly required" for one in new["required"] if one not in old["required"])
    was, now = old["positional"], new["positional"]
    for position, word in enumerate(was):
        if position >= len(now) or not _admits(now[position], word):
            yield f"{word} is no longer at position {position}"
    yield from (f"{word} is newly required" for word in now[len(was) :] if word[0] != "[")


def _admits(new, old):
    """Words of a usage line: `NAME`, `{a,b}`, `[NAME]` or `[NAME ...]`."""
    if (old[0] == "[" and new[0] != "[") or ("..." in old and "..." not in new):
        return False
    old, new = old.strip("[. ]"), new.strip("[. ]")
    return not any(in_flag(old, new)) if old[0] == "{" else old == new


def in_flag(old, new):
    if bool(old) != bool(new):
        yield "changed whether it takes a value"
    elif new.startswith("{"):
        lost = set(old.strip("{}").split(",")) - set(new.strip("{}").split(","))
        yield from (f"lost the choice {one}" for one in sorted(lost))


def in_answer(old, new):
    """JSON may gain keys, and its `text` may be reworded."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - {"text"}:
            found = in_answer(old[key], new[key]) if key in new else ["is gone"]
            yield from (f"{key}: {one}" for one in found)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for was, now in zip(old, new, strict=True):
            yield from in_answer(was, now)
    elif old != new:
        yield f"was {old!r}, is {new!r}"


def in_route(old, new):
    yield from in_answer(old | {"keys": None}, new | {"keys": None})
    yield from (f"the key {key} is gone" for key in old["keys"] if key not in new["keys"])
