"""Searches and verdicts in the layouts of Python projects."""

import pytest

from support.editing import Editor
from support.languages import PYRIGHT, TY, errors, for_dialects
from support.layouts import found, install, pyproject, renamed, roots

PRICE = "def price(x: int) -> int:\n    return x\n"
USER = "from core import price\n\nprice(1)\n"
CORE, API = "packages/core/src/core/__init__.py", "packages/api/src/api/__init__.py"
PACKAGES = {
    "packages/core/pyproject.toml": pyproject("core"),
    CORE: PRICE,
    "packages/api/pyproject.toml": pyproject("api", "Core>=1"),
    API: USER,
}
USES = [f"{API}:1", f"{API}:3", f"{CORE}:1"]


@for_dialects(TY, PYRIGHT)
async def test_a_uv_workspace_has_one_server(project, dialect):
    dialect.prepare(project)
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\nexclude = ["packages/apart"]\n'
    project.write({**PACKAGES, "pyproject.toml": workspace})
    project.write({"packages/apart/pyproject.toml": "", "packages/apart/a.py": "a = 1\n"})
    install(project, "packages/core/src", "packages/api/src")
    assert await found(project, API, "price") == await found(project, CORE, "price") == USES
    assert await renamed(project, CORE, "price", "cost") == [API, CORE]
    assert roots(project) == ["/"]
    await project.call("LspDiagnostics", file_path="packages/apart/a.py")
    assert roots(project) == ["/", "/packages/apart"]


@pytest.mark.parametrize("dialect", [TY, pytest.param(PYRIGHT, marks=pytest.mark.extended)])
async def test_projects_with_environments_of_their_own(project, dialect):
    dialect.prepare(project)
    other = {"other/pyproject.toml": pyproject("other"), "other/main.py": PRICE}
    through = "from api import price\nfrom api import price as p\n\np(2)\n"
    app = {"app/pyproject.toml": '[tool.poetry.dependencies]\napi = "*"\n', "app/main.py": through}
    project.write({**PACKAGES, **other, **app, "pyproject.toml": None})
    install(project, "packages/core/src", venv="packages/api/.venv")
    install(project, "packages/core/src", "packages/api/src", venv="app/.venv")
    everywhere = ["app/main.py:1", "app/main.py:2", "app/main.py:2", "app/main.py:4", *USES]
    assert await found(project, API, "price") == await found(project, CORE, "price") == everywhere
    assert await found(project, CORE, "price", "callers") == ["app/main.py:4", f"{API}:3"]
    assert roots(project) == ["/app", "/packages/api", "/packages/core"]
    assert await renamed(project, API, "price", "cost") == ["app/main.py", API, CORE]
    assert (project.root / "app/main.py").read_text() == through.replace("price", "cost")


async def test_a_dependent_that_cannot_be_searched_is_named(project):
    project.write(PACKAGES)
    result = await project.call("LspFindReferences", file_path=CORE, symbol="price")
    assert result.reason == "incomplete" and len(result.locations) == 1
    assert f"Not searched: {API}. ty cannot resolve `core` there." in result.text
    plan = await project.call("repair.rename", uri=CORE, symbol="price", new_name="cost")
    assert plan.failed and API in plan.text


@for_dialects(TY, PYRIGHT)
async def test_files_that_the_checker_leaves_out(project, dialect):
    dialect.prepare(project)
    table = "tool.ty.src" if dialect is TY else "tool.pyright"
    user = "from lib import price\n\nprice(1)\n"
    apart = [".hidden/a.py", "src/made/a.py", "tests/test_a.py"]
    project.write({"pyproject.toml": f'[{table}]\ninclude = ["src"]\nexclude = ["src/made"]\n'})
    project.write({"src/lib.py": PRICE, **dict.fromkeys(apart, user)})
    assert await found(project, "src/lib.py", "price", "callers") == [f"{a}:3" for a in apart]
    assert await renamed(project, "src/lib.py", "price", "cost") == sorted([*apart, "src/lib.py"])
    project.commit()

    editor, wrong = Editor(project), 'n: int = "x"\n'
    assert len(errors(await editor.write(dict.fromkeys(apart, wrong)))) == 3
    for name in apart:
        [error] = errors(await project.call("LspDiagnostics", file_path=name))
        assert (error.line, error.character) == (1, 10) and "leaves it out" in error.message
    stop = await editor.stop()
    assert stop.data["own"] == stop.data["unchecked"] == []
    assert (await project.call("gate.check")).exit_code == 0
    await editor.write({"src/new.py": wrong})
    assert [each["file"] for each in (await editor.stop()).data["own"]] == ["src/new.py"]


CLASSES = {
    "base.py": "class Base:\n    def save(self) -> None: ...\n\n\n"
    "def flush(it: Base) -> None:\n    it.save()\n",
    "cookie.py": "import base\n\n\nclass Middle(base.Base): ...\n\n\n"
    "class Cookie(Middle):\n    def save(self) -> None: ...\n\n\nCookie().save()\n",
    "disk.py": "from base import Base as B\n\n\n"
    "class Disk(B):\n    def save(self) -> None: ...\n\n\nDisk().save()\n",
    "mixin.py": "class Mixin:\n    def save(self) -> None: ...\n",
    "mixed.py": "import base\nfrom mixin import Mixin\n\n\nclass Both(Mixin, base.Base): ...\n",
    "other.py": "class Other(dict[str, int]):\n    def save(self) -> None: ...\n\n"
    "    def clear(self) -> None: ...\n\n\nOther().save()\n",
}


@for_dialects(TY, PYRIGHT)
async def test_callers_and_renames_follow_overrides(project, dialect):
    dialect.prepare(project)
    project.write(CLASSES)
    calls = await found(project, "cookie.py", "Cookie.save", "callers")
    assert calls == ["base.py:6", "cookie.py:11"]
    assert await found(project, "base.py", "Base.save", "callers") == [*calls, "disk.py:8"]
    # pyright has no such request, so ty answers.
    assert "disk.py:5" in await found(project, "base.py", "Base.save", "implementation")

    plan = await project.call("repair.rename", uri="other.py", symbol="clear", new_name="c")
    assert "overrides `clear`" in plan.text
    related = ["base.py", "cookie.py", "disk.py", "mixin.py"]
    assert await renamed(project, "cookie.py", "Cookie.save", "keep") == related
    for name in related:
        assert (project.root / name).read_text() == CLASSES[name].replace("save", "keep")


async def test_a_project_file_that_cannot_be_read_is_named(project):
    faults = {
        "broken": ("pyproject.toml", "[project\n", "cannot be parsed"),
        "huge": ("pyproject.toml", "#" * 2**20, "is over the limit"),
        "circle": ("pyrightconfig.json", '{"extends": "./pyrightconfig.json"}', "in a circle"),
    }
    project.write({"fine/pyproject.toml": b"\xef\xbb\xbf[project]\r\n", "fine/a.py": PRICE})
    for folder, (name, text, cause) in faults.items():
        project.write({f"{folder}/{name}": text, f"{folder}/a.py": "a = 1\n"})
        result = await project.call("LspDiagnostics", file_path=f"{folder}/a.py")
        assert f"{folder}/{name}" in result.text and cause in result.text
        assert result.status == ("clean" if folder == "huge" else "unknown")
    assert await found(project, "fine/a.py", "price") == ["fine/a.py:1"]
    assert (await project.call("LspDiagnostics", file_path="fine/a.py")).status == "clean"


async def test_a_rename_takes_exports_along(project):
    exports = '__all__ = (\n    "other",\n    "price",\n)\n'
    files = {"lib.py": PRICE + exports, "api.py": f"from lib import price\n{exports}"}
    wrapper = f"import lib\n\nother = lib.price\nprice = 1\n{exports}"
    project.write({**files, "wrapper.py": wrapper})
    await renamed(project, "lib.py", "price", "cost")
    for name, text in files.items():
        assert (project.root / name).read_text() == text.replace("price", "cost")
    assert (project.root / "wrapper.py").read_text() == wrapper.replace(".price", ".cost")


async def test_uses_that_no_server_can_place(project):
    cart = "class Cart:\n    def total(self) -> int: ...\n\n\ndef tax() -> int: ...\n"
    other = "class Bill:\n    def total(self): ...\n\n\nBill().total()  # total\nprint('total')\n"
    untyped = "def test(cart, patch):\n    cart.total()\n    patch('cart.tax')\n"
    untyped += "    assert repr(cart) == '<Cart 1>'\n"
    cart += (
        "class Loader:\n    def create_module(self, spec): self.create_module(1)\ndef fee(): ...\n"
    )
    other += "import cart\nfee = staticmethod(cart.fee)\n"
    project.write({"cart.py": cart, "other.py": other, "test_cart.py": untyped})
    result = await project.call("LspFindReferences", symbol="Cart.total", kind="callers")
    assert result.status == "ok" and result.text.endswith("what it means: test_cart.py:2.")
    doubts = {
        "Cart.total": "test_cart.py:2.",
        "Cart": "test_cart.py:4.",
        "tax": "test_cart.py:3.",
        "create_module": "Python itself may",
        "fee": "other.py:8.",
    }
    for symbol, doubt in doubts.items():
        params = {"file_path": "cart.py", "symbol": symbol, "new_name": "new"}
        refused = await project.call("change.rename", **params)
        assert refused.status == "refused" and doubt in refused.text
    # A plan is there to be read first, so it only says so.
    plan = await project.call("repair.rename", uri="cart.py", symbol="tax", new_name="new")
    assert plan.status == "ok" and "test_cart.py:3." in plan.text
