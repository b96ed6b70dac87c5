"""Rewriting one Python file's imports, and the uses of what they bind."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING

from lspgate.api.syntax import parse
from lspgate_repairs.moves import python_names as names_in
from lspgate_repairs.moves.python_modules import (
    Modules,
    above,
    holds,
    is_importable,
    join,
    module_of,
    names_below,
)
from lspgate_repairs.moves.python_names import IMPORTS, Item, Variable, dotted, items_of, span
from lspgate_repairs.moves.python_text import (
    Change,
    inserted,
    naming_strings,
    regrouped,
    strings_in,
)

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class Project:
    """`texts` are those of the files that may name what moves."""

    def __init__(self, modules: Modules, texts: Mapping[str, str]) -> None:
        self.modules, self.texts = modules, texts
        self.tree = cache(lambda path: parse(texts[path], "python"))
        self.submodule = cache(self._submodule)

    def _submodule(self, package: str, name: str) -> str | None:
        """What `package.name` is, unless its `__init__.py` binds that name to something else."""
        module, init = join(package, name), join(package, "__init__.py")
        if module not in self.modules.before.modules:
            return None
        if init not in self.texts:
            return module
        bound = names_in.global_variable(self.tree(init), name)
        source = f"{module}.py"
        if re.search(rf"\b{name} import \*", self.texts[init]) and source in self.texts:
            bound.is_assigned |= names_in.global_variable(self.tree(source), name).is_assigned
        itself = re.compile(rf"from\s+(\.|[\w.]*\b{re.escape(posixpath.basename(package))})\s")
        others = [each for each in bound.imports if not itself.match(each.text())]
        is_hidden = bound.is_assigned or any(each.field("module_name") for each in others)
        return None if is_hidden else module

    def descend(self, module: str, names: list[str]) -> tuple[str, int]:
        """The last module that these attributes lead to, and how many of them it takes."""
        for count, name in enumerate(names):
            if (below := self.submodule(module, name)) is None:
                return module, count
            module = below
        return module, len(names)

    def is_taken_from(self, path: str, name: str) -> bool:
        """Whether another file may reach a name through this one."""
        own = re.escape(posixpath.basename(module_of(path)))
        through = re.compile(rf"\b{own}(\.|\s+import\s+(\([^)]*|[^\n]*)\b){name}\b")
        return any(through.search(text) for other, text in self.texts.items() if other != path)


class Importer:
    def __init__(self, project: Project, path: str) -> None:
        self.path = path
        self.roots: dict[str, str | None] = {}
        """Where each absolute import starts, by its first name, if the move concerns it."""
        self.gaps: list[str] = []
        self._project, self._modules = project, project.modules
        self._text, self._tree = project.texts[path], project.tree(path)
        self._statements = self._tree.find_all(any=[{"kind": kind} for kind in IMPORTS])
        self._strings = list(naming_strings(self._tree))
        self._changes: dict[Change, None] = {}
        self._plain: list[tuple[SgNode, Item]] = [
            (statement, item)
            for statement in self._statements
            for item in items_of(statement)
            if statement.kind() == "import_statement" and not item.alias
        ]
        self._whole = {item.local for _, item in self._plain if item.names[1:]}
        """The packages whose modules it spells out in full."""
        for names, _ in self.absolute_imports():
            self._modules.imported.update(".".join(names[: n + 1]) for n in range(len(names)))

    def absolute_imports(self) -> Iterator[tuple[list[str], int | None]]:
        """Each one's names, and where its last one stands. A string's has no such place."""
        for statement in self._statements:
            source = statement.field("module_name")
            nodes = [source] if source else [item.node for item in items_of(statement)]
            for node in (each.field("name") or each for each in nodes):
                if node.kind() == "dotted_name":
                    yield dotted(node), span(node)[1] - 1
        yield from ((names, None) for _, names, _ in self._strings)

    def edits(self) -> list[Change]:
        for statement in self._statements:
            if source := statement.field("module_name"):
                self._rewrite_from(statement, source)
            else:
                wanted = [self._plain_item(statement, item) for item in items_of(statement)]
                self._add(*regrouped(self._text, statement, "", wanted))
        for start, names, is_annotation in self._strings:
            root = self.roots.get(names[0])
            if root is not None and (not is_annotation or names[0] in self._whole):
                paths = [join(root, *names[:count]) for count in range(len(names), 0, -1)]
                module = next((p for p in paths if p in self._modules.before.modules), root)
                end = start + len(".".join(names_below(root, module)))
                self._add((start, end, self._absolute(module, root)) if end > start else None)
        return list(self._changes)

    def _add(self, *changes: Change | None) -> None:
        self._changes |= dict.fromkeys(filter(None, changes))

    def _absolute(self, module: str, root: str | None) -> str:
        return self._spelled(self._modules.new_name(module, root))

    def _spelled(self, names: list[str]) -> str:
        if not is_importable(names):
            self.gaps.append(f"{self.path} imports it, and `{'.'.join(names)}` cannot be imported.")
        return ".".join(names)

    def _rewrite_from(self, statement: "SgNode", source: "SgNode") -> None:
        dots = source.text().count(".") - max(len(dotted(source)) - 1, 0)
        starts = (
            [*above(self.path)][dots - 1 :][:1] if dots else [self.roots.get(dotted(source)[0])]
        )
        if not starts or (start := starts[0]) is None:
            return
        base, root = join(start, *dotted(source)), None if dots else start

        def place(module: str, is_member: bool) -> tuple[str, str]:
            """What to import from, and the module's own name if that is what is imported."""
            new = self._modules.moved(module)
            package, name = posixpath.split(new) if is_member else (new, "")
            if dots and (relative := self._relative(package, self._modules.moved(start))):
                return relative, self._spelled([name]) if name else ""
            whole = self._absolute(module, root)
            return whole.rpartition(".")[::2] if is_member else (whole, "")

        wanted = []
        for item in items_of(statement):
            if module := self._project.submodule(base, item.names[0]):
                origin, name = place(module, True)
                wanted.append((origin, self._bind(statement, item, module, root, name)))
            else:
                wanted.append((place(base, False)[0], item.node.text()))
        own = wanted[0][0] if wanted else place(base, False)[0]
        # What can stay does, and the others get statements of their own.
        origins = [origin for origin, _ in wanted]
        own = next((o for o in (source.text(), *origins) if o and o in origins), own)
        self._add(*regrouped(self._text, statement, own, wanted))

    def _relative(self, package: str, start: str) -> str | None:
        """None where the two no longer share a package."""
        folder = posixpath.dirname(self._modules.moved_file(self.path))
        folders = [folder, *above(folder)]
        up, shared = next((n, f) for n, f in enumerate(folders) if holds(f, package))
        root = self._modules.after.root_of(join(folder, "_"))
        if len(shared) <= len(root) and shared != start:
            return None
        return "." * (up + 1) + self._spelled(names_below(shared, package))

    def _plain_item(self, statement: "SgNode", item: Item) -> tuple[str, str]:
        root = self.roots.get(item.names[0])
        if root is None:
            return "", item.node.text()
        module = join(root, *item.names)
        new = self._absolute(module, root)
        if item.alias:
            return "", self._bind(statement, item, module, root, new)
        if item.local not in self._whole:
            origin, _, name = new.rpartition(".")
            return origin, self._bind(statement, item, module, root, name)
        variable = names_in.variable_of(self._tree, statement, item.local)
        for use in variable.uses:
            nodes = names_in.chain(use)
            used, count = self._project.descend(join(root, item.local), _texts(nodes[1:]))
            self._spell_out(variable, nodes[: count + 1], used, root)
        return "", new

    def _bind(
        self, statement: "SgNode", item: Item, module: str, root: str | None, name: str
    ) -> str:
        """The item that imports a module as `name`. Its uses follow."""
        variable = names_in.variable_of(self._tree, statement, item.local)
        local, is_same = item.local, name == ".".join(item.names)
        if not (is_same or item.alias) and self._may_rename(variable, item, module, name):
            local = name
        head = self._modules.moved(module)
        for use in variable.uses:
            nodes = names_in.chain(use)
            used, count = self._project.descend(module, _texts(nodes[1:]))
            if not holds(head, new := self._modules.moved(used)):
                self._spell_out(variable, nodes[: count + 1], used, root)
                continue
            names = [local, *names_below(head, new)]
            self._add((span(use)[0], span(nodes[count])[1], ".".join(names)))
            # What loaded the module as an attribute of its package does not load it further down.
            is_deeper = len(names) > count + 1 and names == self._modules.new_name(used, root)
            if is_deeper and statement.kind() == "import_statement":
                self._add(inserted(self._text, statement, f"import {'.'.join(names)}"))
        return item.node.text() if is_same else name if local == name else f"{name} as {local}"

    def _may_rename(self, variable: Variable, item: Item, module: str, new: str) -> bool:
        """If not, the old name stays as an alias, which is always right."""
        old, statement = item.local, variable.imports[0]
        if variable.is_assigned or variable.imports[1:] or names_in.variables(self._tree, new):
            return False
        if any(is_annotation and names[0] == old for _, names, is_annotation in self._strings):
            return False
        if not names_in.is_global(statement):
            return True
        exported = strings_in(self._tree, "__all__", old)
        package = posixpath.dirname(self._modules.moved(module))
        if posixpath.dirname(module) == module_of(self.path) == package:
            # Whoever takes it from its own package is rewritten too.
            self._add(*((start, end, new) for start, end in exported))
            return True
        is_package = "/__init__." in f"/{self.path}"
        return not (exported or is_package or self._project.is_taken_from(self.path, old))

    def _spell_out(
        self, variable: Variable, nodes: list["SgNode"], module: str, root: str | None
    ) -> None:
        """Put a module's new absolute name in place of these names, and see that it is bound."""
        new = self._absolute(module, root)
        if new == ".".join(_texts(nodes)) and self._binds(variable, new.partition(".")[0]):
            return
        self._add((span(nodes[0])[0], span(nodes[-1])[1], new))
        top = new.partition(".")[0]
        if not self._binds(variable, top):
            self._add(inserted(self._text, variable.imports[0], f"import {new}"))
        for other in names_in.variables(self._tree, top).values() if top != nodes[0].text() else ():
            if other.is_assigned or any(each.field("module_name") for each in other.imports):
                self.gaps.append(f"`{top}` already means something else in {self.path}.")

    def _binds(self, variable: Variable, top: str) -> bool:
        """Whether one of a variable's statements will import something of this package."""
        return any(
            (root := self.roots.get(item.local)) is not None
            and self._modules.new_name(join(root, *item.names), root)[:1] == [top]
            for statement, item in self._plain
            if span(statement) in map(span, variable.imports)
        )


def _texts(nodes: list["SgNode"]) -> list[str]:
    return [node.text() for node in nodes]
