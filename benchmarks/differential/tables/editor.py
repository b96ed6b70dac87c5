"""Projects in a language that is a table: one folder of files, each built on the earlier ones."""

import posixpath
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from benchmarks.differential.checkers import Checker, Error
from benchmarks.differential.dice import Dice, Impossible
from benchmarks.differential.edits import Editor
from benchmarks.differential.tables import Table
from benchmarks.differential.trees import IGNORED, Tree

_NAME = re.compile(r"\b[FVU]\d+\b", re.IGNORECASE)


def editor_for(checker: Checker, tree: Tree, dice: Dice, first: int) -> Editor:
    language = checker.server.language
    if isinstance(language, Table):
        return TableEditor(language, tree, dice, first, checker.errors)
    return Editor(language, tree, dice, first)


class TableEditor(Editor):
    """It works on files without their footers, and with each name in capitals."""

    def __init__(
        self,
        table: Table,
        tree: Tree,
        dice: Dice,
        first: int,
        errors: Callable[[Tree], Sequence[Error]],
    ) -> None:
        super().__init__(table, tree, dice, first)
        self._table, self._errors, self._prefix = table, errors, ""
        self._footer = f"\n{table.footer}\n" if table.footer else ""
        for path in self._modules():
            self.tree[path] = self._cased(tree[path], str.upper).removesuffix(self._footer)

    def apply(self, edit: str) -> Tree:
        # Or else a compiler that halts would never get past the same error.
        if self._table.halts and self._dice.chance("mends", 0.7) and self._errors(self._written()):
            self._mend()
        else:
            super().apply(edit)
        return self._written()

    def found_project(self) -> Tree:
        table, dice = self._table, self._dice
        self.tree |= {**table.manifests, ".gitignore": "\n".join([*IGNORED, ""])}
        if table.base:
            path, form = table.base
            self.tree[path] = self.tree.get(path, "")
            self.tree[path] += "".join("\n" + self._lines(form, "d", n) for n in (1, 2, 3))
        for number in range(4):
            self._begin(path := self._new_path())
            for n, kind in enumerate([*table.declarations, "use"]):
                self._dice = dice.at(f"{number}.{n}")
                with suppress(Impossible):
                    self._add(path, kind)
        debt = [] if table.halts else ["mistake", "mistake", "signature"]
        for n, edit in enumerate(["statement", "statement", *debt]):
            self._dice = dice.at(n)
            with suppress(Impossible):
                super().apply(edit)
        return self._written()

    def add_mistake(self, path: str) -> Tree:
        if path not in self.tree:
            self._begin(path)
        mistake = self._table.mistakes[-1]
        self.tree[path] += "\n" + self._lines(self._table.declarations["use"], "d", e=mistake)
        return self._written()

    def _mend(self) -> None:
        """Take out each import, statement or declaration with an error, until none is left."""
        while errors := self._errors(written := self._written()):
            for error in errors:
                tag = re.escape(error.text.rpartition(" ")[2].partition(".")[0])
                pattern = rf"^.* {tag}\n|^\n.* {tag}\.0\n(?:.+\n)*"
                self.tree[error.path] = re.sub(pattern, "", self.tree[error.path], flags=re.M)
            if self._written() == written:
                raise Impossible("mend")

    def _move_file(self) -> None:
        old, new = self._dice.pick("file", self._movable()), self._new_path()
        self.tree[new] = self.tree.pop(old)
        for path in self.sources() if self._dice.chance("mend", 0.7) else [new]:
            for form in ("$m", "$M"):
                stem = rf"\b{_spell(form, old)}\b"
                self.tree[path] = re.sub(stem, _spell(form, new), self.tree[path])

    def _move_class(self) -> None:
        if self._table.requires or self._table.qualifier or self._table.base:
            raise Impossible("move")
        super()._move_class()

    def _begin(self, path: str) -> None:
        self.tree[path] = self._lines(_spell(self._table.header, path), "h")

    def _borrow(
        self, path: str, source: str | None = None, kinds: str = "FIVC", older_than: int = 10**9
    ) -> str:
        """From no later file, since many compilers refuse a circle of imports."""
        table, homes = self._table, [path]
        if table.base:
            homes.append(table.base[0])
        else:
            homes += [other for other in self.sources() if self._age(other) < self._age(path)]
        offers = [
            (home, name)
            for home in homes
            for name in self._declared(self.tree[home])
            if name[0] in kinds and int(name[1:]) < older_than
        ]
        home, name = self._dice.pick("name", offers)
        self._prefix = "" if home == path else _spell(table.qualifier, home)
        if home != path and (line := _spell(table.requires, home)) not in self.tree[path]:
            header = re.findall(r"(?m)^.* h\d+\.\d+\n", self.tree[path])[-1]
            self.tree[path] = self.tree[path].replace(header, header + self._lines(line, "i"))
        return name

    def _use(self, name: str) -> str:
        return self._table.uses[name[0]].replace("$name", self._prefix + name)

    def _age(self, path: str) -> int:
        return int(re.findall(r" h(\d+)\.0\n", self.tree[path])[0])

    def _movable(self) -> list[str]:
        return self.sources()

    def _new_path(self) -> str:
        stem = _spell(self._table.stem, f"m{next(self._numbers)}")
        return self._table.folder + stem + self._table.suffix

    def _lines(self, form: str, kind: str, number: int | None = None, /, **fields: str) -> str:
        for key, value in fields.items():
            form = re.sub(rf"\${key}\b", value.replace("\\", r"\\"), form)
        return super()._lines(re.sub(r"\$(?!n\b)", "$$$$", form), kind, number)

    def _written(self) -> Tree:
        tree, sources = dict(self.tree), self.sources()
        for path in self._modules():
            tree[path] = self._cased(tree[path], str.lower) + self._footer * (path in sources)
        if self._table.index:
            name, beginning, form = self._table.index
            listed = sorted(sources, key=self._age)
            tree[name] = beginning + "".join(_spell(form, path) for path in listed)
        return tree

    def _modules(self) -> dict[str, str]:
        base = self._table.base[:1] if self._table.base else ()
        return super()._modules() | {path: self.tree[path] for path in base if path in self.tree}

    def _cased(self, text: str, case: Callable[[str], str]) -> str:
        return _NAME.sub(lambda name: case(name[0]), text) if self._table.lower_case else text


def _spell(form: str, path: str) -> str:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    return re.sub(r"\$M\b", stem.upper(), re.sub(r"\$m\b", stem.lower(), form))
