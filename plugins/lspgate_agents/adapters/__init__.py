"""One adapter per agent. Nothing outside this folder knows a vendor's names or shapes.

Each subclass of `Adapter` in a module here is an agent that lspgate serves.
"""

import pkgutil
from importlib import import_module

from lspgate_agents.adapters.base import Adapter

ADAPTERS: dict[str, Adapter] = {
    found.name: found()
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for found in vars(import_module(module.name)).values()
    if isinstance(found, type) and issubclass(found, Adapter) and "name" in vars(found)
}
