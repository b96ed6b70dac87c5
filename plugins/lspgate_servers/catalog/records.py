"""The built-in records, with a configuration's `[[server]]` tables laid over them."""

import re
import tomllib
from difflib import get_close_matches
from fnmatch import fnmatchcase, translate
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any

from lspgate.api import Config, Failure, Section
from lspgate_servers.catalog.endings import UNSERVED, extension, may_be_script, usual_name
from lspgate_servers.catalog.schema import Barrier as Barrier
from lspgate_servers.catalog.schema import Check as Check
from lspgate_servers.catalog.schema import Component as Component
from lspgate_servers.catalog.schema import ServerRecord as ServerRecord
from lspgate_servers.catalog.schema import Territory as Territory
from lspgate_servers.catalog.schema import Tier as Tier

_RUNS_NOTHING = {"id", "enabled", "extensions", "filenames", "language", "language_ids", "tier"}
_RUNS_NOTHING |= {"root_markers", "workspace_markers", "andon_code_prefixes"}


def _without_programs(tables: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {key: value for key, value in table.items() if key in _RUNS_NOTHING}
        for table in tables
        if "command" not in table
    ]


SERVERS = Section("server", list[ServerRecord], without_programs=_without_programs)
LANGUAGES = Section("languages", dict[str, list[str]])
AUTO_INSTALL = Section("auto_install", bool, user_only=True)


@cache
def built_in() -> dict[str, ServerRecord]:
    """Where several records claim a file, the earlier one is preferred."""
    pages = sorted(files(__package__).joinpath("servers").iterdir(), key=lambda page: page.name)
    documents = [tomllib.loads(page.read_text("utf-8")) for page in pages]
    tables = {table["id"]: table for page in documents for table in page.get("server", ())}
    for sample in (sample for page in documents for sample in page.get("sample", ())):
        for id in sample.pop("servers"):
            tables[id].setdefault("samples", []).append(sample)
    return {
        id: ServerRecord.model_validate({**table, "on_trial": "samples" not in table})
        for id, table in tables.items()
    }


class Catalog:
    """The built-in records with one configuration laid over them."""

    def __init__(self, config: Config) -> None:
        self.records = dict(built_in())
        self.mentioned: set[str] = set()
        for given in (record for layer in config.layers(SERVERS) for record in layer):
            keys = {key: getattr(given, key) for key in given.model_fields_set}
            if "barrier" in keys:  # Whoever names one vouches for it.
                keys.setdefault("on_trial", False)
            self.records[given.id] = self.records.get(given.id, given).model_copy(update=keys)
            self.mentioned.add(given.id)
            if not self.records[given.id].command:
                raise _broken(f"The [[server]] `{given.id}` is new, so it needs a `command`")
            if self.records[given.id].barrier == "command" and not self.records[given.id].check:
                raise _broken(f"The [[server]] `{given.id}` is a command, so it needs a `check`")
        self.languages = {
            language: ids for layer in config.layers(LANGUAGES) for language, ids in layer.items()
        }
        self._claims: dict[str, list[ServerRecord]] = {}
        for record in sorted(self.records.values(), key=lambda record: record.id in built_in()):
            for claim in (*record.filenames, *map(str.lower, record.extensions)):
                self._claims.setdefault(claim, []).append(record)

    def counts_as(self, name: str, data: bytes) -> str:
        """The name by which to ask of a file with this content. Mostly it is its own."""
        return name if self.claim(name) else usual_name(name, data)

    def may_be_script(self, name: str) -> bool:
        return may_be_script(name) and not self.claim(name)

    def unserved(self, name: str) -> str | None:
        """The language of a source file that no record claims."""
        return None if self.claim(name) else UNSERVED.get(extension(name))

    def claim(self, name: str) -> str | None:
        """The file name or extension under which records claim a file."""
        key = name if name in self._claims else extension(name)
        return key if key in self._claims else None

    def claimants(self, name: str) -> list[ServerRecord]:
        """The user's own records first."""
        return self._claims.get(self.claim(name) or "", [])

    def language_id(self, name: str) -> str | None:
        return next((record.language_id(name) for record in self.claimants(name)), None)

    def is_code(self, name: str) -> bool:
        return any(not record.data for record in self.claimants(name))

    def language_of_code(self, name: str) -> str | None:
        return next((r.language or r.id for r in self.claimants(name) if not r.data), None)

    def needs_disk(self, name: str) -> bool:
        return any(record.reads_disk for record in self.claimants(name))

    def configures(self, name: str) -> frozenset[str]:
        anyone, patterns = self._configuration
        if not anyone.match(name):
            return frozenset()
        return frozenset(language for pattern, language in patterns if fnmatchcase(name, pattern))

    @cached_property
    def _configuration(self) -> tuple[re.Pattern[str], set[tuple[str, str]]]:
        patterns = {
            (sign.partition(":")[0], r.language or r.id)
            for r in self.records.values()
            if not r.data
            for sign in (*r.restart_on, *r.chosen_by, *r.root_markers, *r.workspace_markers)
        }
        return re.compile("|".join(translate(pattern) for pattern, _ in patterns)), patterns

    def listed(self, name: str) -> list[ServerRecord] | None:
        """The servers that `[languages]` names for a file, if it names any."""
        for record in self.claimants(name):
            for language in (record.language_id(name), record.language):
                if language in self.languages:
                    return [self._named(language, id) for id in self.languages[language]]
        return None

    def find(self, name: str) -> ServerRecord:
        """The record with this id, or else the first with this executable."""
        runs_it = (record for record in self.records.values() if record.command[0] == name)
        if record := self.records.get(name) or next(runs_it, None):
            return record
        near = [record.id for record in self.records.values() if name in record.languages]
        near = near or get_close_matches(name[:100], self.records)
        guess = f" Did you mean {' or '.join(near)}?" if near else ""
        raise Failure(
            "not-in-catalog",
            f"The catalog has no server `{name[:100]}`.{guess} See `lspgate server list`.",
        )

    def _named(self, language: str, id: str) -> ServerRecord:
        if id not in self.records:
            raise _broken(f"`languages.{language}` names `{id}`, which `lspgate server list` lacks")
        return self.records[id]


@lru_cache(maxsize=64)
def catalog_of(config: Config) -> Catalog:
    return Catalog(config)


def _broken(cause: str) -> Failure:
    return Failure("bad-config", f"{cause}. Fix config.toml or lspgate.toml and ask again.")
