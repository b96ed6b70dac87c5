"""The Python and TypeScript servers, each with the few lines that tests need in its language."""

from dataclasses import dataclass

import pytest

# Without `lib`, most of each server's start goes into the DOM's types.
TSCONFIG = (
    '{"compilerOptions": {"strict": true, "noEmit": true, "module": "preserve", "lib": ["es2015"]}}'
)


@dataclass(frozen=True)
class Dialect:
    server: str
    groups: tuple[str, ...]
    suffix: str
    manifest: tuple[str, str]
    good: str
    bad: str
    """One line with one type error."""
    library: str
    """Defines `total(a)`."""
    changed_library: str
    caller: str
    """Calls `total(1)` from `lib`."""

    def prepare(self, project, **limits):
        project.use(*self.groups)
        language = "python" if self.suffix == ".py" else "typescript"
        project.configure(f'[languages]\n{language} = ["{self.server}"]', **limits)
        project.write(dict([self.manifest]))


def _python(server, *groups):
    return Dialect(
        server,
        groups,
        ".py",
        ("pyproject.toml", '[project]\nname = "sample"\nversion = "1"\n'),
        "value: int = 1\n",
        'value: int = "one"\n',
        "def total(a: int) -> int:\n    return a\n",
        "def total(a: int, b: int) -> int:\n    return a + b\n",
        "from lib import total\n\ntotal(1)\n",
    )


def _typescript(server, *groups):
    return Dialect(
        server,
        groups,
        ".ts",
        ("tsconfig.json", TSCONFIG),
        "export const value: number = 1;\n",
        'export const value: number = "one";\n',
        "export function total(a: number): number {\n  return a;\n}\n",
        "export function total(a: number, b: number): number {\n  return a + b;\n}\n",
        'import { total } from "./lib";\n\ntotal(1);\n',
    )


TY = _python("ty")
PYRIGHT = _python("pyright", "base")
TS5 = _typescript("typescript-language-server", "base")
TS7 = _typescript("typescript", "typescript7")


def for_dialects(*dialects):
    dialects = dialects or (TY, PYRIGHT, TS5, TS7)
    return pytest.mark.parametrize("dialect", dialects, ids=lambda dialect: dialect.server)


def errors(result):
    return [found for found in result.diagnostics if found.severity == "error"]


async def status(project, name):
    result = await project.call("LspDiagnostics", file_path=name)
    assert not result.failed, result.text
    return result.status
