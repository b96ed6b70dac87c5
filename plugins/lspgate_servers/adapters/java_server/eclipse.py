"""Source sets as Eclipse projects, which link to the sources from another folder."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from .model import SourceSet
from .system_library import SystemLibrary

_FOLDER = "2"
_NATURE = "org.eclipse.jdt.core.javanature"


def write_projects(top: Path, sets: Sequence[SourceSet], library: SystemLibrary) -> None:
    names = {each.name: f"set{number}" for number, each in enumerate(sets)}
    for each in sets:
        home = top / names[each.name]
        (home / ".settings").mkdir(parents=True)
        project = Element("projectDescription")
        SubElement(project, "name").text = home.name
        SubElement(SubElement(project, "natures"), "nature").text = _NATURE
        needed = SubElement(project, "projects")  # By these a rename finds the users of a set.
        for name in dict.fromkeys(names[n] for n in each.needs if n in names and n != each.name):
            SubElement(needed, "project").text = name
        linked, entries = SubElement(project, "linkedResources"), Element("classpath")
        for number, folder in enumerate(each.folders):
            source = "/".join([f"src{number}", *_padding(folder, sets)])
            inside = [*filter(None, each.package.split("."))]
            link = "/".join([source, *inside])
            (home / link).parent.mkdir(parents=True, exist_ok=True)
            element = SubElement(linked, "link")
            for tag, text in (("name", link), ("type", _FOLDER), ("location", folder.as_posix())):
                SubElement(element, tag).text = text
            nested = [f for other in sets for f in other.folders if folder in f.parents]
            left_out = ["/".join([*inside, *f.relative_to(folder).parts, ""]) for f in nested]
            _entry(entries, "src", source).set("excluding", "|".join([*each.excludes, *left_out]))
        _list_dependencies(entries, each, names, library)
        ElementTree(project).write(home / ".project", "utf-8")
        ElementTree(entries).write(home / ".classpath", "utf-8")
        options = _options(each, each.level_on(library.jdk.level))
        (home / ".settings/org.eclipse.jdt.core.prefs").write_text(options)


def _padding(folder: Path, sets: Sequence[SourceSet]) -> list[str]:
    """Of two links to a file jdtls takes the shorter, which must be that of the inner folder."""
    inner = [each for each in sets if each.package and folder in each.folders[0].parents]
    return ["_" for each in inner for _ in each.package.split(".")]


def _list_dependencies(
    entries: Element, own: SourceSet, names: dict[str, str], library: SystemLibrary
) -> None:
    module = {"module": "true"} if own.is_module else {}
    exports = ":".join(re.findall(r"--add-exports[=\s]+(\S+=\S+)", own.arguments))
    opened = {"module": "true", **({"add-exports": exports} if exports else {})}
    for jar, attached in library.jars(own).items():
        _entry(entries, "lib", jar.as_posix(), opened).attrib.update(attached)
    for name in dict.fromkeys(own.needs):
        if name in names and name != own.name:
            _entry(entries, "src", f"/{names[name]}", module)
    for jar in dict.fromkeys(own.jars):
        entry = _entry(entries, "lib", jar.as_posix(), module)
        if jar.is_dir():  # The module's own classes, in another language.
            entry.set("exported", "true")
        # Maven keeps the sources beside the jar, and Gradle in a folder beside the jar's.
        name = f"{jar.stem}-sources.jar"
        for sources in [jar.with_name(name), *jar.parent.parent.glob(f"*/{name}")]:
            if sources.is_file():
                entry.set("sourcepath", sources.as_posix())
    _entry(entries, "output", "bin")


def _entry(entries: Element, kind: str, path: str, more: dict[str, str] | None = None) -> Element:
    entry = SubElement(entries, "classpathentry", kind=kind, path=path)
    attributes = SubElement(entry, "attributes")
    for name, value in (more or {}).items():
        SubElement(attributes, "attribute", name=name, value=value)
    return entry


def _options(own: SourceSet, level: int) -> str:
    version = "1.8" if level == 8 else str(level)
    is_preview = "--enable-preview" in own.arguments
    options = {
        **dict.fromkeys(("source", "compliance", "codegen.targetPlatform"), version),
        "release": "disabled",  # Only its builder heeds this.
        "problem.enablePreviewFeatures": "enabled" if is_preview else "disabled",
        "problem.reportPreviewFeatures": "ignore",
        "problem.suppressWarningsNotFullyAnalysed": "ignore",
        **dict.fromkeys(("taskTags", "taskPriorities"), ""),
    }
    lines = (f"org.eclipse.jdt.core.compiler.{key}={value}\n" for key, value in options.items())
    return "".join(["eclipse.preferences.version=1\n", *lines])
