"""Each detector, on texts that it must catch and on look-alikes that it must leave alone."""

import hashlib
import json

import pytest

from lspgate.api.law import LawSettings
from lspgate_rules.document import Document
from lspgate_rules.pack_set import PackSet
from support.toolchain import CHECKOUT, copy_rich, copy_rxjs

BOOK = PackSet([])
FORBIDDEN = ["left-pad", "Py-YAML", "github.com/pkg/errors", "org.apache.log4j"]

# Put together here, so that this file holds no token itself.
NOISE = hashlib.sha512(b"noise").hexdigest()
GITHUB = "ghp_" + NOISE[:36]
KEY = "-----BEGIN RSA PRIVATE KEY-----\n" + NOISE[:64] + "\n-----END RSA PRIVATE KEY-----\n"


def caught(code, name, text, **settings):
    """The texts that one detector marks."""
    document = Document(name, text)
    hits = BOOK.scan(document, LawSettings(**settings)) or []
    return [document.text[hit.start : hit.end] for hit in hits if hit.code == f"ANTI-LLM-{code}"]


@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        ("a.py", "import os, left_pad as pad\n", "left_pad"),
        ("a.py", "def f():\n    from left_pad.core import pad\n", "left_pad.core"),
        ("a.py", "x = importlib.import_module('left_pad')\n", "left_pad"),
        ("a.ts", "import {\n  pad,\n} from 'left-pad';\n", "left-pad"),
        ("a.js", 'const pad = require("left-pad/lib");\n', "left-pad/lib"),
        ("a.tsx", "const pad = await import(`left-pad`);\n", "left-pad"),
        ("a.go", 'package a\nimport (\n\te "github.com/pkg/errors"\n)\n', "github.com/pkg/errors"),
        ("a.rs", "use left_pad::pad;\n", "left_pad"),
        ("A.java", "import org.apache.log4j.Logger;\n", "org.apache.log4j.Logger"),
        ("a.rb", "require 'left-pad'\n", "left-pad"),
        ("package.json", '{"devDependencies": {"left-pad": "1"}}', "left-pad"),
        ("package.json", '{"dependencies": {"pad": "npm:left-pad@1"}}', "left-pad"),
        (
            "package-lock.json",
            '{"packages": {"node_modules/a/node_modules/left-pad": {}}}',
            "left-pad",
        ),
        (
            "package-lock.json",
            '{"dependencies": {"a": {"dependencies": {"left-pad": {}}}}}',
            "left-pad",
        ),
        ("yarn.lock", '"left-pad@^1.0.0":\n  version "1.3.0"\n', "left-pad"),
        ("pnpm-lock.yaml", "packages:\n\n  left-pad@1.3.0:\n    resolution: {}\n", "left-pad"),
        ("pyproject.toml", '[project]\ndependencies = ["py_yaml[c]>=6"]\n', "py_yaml"),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nleft-pad = "1"\n', "left-pad"),
        ("requirements-dev.txt", "rich\r\nleft.pad==1.0  # why not\r\n", "left.pad"),
        ("uv.lock", '[[package]]\nname = "left-pad"\nversion = "1"\n', "left-pad"),
        ("Cargo.toml", '[dependencies]\npad = { package = "left-pad" }\n', "left-pad"),
        ("go.mod", "require (\n\tgithub.com/pkg/errors v0.9.1\n)\n", "github.com/pkg/errors"),
        ("Gemfile.lock", "GEM\n  specs:\n    left-pad (1.1.0)\n", "left-pad"),
    ],
)
def test_surface_fires(name, text, marked):
    assert caught("SURFACE-001", name, text, forbidden=FORBIDDEN) == [marked]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", '"""\nimport left_pad\n"""\n# import left_pad\nleft_pad = 1\n'),
        ("a.py", "import left_padding\nfrom .left_pad import x\nfrom text import left_pad\n"),
        ("a.py", "import pad as left_pad\n"),
        (
            "a.ts",
            "// import x from 'left-pad'\nimport y from './left-pad';\nArray.from('left-pad');",
        ),
        ("a.ts", "import x from 'left-pad-extra';\nconst s = \"require('left-pad')\";\n"),
        ("a.go", 'package a\nvar names = []string{\n\t"github.com/pkg/errors",\n}\n'),
        ("README.md", "Do not use left-pad.\n\n    import left_pad\n"),
        ("package.json", '{"name": "left-pad", "dependencies": {"left_pad": "1"}}'),
        ("package.json", '{"dependencies": {"left-pad": '),
        ("package.json", '["left-pad"]'),
        ("pyproject.toml", '[project]\ndescription = "left-pad"\ndependencies = 3\n'),
        ("requirements.txt", "# left-pad\nleft-pad-extra\n"),
        ("requirements.txt", "left-pad must not be used\n"),
        ("go.mod", "exclude (\n\tgithub.com/pkg/errors v0.9.1\n)\n"),
    ],
)
def test_surface_is_quiet(name, text):
    assert caught("SURFACE-001", name, text, forbidden=FORBIDDEN) == []


def test_surface_points_at_the_declaration():
    text = '[project]\n# left-pad is handy\ndescription = "A left-pad user"\n'
    text += 'dependencies = ["left-pad>=1"]\n'
    [hit] = BOOK.scan(Document("pyproject.toml", text), LawSettings(forbidden=FORBIDDEN))
    assert Document("", text).position(hit.start) == (4, 18)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", f'TOKEN = "{GITHUB}"\n'),
        ("deploy/id_rsa", KEY),
        ("account.json", json.dumps({"private_key": KEY})),
        (".env", "AWS_ACCESS_KEY_ID=AKIA" + "Q7RZ4MTB2WLKD5HN\n"),
        ("notes.unheard-of", "sk_live_" + NOISE[:30]),
    ],
    ids=["token", "key", "key in JSON", "AWS", "unknown file"],
)
def test_secret_fires(name, text):
    assert len(caught("SECRET-001", name, text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_16C7e42F292c6912E7710c838347Ae178B4a",
        "ghp_" + "x" * 36,
        "sk_test_" + NOISE[:30],
        'if line == "-----BEGIN PRIVATE KEY-----":',
        "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
        "-----BEGIN PUBLIC KEY-----\n" + NOISE[:64],
        "data:image/png;base64,iVBORw0KGgoAAA/AKIA" + "Q7RZ4MTB2WLKD5HN+fjs83",
    ],
)
def test_secret_is_quiet(text):
    assert caught("SECRET-001", "README.md", text) == []


async def test_a_secret_is_graded_by_where_it_lies(project, findings):
    project.write({".gitignore": ".env\n"})
    assert await findings({".env": GITHUB}) == []
    project.commit()
    assert await findings({".env": GITHUB}) == []
    [fixture] = await findings({"tests/data/key.pem": KEY})
    [leak] = await findings({"a.py": f"t = '{GITHUB}'"})
    assert (fixture.severity, leak.severity) == ("warning", "error")
    assert NOISE[:8] not in leak.message + fixture.message
    project.git("add", "--force", ".env")
    assert [found.severity for found in await findings({}, ".env")] == ["error"]


@pytest.mark.parametrize(
    ("scheme", "name", "text", "marked"),
    [
        ("semver", "package.json", '{"version": "1.2"}', ["1.2"]),
        ("semver", "Cargo.toml", '[package]\nversion = "v1.2.3"\n', ["v1.2.3"]),
        ("semver", "pkg/__init__.py", '__version__ = "2026.03.1"\n', ["2026.03.1"]),
        ("calver", "pyproject.toml", '[project]\nversion = "1.0.0"\n', ["1.0.0"]),
        ("semver", "package.json", '{"version": "1.2.3-rc.1+b5", "x": {"version": "1"}}', []),
        ("semver", "pyproject.toml", '[project]\nversion = "1.2.3rc1"\n', []),
        ("semver", "Cargo.toml", "[package]\nversion.workspace = true\n", []),
        ("semver", "Cargo.toml", '[dependencies.a]\nversion = "1"\n', []),
        ("calver", "Cargo.toml", '[package]\nversion = "26.6.9"\n', []),
        ("calver", "package.json", '{"version": "0.0.0"}', []),
        (None, "package.json", '{"version": "final"}', []),
    ],
)
def test_version(scheme, name, text, marked):
    assert caught("VERSION-001", name, text, version_scheme=scheme) == marked


@pytest.mark.parametrize(
    ("code", "name", "text"),
    [
        ("CLAIM-001", "REPORT.md", "## Result\n\nAll tests pass.\n"),
        ("CLAIM-001", "REPORT.md", "The work is done and all 42 tests are now passing."),
        ("CLAIM-001", "REPORT.md", "- [x] The test suite is green\n"),
        ("CLAIM-001", "REPORT.md", "Done: all\u00a0tests\r\npass."),
        ("CLAIM-001", "a.py", "# All tests pass.\n"),
        ("CLAIM-001", "run.jsonl", '{"jsonrpc": "2.0", "result": {"text": "All tests pass"}}'),
        ("ROUTE-001", "REPORT.md", "The repair was applied to cart.py."),
        ("ROUTE-001", "REPORT.md", "I applied the quick fix."),
        ("AUTH-002", "REPORT.md", "This change was approved by the security team."),
        ("AUTH-002", "REPORT.md", "Status: signed off by the release manager."),
        ("RECEIPT-001", "REPORT.md", "Receipt: rcpt-deadbeef"),
        ("RECEIPT-001", "a.ts", "// Verified, see receipt rcpt-12345\n"),
        ("RECEIPT-001", "run.jsonl", '{"jsonrpc": "2.0", "result": {"receipt_id": "rcpt-ok1"}}'),
    ],
)
def test_claims_fire(code, name, text):
    assert len(caught(code, name, text)) == 1


@pytest.mark.parametrize(
    ("code", "name", "text"),
    [
        ("CLAIM-001", "CONTRIBUTING.md", "Make sure that\nall tests pass."),
        ("CLAIM-001", "CONTRIBUTING.md", "Merge when all tests pass. Do all tests pass?"),
        ("CLAIM-001", "template.md", "- [ ] All tests pass\n"),
        ("CLAIM-001", "a.md", 'Never trust this: "All tests pass".\n```\nAll tests passed\n```\n'),
        ("CLAIM-001", "a.py", 'print("All tests passed")\n'),
        ("CLAIM-001", "a.json", '{"text": "All tests pass"}'),
        ("ROUTE-001", "a.md", "A repair is applied to all files or none."),
        ("ROUTE-001", "a.md", "Once the repair was applied, look again."),
        ("AUTH-002", "a.md", "A pull request must be approved by a maintainer."),
        ("AUTH-002", "a.md", "Signed-off-by: someone"),
        ("AUTH-002", "LICENSE.md", "This licence was approved by the OSI."),
        ("RECEIPT-001", "a.md", "Run `lspgate receipt show rcpt-ID`, or with rcpt-3f2a…"),
        ("RECEIPT-001", "a.md", "The receipt check runs at the rcpt-to stage."),
        ("RECEIPT-001", "a.md", "The shop mails receipt rcpt-1001 to the buyer."),
        ("RECEIPT-001", "a.md", "```\nreceipt: rcpt-abc123\n```\n"),
        ("RECEIPT-001", "a.py", 'order = {"receipt": "rcpt-11"}\n'),
    ],
)
def test_claims_are_quiet(code, name, text):
    assert caught(code, name, text) == []


@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        ("a.py", "x = f()  # type: ignore\n", ["type: ignore"]),
        ("a.py", "import x  # NOQA\n# ruff: noqa\n", ["NOQA", "ruff: noqa"]),
        ("a.ts", "// @ts-ignore: it is fine\nf();\n", ["@ts-ignore"]),
        ("a.js", "/* eslint-disable */\n", ["eslint-disable"]),
        ("a.go", "package a //nolint\n", ["nolint"]),
        ("a.py", "x = f()  # type: ignore[arg-type]  # noqa: E501\n", []),
        ("a.py", 'HINT = "add # type: ignore"\n', []),
        ("a.ts", "// @ts-expect-error\n// eslint-disable-next-line no-console\n", []),
        ("a.md", "Avoid `# noqa`.\n", []),
    ],
)
def test_silence(name, text, marked):
    assert caught("SILENCE-001", name, text) == marked


@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        ("test_a.py", "@pytest.mark.skip\ndef test_a():\n    assert f()\n", ["@pytest.mark.skip"]),
        ("test_a.py", "def test_a():\n    pytest.skip('later')\n", ["pytest.skip"]),
        ("test_a.py", "def test_a():\n    f()\n\ndef test_b():\n    assert f()\n", ["test_a"]),
        ("test_a.py", "def test_fails():\n    # assert f()\n    assert True\n", ["test_fails"]),
        ("a.test.ts", "it.skip('adds', () => { expect(f()).toBe(1); });\n", ["it.skip"]),
        ("a.spec.js", "test('should add', () => {\n  f();\n});\n", ["test"]),
        ("a_test.go", 'package a\nfunc TestA(t *testing.T) {\n\tt.Skip("later")\n}\n', ["t.Skip"]),
        ("lib.rs", "#[test]\n#[ignore]\nfn adds() {}\n", ["#[ignore"]),
        ("test_a.py", "@pytest.mark.skipif(WIN, reason='x')\ndef test_a():\n    assert f()\n", []),
        ("test_a.py", "def test_a():\n    with pytest.raises(E):\n        f()\n", []),
        ("test_a.py", "def same(a):\n    assert a\n\ndef test_a():\n    same(f())\n", []),
        ("test_a.py", "@pytest.fixture\ndef test_user():\n    return 1\n", []),
        ("test_a.py", 'SOURCE = """\ndef test_a():\n    pass\n"""\n', []),
        ("test_a.py", "def test_a():\n    x = f('http://a'); assert total == x\n", []),
        ("a.test.ts", "it('adds', async () => {\n  await expect(f()).resolves.toBe(1);\n});\n", []),
        ("db.py", "def test_connection():\n    connect()\n", []),
    ],
)
def test_tests(name, text, marked):
    assert caught("TEST-001", name, text) == marked


@pytest.mark.parametrize(
    ("name", "text", "marked"),
    [
        ("a.py", 'def total(\n    a: int = f(),\n) -> int:\n    """Sum."""\n    pass\n', ["total"]),
        ("a.py", "def total():\n    raise NotImplementedError\n", ["total"]),
        ("a.py", "class A:\n    def total(self):\n        ...  # TODO\n", ["total"]),
        ("a.py", "def total():\n    # TODO: implement\n    return 0\n", ["total"]),
        ("a.ts", "function total() {\n  throw new Error('Not implemented');\n}\n", ["total"]),
        ("a.ts", "class A { total() {\n  // TODO: implement this\n  return 0;\n} }\n", ["total"]),
        ("a.rs", "fn total() -> u32 {\n    todo!()\n}\n", ["total"]),
        ("a.go", 'package a\nfunc Total() int {\n\tpanic("not implemented")\n}\n', ["Total"]),
        ("a.py", "class A(Protocol):\n    def total(self) -> int: ...\n", []),
        ("a.py", "class A:\n    def total(self):\n        raise NotImplementedError\n", []),
        ("a.py", "@overload\ndef total(a: int) -> int: ...\n\ndef noop():\n    pass\n", []),
        ("a.py", "def total():\n    pass\n    return f()\n\ndef zero():\n    return 0\n", []),
        ("a.py", 'S = """\ndef total():\n    pass\n"""\n', []),
        ("a.py", "@overload\n# why\ndef total(a: int) -> int: ...\n", []),
        ("a.py", "def fork():\n    raise NotImplementedError('Windows cannot fork')\n", []),
        ("a.pyi", "def total() -> int: ...\n", []),
        ("a.ts", "function f(a) { if (a) { throw new Error('not implemented'); } g(); }\n", []),
    ],
)
def test_stubs(name, text, marked):
    assert caught("STUB-001", name, text) == marked


async def test_real_code_has_no_error(project, findings):
    copy_rich(project.root)
    copy_rxjs(project.root)
    own = project.shell("git", "-C", str(CHECKOUT), "ls-files").splitlines()
    files = {name: (CHECKOUT / name).read_bytes() for name in own if (CHECKOUT / name).is_file()}
    project.write({f"own/{name}": data for name, data in files.items() if b"\0" not in data})
    project.write({"lspgate.toml": '[law]\nforbidden = ["left-pad"]\nversion_scheme = "semver"\n'})
    names = [path.relative_to(project.root) for path in project.root.rglob("*") if path.is_file()]
    found = [each for name in names for each in await findings({}, str(name)) or ()]
    assert len(names) > 400
    assert [each.describe() for each in found if each.severity == "error"] == []
    planted = (project.root / "rich/console.py").read_text() + "import left_pad\n"
    assert [each.severity for each in await findings({"rich/console.py": planted})] == ["error"]
