"""Who judges a file that is not named as its language's files are: a script, or a notebook."""

from dataclasses import replace

from lspgate.api import Call, Failure
from lspgate.api.notebooks import is_notebook
from lspgate_servers.catalog.choice import Selection
from lspgate_servers.catalog.endings import extension
from lspgate_servers.catalog.selector import Selector


async def judges_of(
    selector: Selector, call: Call, path: str, name: str, usual: Selection
) -> Selection:
    """The checkers of a file that counts as `name`, for which `usual` was selected.

    Where none of the project's main ones takes up such a file, a server helps that blocks nothing.
    """
    own_name = call.place.rules.name(path)
    if name == own_name or not usual.launches:
        return usual
    ending = extension(own_name)
    own = [launch for launch in usual.checkers if ending in launch.record.also_checks]
    if any(launch.record.tier != "diagnostics-only" for launch in own):
        return replace(usual, launches=own)
    helpers = [launch for launch in usual.launches if launch not in own]
    if is_notebook(path):
        helpers += await selector.substitutes(call, path, usual, name)
        helpers = [launch for launch in helpers if ending in launch.record.also_checks]
    if not (own or helpers):
        told = "None of the servers for Python checks notebooks. Enable ty."
        return Selection(missing=[("ty", Failure("unsupported-language", told))])
    helper = helpers[0].record.id if helpers else None
    return Selection([*helpers[:1], *own], python=usual.python, helper=helper)
