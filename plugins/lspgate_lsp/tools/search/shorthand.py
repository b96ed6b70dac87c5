"""Renames at a component's short attributes, such as `<Cell {width} bind:value />`."""

import re

from lspgate.api import SourceFile
from lspgate_servers.sessions.notifications import Raw

WITH_SHORTHAND = (".svelte", ".astro")
_PAIR = re.compile(r"([\w$]+): ([\w$]+)")


def as_attribute(file: SourceFile, edit: Raw) -> Raw:
    """TypeScript sees an object's key there, and writes `width: size` for `width={size}`."""
    pair = _PAIR.fullmatch(text := edit["newText"])
    (number, start), (_, end) = (file.from_lsp(edit["range"][key]) for key in ("start", "end"))
    line = file.line(number)
    above = "\n".join([*file.lines[: number - 1], line[: start - 1]])
    in_script = above.rfind("<script") > above.rfind("</script")
    if in_script or len(re.findall(r"(?m)^---$", above)) == 1:
        return edit
    if re.search(r"\s(class|style):$", above[-8:]) and not re.match("[=|]", line[end - 1 :]):
        pair = pair or _PAIR.fullmatch(f"{line[start - 1 : end - 1]}: {text}")
    elif re.search(r"\s\{$", above[-2:]) and line[end - 1 : end] == "}":
        start, end = start - 1, end + 1
    elif not above.endswith("bind:"):
        return edit
    if not pair:
        return edit
    span = {"start": file.to_lsp(number, start), "end": file.to_lsp(number, end)}
    return {"range": span, "newText": f"{pair[1]}={{{pair[2]}}}"}
