"""Loading plugins, built-in and foreign alike, from the `lspgate` entry-point group."""

import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from typing import Any, TypeVar

import pluggy

from lspgate.api import Host, hookspecs

T = TypeVar("T")

_BESIDE = "lspgate.beside"


class PluginError(Exception):
    """The daemon does not start without a plugin, because it might be a gate."""


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        # pluggy looks closely at every attribute, and most are those of `object`.
        return None if name.startswith("__") else super().parse_hookimpl_opts(plugin, name)


def load_plugins(host: Host, own: Iterable[object]) -> pluggy.PluginManager:
    manager = _Manager("lspgate")
    manager.add_hookspecs(hookspecs)
    for plugin in own:
        manager.register(plugin)
    for entry in _entries():
        try:
            target = entry.load()
            target = getattr(target, "Plugin", target) if entry.group == _BESIDE else target
            plugin = target(host) if isinstance(target, type) else target
            manager.register(plugin, entry.name)
            manager.check_pending()
            _check_marks(manager, plugin)
        except Exception as error:
            raise PluginError(
                f"The plugin `{entry.name}` ({entry.value}) did not load: {error!r}. "
                "Fix or uninstall it."
            ) from error
    return manager


def _entries() -> Iterator[EntryPoint]:
    """Beside a built-in plugin, each module named `*_plugin` is one too, with no entry point."""
    entries = sorted(entry_points(group="lspgate"), key=lambda entry: entry.name)
    own = [entry.dist for entry in entries if entry.module.startswith("lspgate.")]
    for entry in entries:
        yield entry
        if entry.dist in own:
            package = import_module(entry.module.rpartition(".")[0])
            for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
                if module.name.endswith("_plugin"):
                    yield EntryPoint(module.name, module.name, _BESIDE)


def _check_marks(manager: pluggy.PluginManager, plugin: object) -> None:
    """pluggy passes over a hook that lacks its decorator, and such a gate would never deny."""
    for name in dir(plugin):
        is_hook = name.startswith("lspgate_") and inspect.isroutine(getattr(plugin, name))
        if is_hook and manager.parse_hookimpl_opts(plugin, name) is None:
            raise PluginError(f"{name} lacks @hookimpl")


def index(groups: Iterable[Iterable[T]], key: Callable[[T], str], noun: str) -> dict[str, T]:
    table: dict[str, T] = {}
    for item in (item for group in groups for item in group):
        if table.setdefault(key(item), item) is not item:
            raise PluginError(f"Two plugins declare the {noun} `{key(item)}`. Uninstall one.")
    return table


async def call_each(manager: pluggy.PluginManager, hook: str, **arguments: Any) -> list[Any]:
    """Call and await one implementation at a time. An exception is its answer and stops none."""
    answers = []
    for implementation in reversed(getattr(manager.hook, hook).get_hookimpls()):
        try:
            answer = implementation.function(*map(arguments.__getitem__, implementation.argnames))
            if answer is not None and inspect.isawaitable(answer):
                answer = await answer
        except Exception as error:
            error.add_note(f"in the plugin {implementation.plugin_name}")
            answer = error
        if answer is not None:
            answers.append(answer)
    return answers
