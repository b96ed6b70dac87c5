"""Reading an LSIF dump as another tool would, and holding it to the format's rules."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from support.toolchain import TOOLS, program


def rejected(path):
    """The elements that the format's own validators reject."""
    package = TOOLS / "lsif/node_modules/@vscode/lsif-protocol"
    argv = [program("node"), Path(__file__).with_name("validate_lsif.cjs"), package, path]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *problems, total = done.stdout.splitlines()
    assert int(total.removeprefix("checked ")) > 0
    return problems


def span(raw):
    return tuple(raw[end][part] for end in ("start", "end") for part in ("line", "character"))


class Dump:
    """Loading it asserts the rules of order and structure."""

    def __init__(self, lines):
        self.vertices, self.home = {}, {}
        self.edges = defaultdict(lambda: defaultdict(list))
        self._open, self._ids = set(), set()
        for line in lines:
            self._add(json.loads(line))
        assert not self._open, "every begin event has its end"
        assert next(iter(self.vertices.values()))["label"] == "metaData"
        self._root = self.all("source")[0]["workspaceRoot"]
        self.ranges = defaultdict(dict)
        for vertex in self.all("range"):
            own = self.ranges[self.file(self.home[vertex["id"]])]
            assert own.setdefault(span(vertex), vertex) is vertex, "ranges are never equal"
        for own in self.ranges.values():
            around = []
            for place in sorted(own, key=lambda s: (s[:2], -s[2], -s[3])):
                around = [end for end in around if end > place[:2]]
                assert all(place[2:] <= end for end in around), "ranges overlap only by nesting"
                around.append(place[2:])
        assert all(document["id"] in self.home for document in self.all("document"))

    def _add(self, element):
        assert element["id"] not in self._ids
        self._ids.add(element["id"])
        label = element["label"]
        if element["type"] == "vertex":
            self.vertices[element["id"]] = element
            if label == "$event":
                assert self.vertices[element["data"]]["label"] == element["scope"]
                note = self._open.add if element["kind"] == "begin" else self._open.remove
                note(element["data"])
            return
        origin, targets = element["outV"], element.get("inVs") or [element["inV"]]
        assert all(id in self.vertices for id in (origin, *targets)), "a vertex comes first"
        kind = self.vertices[origin]["label"]
        assert kind not in ("document", "project") or origin in self._open
        if label == "contains":
            assert all(id not in self.home for id in targets), "it is in one document"
            self.home |= dict.fromkeys(targets, origin)
        elif label == "item":
            assert {self.home[id] for id in targets} == {element["shard"]} <= self._open
        else:
            assert label.startswith("$lsp-max/") or not self.edges[origin][label], "one of a kind"
            assert kind != "range" or (label == "next" and self.home[origin] in self._open)
        self.edges[origin][label].append(element)

    def all(self, label):
        return [vertex for vertex in self.vertices.values() if vertex["label"] == label]

    def file(self, document):
        return unquote(self.vertices[document]["uri"].removeprefix(f"{self._root}/"))

    def follow(self, vertex, *labels):
        for label in labels:
            edges = self.edges[vertex["id"]][label]
            if not edges:
                return None
            vertex = self.vertices[edges[0]["inV"]]
        return vertex

    def at(self, file, line, character):
        """The range of the name at a 0-based position."""
        [found] = [
            vertex
            for place, vertex in self.ranges[file].items()
            if place[:2] <= (line, character) < place[2:] and "tag" in vertex
        ]
        return found

    def places(self, vertex, feature, property=None):
        """The file and span of each range in a name's answer to `textDocument/FEATURE`."""
        result = self.follow(vertex, "next", f"textDocument/{feature}")
        items = self.edges[result["id"]]["item"] if result else []
        return {
            (self.file(item["shard"]), span(self.vertices[id]))
            for item in items
            for id in item["inVs"]
            if property in (None, item.get("property"))
        }

    def lines(self, vertex, feature, property=None):
        return {(file, place[0]) for file, place in self.places(vertex, feature, property)}

    def about(self, file, feature):
        [document] = [v for v in self.all("document") if self.file(v["id"]) == file]
        found = self.follow(document, f"textDocument/{feature}")
        return found and found["result"]


async def dump_of(project, **params):
    """An export's result and its dump, which has passed the validators and the rules."""
    path = project.home / "dump.lsif"
    path.unlink(missing_ok=True)
    result = await project.call("export.lsif", output=str(path), **params)
    assert path.exists(), result.text
    assert rejected(path) == []
    return result, Dump(path.read_text().splitlines())
