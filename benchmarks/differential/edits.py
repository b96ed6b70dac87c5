"""Generated projects, and the changes that are made to them.

Each line ends in a tag that no other line has: `d` in a declaration, `s` on a statement, `i` on an
import, `x` on an export, `h` in a header. A declaration uses only names older than itself, since
checkers report a cycle wherever they happen to enter it. Links lead only into `base/`, which never
has an error, so that no error has two paths.
"""

import itertools
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from string import Template

from benchmarks.differential.dice import Dice, Impossible
from benchmarks.differential.languages import Language
from benchmarks.differential.trees import IGNORED, LINK, Tree

EDITS = {
    "signature": 16,
    "result": 6,
    "argument": 4,
    "statement": 8,
    "mistake": 8,
    "declare": 6,
    "remove_line": 8,
    "remove_declaration": 3,
    "create": 5,
    "delete": 3,
    "move_file": 6,
    "move_class": 4,
    "format": 4,
    "link": 4,
    "extra": 3,
    "setting": 3,
}
SUBMODULE = "sub"
_NAME = r"\b[FIVC]\d+\b"
_DECLARED = re.compile(r"\b([FIVC](\d+))\b.* d\2\.0$", re.MULTILINE)
_IMPORT = re.compile(rf"^.*?({_NAME}).* (i\d+)$", re.MULTILINE)
_EXPORT = re.compile(rf"({_NAME}).* x\d+$", re.MULTILINE)
_DECLARATION = re.compile(r"^.* d\d+\.0\n(?:.+\n)*", re.MULTILINE)


class Editor:
    """Changes `tree`. Its numbers start at `first`."""

    def __init__(self, language: Language, tree: Tree, dice: Dice, first: int) -> None:
        self.tree = dict(tree)
        self._language = language
        self._dice = dice
        self._numbers = itertools.count(first)

    def apply(self, edit: str) -> Tree:
        getattr(self, f"_{edit}")()
        self._list_modules()
        return self.tree

    def found_project(self) -> Tree:
        """A chain of modules, each built on the one before, with some old debt."""
        language, suffix, dice = self._language, self._language.suffix, self._dice
        self.tree |= {**language.manifests, ".gitignore": "\n".join([*IGNORED, ""])}
        stems = [f"{language.folder}m{n}" for n in range(4)]
        base = self._lines(language.declarations["function"], "d", 1)
        if language.imports:
            base += "\n" + self._lines(language.declarations["literal"], "d", 2)
            self.tree[f"base/one{suffix}"] = base
            self.tree[f"base/two{suffix}"] = base.replace(*language.signatures[1])
            self.tree |= {f"alias{suffix}": f"{LINK}base/one{suffix}", "vendor": f"{LINK}base"}
            self.tree |= {p: text for p, text in language.extras.items() if p.endswith(suffix)}
            stems = [f"{SUBMODULE}/m0", "m1", "pkg/m2", "pkg", "m3", "m4"]
        elif language.name == "go":
            self.tree["base/one.go"] = f"package base\n\n{base}"
        previous = None
        for stem in stems:
            path = f"pkg/{language.package_file}" if stem == "pkg" else stem + suffix
            self._begin(path)
            if stem == "pkg":
                self._export_all(path, "pkg/m2" + suffix, f"base/one{suffix}")
            else:
                kinds = ["function", "class", "literal"] if stem[-1] in "01" else []
                kinds += ["value", "wrapper", "subclass"] if stem[-1] in "12" else []
                for n, kind in enumerate(kinds + ["use"] * (1 if kinds else 4)):
                    self._dice = dice.at(f"{stem}{n}")
                    if kind in language.declarations:
                        self._add(path, kind, previous if self._dice.chance("near", 0.7) else None)
            previous = path
        for n, edit in enumerate(["statement", "statement", "mistake", "mistake", "signature"]):
            self._dice = dice.at(n)
            with suppress(Impossible):
                self.apply(edit)
        return self.tree

    def add_mistake(self, path: str) -> Tree:
        """A declaration with an undefined name, at the file's end."""
        self.tree[path] = self.tree.get(path) or self._lines(self._language.header, "h")
        self.tree[path] += "\n" + self._lines(self._language.declarations["use"], "d", e="lost$n")
        return self.tree

    def sources(self) -> list[str]:
        """The files that may hold errors."""
        return [path for path, text in self.tree.items() if re.search(r" h\d+\.0\n", text)]

    def _signature(self) -> None:
        pairs = self._language.signatures
        both = [(re.escape(old), new) for pair in pairs for old, new in (pair, pair[::-1])]
        self._rewrite_a_line(both, "d")

    def _result(self) -> None:
        self._rewrite_a_line([(r"return (\d+)", r'return "\1"'), (r'return "(\d+)"', r"return \1")])

    def _argument(self) -> None:
        self._rewrite_a_line([(r"\((\d+)\)", r'("\1")'), (r'\("(\d+)"\)', r"(\1)")], "ds")

    def _statement(self, expression: str = "") -> None:
        bodies = {
            (path, tag): line
            for path, tag, line in self._tagged("d")
            if path in self.sources() and re.search(self._language.opens_body, line)
        }
        path, tag = self._dice.pick("body", bodies)
        line = bodies[path, tag]
        expression = expression or self._use(self._borrow(path, older_than=int(tag[1:-2])))
        indent = " " * (len(line) - len(line.lstrip()) + 4)
        added = self._lines(indent + self._language.statement, "s", e=expression)
        self.tree[path] = self.tree[path].replace(line, line + added)

    def _mistake(self) -> None:
        self._statement(self._dice.pick("mistake", self._language.mistakes))

    def _declare(self) -> None:
        kind = self._dice.pick("kind", self._language.declarations)
        self._add(self._dice.pick("file", self.sources()), kind)

    def _remove_line(self) -> None:
        lines = {(path, tag): line for path, tag, line in self._tagged("six")}
        path, tag = self._dice.pick("line", lines)
        self.tree[path] = self.tree[path].replace(lines[path, tag], "")

    def _remove_declaration(self) -> None:
        self._cut("")

    def _create(self) -> None:
        self._begin(path := self._new_path())
        for kind in (self._dice.pick("kind", self._language.declarations), "use"):
            self._dice = self._dice.at(kind)
            self._add(path, kind)

    def _delete(self) -> None:
        if len(self._movable()) < 3:
            raise Impossible("delete")
        del self.tree[self._dice.pick("file", self._movable())]

    def _move_file(self) -> None:
        old, new = self._dice.pick("file", self._movable()), self._new_path()
        if self._dice.chance("same name", 0.3):
            new = posixpath.join(posixpath.dirname(new), posixpath.basename(old))
        if new in self.tree:
            raise Impossible("move")
        if self._language.imports and self._dice.chance("mend", 0.7):
            for path in self.sources():
                for target in self.sources() if path == old else [old]:
                    moved = [new if one == old else one for one in (path, target)]
                    self._redirect(path, self._module(path, target), self._module(*moved))
        self.tree[new] = self.tree.pop(old)

    def _move_class(self) -> None:
        old, text = self._cut(r"(?:class|struct|type) C\d")
        self._begin(new := self._new_path())
        self.tree[new] += "\n" + text
        own, *used = dict.fromkeys(re.findall(_NAME, text))
        for name in used:
            homes = [path for path, text in self.tree.items() if name in self._declared(text)]
            self._import(new, name, min(homes, default=old))
        if self._dice.chance("mend", 0.7):
            self._import(old, own, new, export=True)

    def _format(self) -> None:
        for path in self.sources():
            if self._dice.chance(path, 0.5):
                text = self.tree[path]
                if "\n\n\n" in text:
                    self.tree[path] = re.sub(r"\n\n+", "\n\n", re.sub(" ?= ?", " = ", text))
                else:
                    self.tree[path] = text.replace("\n\n", "\n\n\n").replace(" = ", "=")

    def _link(self) -> None:
        suffix = self._language.suffix
        states = [(f"alias{suffix}", f"{LINK}base/{stem}{suffix}") for stem in ("one", "two")]
        self._toggle([*states, ("vendor", f"{LINK}base")] if self._language.imports else [])

    def _extra(self) -> None:
        self._toggle([*self._language.extras.items()])

    def _setting(self) -> None:
        path, on, off = self._dice.pick("setting", filter(None, [self._language.setting]))
        text = self.tree[path]
        self.tree[path] = text.replace(on, off) if on in text else text.replace(off, on)

    def _toggle(self, files: list[tuple[str, str]]) -> None:
        path, content = self._dice.pick("file", files)
        if self.tree.pop(path, None) != content:
            self.tree[path] = content

    def _rewrite_a_line(self, rules: list[tuple[str, str]], kinds: str = "d") -> None:
        rewritten = {
            (path, tag, pattern): (line, re.sub(pattern, replacement, line, count=1))
            for path, tag, line in self._tagged(kinds)
            for pattern, replacement in rules
            if re.search(pattern, line)
        }
        chosen = self._dice.pick("line", rewritten)
        self.tree[chosen[0]] = self.tree[chosen[0]].replace(*rewritten[chosen])

    def _cut(self, pattern: str) -> tuple[str, str]:
        found = {
            (path, text.partition("\n")[0].split()[-1]): text
            for path in self.sources()
            for text in _DECLARATION.findall(self.tree[path])
            if re.search(pattern, text)
        }
        path, tag = self._dice.pick("declaration", found)
        self.tree[path] = self.tree[path].replace("\n" + found[path, tag], "")
        return path, found[path, tag]

    def _begin(self, path: str) -> None:
        self.tree[path] = self._lines(self._language.header, "h")

    def _add(self, path: str, kind: str, source: str | None = None) -> None:
        form, fields = self._language.declarations[kind], {}
        if "$name" in form:
            fields["name"] = self._borrow(path, source, "C")
        elif "$e" in form:
            fields["e"] = self._use(self._borrow(path, source))
        self.tree[path] += "\n" + self._lines(form, "d", None, **fields)

    def _borrow(
        self, path: str, source: str | None = None, kinds: str = "FIVC", older_than: int = 10**9
    ) -> str:
        """Some name, which `path` now imports if it has to."""
        offers = [
            (home, name)
            for home, text in self._modules().items()
            for name in self._offered(text)
            if name[0] in kinds and int(name[1:]) < older_than
        ]
        home, name = self._dice.pick("name", [o for o in offers if o[0] == source] or offers)
        self._import(path, name, home, export=self._dice.chance("export", 0.3))
        return name

    def _import(self, path: str, name: str, home: str, export: bool = False) -> None:
        language, text = self._language, self.tree[path]
        known = self._declared(text) + [name for name, _ in _IMPORT.findall(text)]
        if not language.imports or name in known or home == path or home in language.extras:
            return
        added = self._lines(language.imports, "i", name=name, module=self._module(path, home))
        if export and language.exports and name not in _EXPORT.findall(text):
            added += self._lines(language.exports, "x", name=name)
        self.tree[path] = added + text

    def _export_all(self, path: str, by_name: str, whole: str) -> None:
        for name in self._declared(self.tree[by_name]):
            self._import(path, name, by_name, export=True)
        self.tree[path] += self._lines(
            self._language.exports_all, "x", module=self._module(path, whole)
        )

    def _redirect(self, path: str, old: str, new: str) -> None:
        pattern = rf'(from "?){re.escape(old)}(?=[" ])'
        self.tree[path] = re.sub(pattern, rf"\g<1>{new}", self.tree[path])

    def _module(self, importer: str, target: str) -> str:
        """How `importer` spells `target`."""
        stem = target.removesuffix(f"/{self._language.package_file}")
        folder, name = posixpath.split(stem.removesuffix(self._language.suffix))
        is_near = folder == posixpath.dirname(importer)
        if self._language.name == "python":
            return f"{'' if is_near else folder}.{name}" if folder else name
        return f"./{name}" if is_near else posixpath.join("@", folder, name)

    def _modules(self) -> dict[str, str]:
        suffix = self._language.suffix
        found = {path: text for path, text in self.tree.items() if path.endswith(suffix)}
        for path, text in self.tree.items():
            if text.startswith(LINK):
                name = path if path in found else f"{path}/one{suffix}"
                found[name] = self.tree[f"base/one{suffix}"]
        return found

    def _offered(self, text: str) -> list[str]:
        passed_on = [name for name, _ in _IMPORT.findall(text)]
        passed_on = _EXPORT.findall(text) if self._language.exports else passed_on
        return self._declared(text) + passed_on + (["F1", "I2"] if " * " in text else [])

    def _declared(self, text: str) -> list[str]:
        return [name for name, _ in _DECLARED.findall(text)]

    def _movable(self) -> list[str]:
        return [path for path in self.sources() if re.match(r"((pkg|app|src)/)?m\d", path)]

    def _new_path(self) -> str:
        folder = self._language.folder or self._dice.pick("folder", ["", "pkg/"])
        return f"{folder}m{next(self._numbers)}{self._language.suffix}"

    def _list_modules(self) -> None:
        if self._language.name == "rust":
            stems = sorted(posixpath.basename(path)[:-3] for path in self.sources())
            lines = [f"mod {stem};\npub use {stem}::*;\n" for stem in stems]
            self.tree["src/lib.rs"] = "".join(["#![allow(warnings)]\n", *lines])
        elif self._language.name == "cpp":
            texts = "".join(self.tree[path] for path in sorted(self.sources()))
            heads = {n: head for head, n in re.findall(r"(?m)^(\w.*?(F\d+)\(.*\)) \{", texts)}
            self.tree["include/all.h"] = "".join(f"{head};\n" for head in heads.values())

    def _use(self, name: str) -> str:
        return self._language.uses[name[0]].replace("$name", name)

    def _tagged(self, kinds: str) -> Iterator[tuple[str, str, str]]:
        for path, text in self.tree.items():
            for found in re.finditer(rf"^.* ([{kinds}][\d.]+)\n", text, re.MULTILINE):
                yield path, found[1], found[0]

    def _lines(self, form: str, kind: str, number: int | None = None, /, **fields: str) -> str:
        number = number or next(self._numbers)
        text = Template(Template(form).safe_substitute(fields)).substitute(n=number)
        return "".join(
            f"{line}  {self._language.comment} {kind}{number}{f'.{n}' if kind in 'dh' else ''}\n"
            for n, line in enumerate(text.splitlines())
        )
