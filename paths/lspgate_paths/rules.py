"""How one operating system spells paths, whatever system this code runs on."""

import ntpath
import posixpath
import re
from abc import ABC, abstractmethod
from functools import lru_cache
from urllib.parse import quote, unquote

_FILE_URI = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>/.*)", re.IGNORECASE | re.DOTALL)
_DRIVE = re.compile(r"[A-Za-z]:")
# NUL, and the surrogates that stand for no byte.
_IN_NO_NAME = re.compile(r"[\x00\ud800-\udc7f\udd00-\udfff]")


@lru_cache(maxsize=256)
def _quote(text: str) -> str:
    return quote(text, errors="surrogateescape")


def is_unicode(path: str) -> bool:
    """False for a name with bytes that are not UTF-8. LSP has no way to spell it."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


class PathRules(ABC):
    """Arguments are absolute, normal paths unless a method says otherwise."""

    separator: str

    @abstractmethod
    def join(self, base: str, *parts: str) -> str:
        """The normal form of `parts` read from `base`. An absolute part starts afresh."""

    @abstractmethod
    def is_absolute(self, path: str) -> bool: ...

    @abstractmethod
    def split(self, path: str) -> tuple[str, str]:
        """The folder and the name. A file system's root is its own folder."""

    @abstractmethod
    def fold(self, path: str) -> str:
        """A spelling that is equal for paths that the system takes as equal."""

    @abstractmethod
    def to_uri(self, path: str) -> str: ...

    @abstractmethod
    def _from_uri_parts(self, host: str, path: str) -> str | None: ...

    def from_uri(self, uri: str) -> str | None:
        """The path that a URI names, or None when it names no file of this system."""
        match = _FILE_URI.fullmatch(uri)
        if match is None:
            return None
        host = unquote(match["host"] or "")
        path = unquote(match["path"], errors="surrogateescape")
        if _IN_NO_NAME.search(host + path):
            return None
        return self._from_uri_parts("" if host.lower() == "localhost" else host, path)

    def parent(self, path: str) -> str:
        return self.split(path)[0]

    def name(self, path: str) -> str:
        return self.split(path)[1]

    def contains(self, folder: str, path: str) -> bool:
        """Whether `path` is `folder` or lies below it."""
        inside = self.fold(folder).rstrip(self.separator) + self.separator
        return (self.fold(path) + self.separator).startswith(inside)

    def relative(self, path: str, folder: str) -> str:
        """`path` as seen from `folder`, with forward slashes; unchanged if it lies elsewhere."""
        if not self.contains(folder, path):
            return path
        depth = len(folder.rstrip(self.separator).split(self.separator))
        return "/".join(path.split(self.separator)[depth:]) or "."


# Each call spells the same few paths many times.
@lru_cache(maxsize=256)
def _join(base: str, *parts: str) -> str:
    path = posixpath.normpath(posixpath.join(base, *parts))
    return path[1:] if path.startswith("//") else path


_split = lru_cache(maxsize=256)(posixpath.split)


class _Posix(PathRules):
    separator = "/"

    def join(self, base: str, *parts: str) -> str:
        return _join(base, *parts)

    def is_absolute(self, path: str) -> bool:
        return path.startswith("/")

    def split(self, path: str) -> tuple[str, str]:
        return _split(path)

    def fold(self, path: str) -> str:
        return path

    def contains(self, folder: str, path: str) -> bool:
        return (path + "/").startswith(folder.rstrip("/") + "/")

    def to_uri(self, path: str) -> str:
        return "file://" + _quote(path)

    def _from_uri_parts(self, host: str, path: str) -> str | None:
        return None if host else self.join(path)


class _Windows(PathRules):
    separator = "\\"

    def join(self, base: str, *parts: str) -> str:
        path = ntpath.normpath(ntpath.join(base, *parts))
        if path.startswith("\\\\?\\UNC\\"):
            path = "\\" + path[7:]
        path = path.removeprefix("\\\\?\\")
        drive, rest = ntpath.splitdrive(path)
        if _DRIVE.fullmatch(drive):
            return drive.upper() + (rest or "\\")
        return drive + (rest or "\\") if drive else path

    def is_absolute(self, path: str) -> bool:
        drive, rest = ntpath.splitdrive(path)
        return len(drive) > 2 or (bool(_DRIVE.fullmatch(drive)) and rest[:1] in ("\\", "/"))

    def split(self, path: str) -> tuple[str, str]:
        return ntpath.split(path)

    def fold(self, path: str) -> str:
        return ntpath.normcase(path)

    def to_uri(self, path: str) -> str:
        slashed = path.replace("\\", "/")
        if slashed.startswith("//"):
            return "file:" + _quote(slashed)
        return f"file:///{slashed[:2]}{_quote(slashed[2:])}"

    def _from_uri_parts(self, host: str, path: str) -> str | None:
        if _DRIVE.fullmatch(host):
            found = host + path
        elif host:
            found = f"//{host}{path}"
        else:
            found = path[1:] if _DRIVE.match(path, 1) else path
        # Some write a share as `file://///server/share`.
        found = self.join(re.sub(r"^[/\\]{3,}", "//", found))
        return found if self.is_absolute(found) and found.strip("\\") else None


POSIX: PathRules = _Posix()
WINDOWS: PathRules = _Windows()
