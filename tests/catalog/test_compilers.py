"""Languages that a compiler judges, in projects as people lay them out."""

import pytest

from support.verified import case_of

pytestmark = [pytest.mark.extended, pytest.mark.timeout(1200)]

CLEAN, TRUST = "clean", "lspgate trust"
LEFT_OUT, STOPPED = "leaves this file out", "did not get to this file"


def sdk(inner=""):
    return f'<Project Sdk="Microsoft.NET.Sdk">{inner}</Project>'


CSHARP = [
    (
        {
            "Directory.Build.props": "<Project><PropertyGroup>"
            "<TreatWarningsAsErrors>true</TreatWarningsAsErrors><OutputPath>../out</OutputPath>"
            "<RestorePackagesWithLockFile>true</RestorePackagesWithLockFile>"
            "<TargetFrameworks>net10.0</TargetFrameworks></PropertyGroup></Project>",
            "Shop/Shop.csproj": sdk(),
            "Shop/Cart.cs": "public class Cart { public int Total(int a) => a; }",
            "My App/Äpp.slnx": "<Solution />",
            "My App/Äpp.csproj": sdk(
                '<ItemGroup><ProjectReference Include="../Shop/Shop.csproj" />'
                '<Compile Remove="Old.cs" /></ItemGroup>'
            ),
            "My App/obj/Debug/Info.cs": '[assembly: System.Reflection.AssemblyTitle("App")]',
            "My App/Use.cs": "\ufeffclass Use {\r\n int Run() => new Cart().Total(1);\r\n}\r\n",
            "My App/Other.cs": "class Other {}",
            "My App/Old.cs": "old",
        },
        {"My App/Use.cs": CLEAN, "My App/Old.cs": LEFT_OUT},
    ),
    (
        {"Shop/Cart.cs": "public class Cart { public int Tota1(int a) => a; }"},
        {"My App/Use.cs": [2], "My App/Other.cs": CLEAN},
    ),
    (
        {"My App/Other.cs": "class Other : Missing {}"},
        {"My App/Use.cs": STOPPED, "My App/Other.cs": [1]},
    ),
    (
        {
            "Shop/Shop.csproj": sdk(
                '<ItemGroup><PackageReference Include="Absent" Version="1.0.0" /></ItemGroup>'
            )
        },
        {"My App/Other.cs": "dotnet restore"},
    ),
]


def mix(name, options):
    head = f"defmodule {name}.MixProject do\n  use Mix.Project\n"
    return f'{head}  def project, do: [version: "0.1.0", {options}]\nend\n'


ELIXIR = [
    (
        {
            "mix.lock": "%{}\n",
            "mix.exs": mix("Top", 'apps_path: "apps"'),
            "apps/shop/mix.exs": mix("Shop", "app: :shop"),
            "apps/shop/lib/cart.ex": "defmodule Cart do\n  def total(a), do: a\nend\n",
            "apps/web/mix.exs": mix("Web", "app: :web, deps: [{:shop, in_umbrella: true}]"),
            "apps/web/lib/page.ex": "defmodule Page do\n  import Cart\n  def a, do: total(1)\nend",
            "apps/web/test/page_test.exs": "defmodule PageTest do\n  use ExUnit.Case\n"
            '  test "a", do: File.write!("ran", missing())\nend\n',
            "apps/web/priv/seeds.exs": 'File.write!("ran", "")\n',
            "notes/old.ex": "old",
        },
        {
            "apps/web/lib/page.ex": CLEAN,
            "apps/web/priv/seeds.exs": CLEAN,
            "apps/web/test/page_test.exs": [3],
            "notes/old.ex": STOPPED,
        },
    ),
    (
        {"apps/web/test/test_helper.exs": 'Code.require_file("support.exs", __DIR__)\n'},
        {"apps/web/test/page_test.exs": "test_helper.exs"},
    ),
    (
        {"apps/shop/lib/cart.ex": "defmodule Cart do\n  def tota1(a), do: a\nend\n"},
        {"apps/web/lib/page.ex": [3], "apps/web/test/page_test.exs": STOPPED},
    ),
    ({"apps/shop/lib/cart.ex": "defmodule Cart do\n  1 2\nend\n"}, {"apps/shop/lib/cart.ex": [2]}),
    (
        {"apps/shop/mix.exs": mix("Shop", 'app: :shop, deps: [{:absent, "~> 1.0"}]')},
        {"apps/web/lib/page.ex": "mix deps.get"},
    ),
]
ERLANG = [
    (
        {
            "rebar.lock": "[].\n",
            "rebar.config": "{erl_opts, [warnings_as_errors, {d, 'RATE', 2}]}.\n",
            "apps/shop/src/shop.app.src": "{application, shop, []}.\n",
            "apps/shop/include/cart.hrl": "-record(cart, {total}).\n",
            "apps/web/src/pages/page.erl": "-module(page).\n-export([a/0]).\n"
            '-include_lib("shop/include/cart.hrl").\na() -> #cart{total = ?RATE}.\n',
            "apps/web/src/idle.erl": "-module(idle).\nunused() -> ok.\n",
            "apps/web/src/far.erl": '-module(far).\n-include_lib("absent/include/a.hrl").\n',
        },
        {
            "apps/web/src/pages/page.erl": CLEAN,
            "apps/web/src/idle.erl": [2],
            "apps/web/src/far.erl": "absent/include",
        },
    ),
    (
        {"apps/shop/include/cart.hrl": "-record(cart, {sum}).\n"},
        {"apps/web/src/pages/page.erl": [4], "apps/shop/include/cart.hrl": CLEAN},
    ),
    (
        {"apps/shop/include/cart.hrl": ").\n"},
        {"apps/web/src/pages/page.erl": "cart.hrl:1", "apps/shop/include/cart.hrl": [1]},
    ),
]
CABAL = """cabal-version: 2.2
name: shop
version: 0.1
library
  hs-source-dirs: src
  exposed-modules: Shop.Cart, Shop.Tax
  default-extensions: LambdaCase
  ghc-options: -ferror-spans
  default-language: Haskell2010
  build-depends: base
test-suite check
  type: exitcode-stdio-1.0
  hs-source-dirs: test
  main-is: Main.hs
  default-language: Haskell2010
  build-depends: base, shop
"""
TAX = "module Shop.Tax where\nrate :: Int -> Int\nrate = \\case _ -> 1\n"
HASKELL = [
    (
        {
            "shop.cabal": CABAL,
            "src/Shop/Tax.hs": TAX,
            "src/Shop/Cart.hs": "module Shop.Cart where\nimport Shop.Tax\ntotal = rate 1\n",
            "test/Main.hs": "import Shop.Cart\nmain = print total\n",
            "notes/Old.hs": "old",
        },
        {"src/Shop/Cart.hs": CLEAN, "test/Main.hs": CLEAN, "notes/Old.hs": "cannot check it"},
    ),
    (
        {"src/Shop/Cart.hs": "module Shop.Cart where\nimport Shop.Tax\ntota1 = rate 1\n"},
        {"test/Main.hs": [2]},
    ),
    ({"src/Shop/Tax.hs": TAX + "a = b\n"}, {"src/Shop/Tax.hs": [4], "src/Shop/Cart.hs": STOPPED}),
    ({"shop.cabal": CABAL.replace("base\n", "base, absent\n")}, {"src/Shop/Tax.hs": "absent"}),
]
OCAML = [
    (
        {
            "dune-project": "(lang dune 2.0)\n",
            "lib/dune": "(library (name shop) (modules cart))\n",
            "lib/cart.ml": "let total a = a + 1\n",
            "lib/cart.mli": "val total : int -> int\n",
            "lib/old.ml": "old",
            "bin/dune": "(executable (name main) (libraries shop))\n",
            "bin/main.ml": "let () = print_int (Shop.Cart.total 1)\n",
        },
        {"bin/main.ml": CLEAN, "lib/cart.mli": CLEAN, "lib/old.ml": LEFT_OUT},
    ),
    ({"lib/cart.ml": "let tota1 a = a + 1\n"}, {"lib/cart.ml": [1], "bin/main.ml": STOPPED}),
    (
        {"lib/cart.ml": "let total a = a + 1\n", "lib/dune": "(library (name shop) (modules))\n"},
        {"bin/main.ml": [1]},
    ),
    ({"bin/dune": "(executable (name main) (libraries absent))\n"}, {"bin/main.ml": "opam"}),
    ({"dune-project": "(lang dune 99.0)\n"}, {"bin/main.ml": "99.0"}),
]
PERL = [
    (
        {
            "cpanfile": "",
            "lib/Shop/Cart.pm": "package Shop::Cart;\nuse strict;\n1;\n",
            "bin/my tööl.pl": "#!/usr/bin/perl -T\r\nuse Shop::Cart;\r\nmkdir 'ran';\r\n",
            "bin/far.pl": "use Absent::Module;\n",
            "lib/Shop/Carp.pm": "package Shop::Carp;\nuse Carp 'croak';\nuse strict;\ncroak 1;\n",
        },
        {"bin/my tööl.pl": CLEAN, "bin/far.pl": "Absent/Module.pm", "lib/Shop/Carp.pm": CLEAN},
    ),
    (
        {"lib/Shop/Cart.pm": "package Shop::Cart;\nuse strict;\n$missing;\n"},
        {"lib/Shop/Cart.pm": [3], "bin/my tööl.pl": "Cart.pm:3"},
    ),
]
TERRAFORM = [
    (
        {
            "main.tf": 'module "net" {\n  source = "./net"\n  size = 1\n}\n',
            "net/main.tf": 'variable "size" {}\n',
            "cloud/main.tf": 'resource "absent_thing" "a" {}\n',
        },
        {"main.tf": "terraform init", "net/main.tf": CLEAN, "cloud/main.tf": "terraform init"},
    ),
    (
        {
            ".terraform.lock.hcl": "",
            ".terraform/modules/modules.json": '{"Modules":[{"Key":"","Source":"","Dir":"."},'
            '{"Key":"net","Source":"./net","Dir":"net"}]}',
        },
        {"main.tf": CLEAN, "net/main.tf": CLEAN, "cloud/main.tf": LEFT_OUT},
    ),
    ({"net/main.tf": 'variable "width" { default = 1 }\n'}, {"main.tf": [3]}),
]
R = [
    (
        {
            "R/my tööl.R": '\ufeffgröße <- "é"\r\ndir.create("ran")\r\n',
            "R/open.R": "f <- function() {\n  1\n",
            "R/escape.R": 'b <- "\\q"\n',
            "R/empty.R": "",
        },
        {"R/my tööl.R": CLEAN, "R/open.R": [2], "R/escape.R": [1], "R/empty.R": CLEAN},
    )
]
POWERSHELL = [
    (
        {
            "my tööl.ps1": "\ufeffclass Child : FromAnotherFile {}\r\nmkdir ran\r\n",
            "Shop.psm1": "using module Absent\nif ($a {\n}\n",
        },
        {"my tööl.ps1": CLEAN, "Shop.psm1": [2]},
    )
]
JULIA = [
    (
        {
            "src/my tööl.jl": '\ufeffusing Absent\r\ngröße = "é"\r\nmkdir("ran")\r\n',
            "src/two.jl": "a = 1\nf(é b) = 2\nc = )\n",
            "src/open.jl": "function f()\n  1\n",
            "src/empty.jl": "",
        },
        {"src/my tööl.jl": CLEAN, "src/two.jl": [2], "src/open.jl": [2], "src/empty.jl": CLEAN},
    ),
    (
        {"Project.toml": '[compat]\njulia = "1.99"\n'},
        {"src/two.jl": "wants Julia 1.99", "src/empty.jl": CLEAN},
    ),
]
ZIG = [
    (
        {
            "build.zig.zon": '.{\n    .minimum_zig_version = "0.9.0",\n}\n',
            "src/my tööl.zig": '\ufeffconst far = @import("absent");\r\n',
            "src/idle.zig": "fn a() void {\n    missing();\n}\nfn b(unused: u8) void {}\n",
        },
        {"src/my tööl.zig": CLEAN, "src/idle.zig": [2, 4], "build.zig.zon": CLEAN},
    ),
    ({"src/new.zig": "const a = @newer();\n"}, {"src/new.zig": [1]}),
    ({"build.zig.zon": ".{ .a = b }\n"}, {"src/new.zig": "newer Zig", "build.zig.zon": [1]}),
    (
        {"build.zig.zon": '.{\n    .minimum_zig_version = "0.99.0-dev.1",\n}\n'},
        {"src/my tööl.zig": CLEAN, "src/idle.zig": "wants Zig 0.99"},
    ),
]
SCALA = [
    (
        {
            "my é/Use.scala": "package app\r\nval sum = Sums.total(1)\r\n",
            "Sums.java": "package app; class Sums { static int total(int a) { return a; } }",
            "other/pom.xml": "",
            "other/Far.scala": "import cats.Monad\n",
        },
        {"my é/Use.scala": CLEAN, "other/Far.scala": "only sbt's"},
    ),
    (
        {"Bad.scala": "\nimport app.gone\n"},
        {"Bad.scala": [2], "my é/Use.scala": STOPPED},
    ),
    ({"Bad.scala": "import cats.Monad\n"}, {"Bad.scala": "imports a library"}),
]
CART = "module cart\nuse tax\ninterface\nmodule subroutine pay()\nend\nend interface\nend\n"
FORTRAN = [
    (
        {
            "fpm.toml": 'name = "shop"\n',
            "src/tax.F90": '#include "rate.h"\nMODULE Tax\n  integer :: rate = RATE\nEND MODULE\n',
            "include/rate.h": "#define RATE 2\n",
            "src/cart.f90": CART,
            "src/pay.f90": "submodule (cart) own\ncontains\nmodule procedure pay\nend\nend\n",
            "app/my tööl.f90": "use :: cart\r\ninclude 'part.f90'\r\nprint *, rate\r\nend\r\n",
            "app/part.f90": "call pay()\n",
            "app/far.f90": "use absent\nend\n",
        },
        {
            "app/my tööl.f90": CLEAN,
            "src/pay.f90": CLEAN,
            "app/part.f90": "includes it",
            "app/far.f90": "absent.mod",
        },
    ),
    ({"src/tax.F90": "module tax\nend module\n"}, {"app/my tööl.f90": [3]}),
    ({"src/tax.F90": "module tax\n)\nend\n"}, {"src/tax.F90": [2], "src/pay.f90": "src/cart.f90"}),
    # It is told, but as no error: this build's flags are not known.
    ({"fpm.toml": None, "Makefile": ""}, {"src/tax.F90": []}),
]
STORIES = {
    "dotnet": CSHARP,
    "mix": ELIXIR,
    "erlc": ERLANG,
    "ghc": HASKELL,
    "dune": OCAML,
    "perl": PERL,
    "terraform": TERRAFORM,
    "rscript": R,
    "pwsh": POWERSHELL,
    "julia": JULIA,
    "zig": ZIG,
    "scalac": SCALA,
    "gfortran": FORTRAN,
}
"""Each step is what is written, and for some files the lines with errors or why it is unknown."""


@pytest.mark.parametrize("server", STORIES)
async def test_a_file_is_clean_only_if_the_compiler_got_to_it(project, server):
    project.use(*case_of(server).groups)
    await project.call("trust")
    await tell(project, STORIES[server])


SBT = """lazy val lib = project.settings(
  scalaVersion := "2.13.16",
  libraryDependencies += "org.apache.commons" % "commons-lang3" % "3.17.0")
lazy val app = project.dependsOn(lib).settings(scalaVersion := "3.7.4")
"""
SUMS = "object Sums { def total(a: Int) = org.apache.commons.lang3.math.NumberUtils.max(a, 1) }\n"


async def test_an_sbt_build_with_a_library_and_both_versions_of_scala(project):
    project.use("scala")
    # Unlike conda's, the system's JDK trusts the system's certificates.
    project.env["JAVA_HOME"] = "/usr/lib/jvm/default-java"
    project.env["PATH"] = f"{project.env['JAVA_HOME']}/bin:{project.env['PATH']}"
    project.configure("", first_answer_seconds=600, answer_seconds=600)
    sums, use = "lib/src/main/scala/target/Süms.scala", "app/src/test/scala/Use.scala"
    project.write({"build.sbt": SBT, "project/build.properties": "sbt.version=1.12.6\n"})
    project.write({sums: SUMS, use: "\nval sum = Sums.total(1)\n", "notes/Old.scala": "old"})
    project.commit()
    project.shell("sbt", "--batch", "Test/compile")
    project.git("clean", "-fdxq")
    await project.call("trust")
    story = [
        ({}, {sums: CLEAN, use: CLEAN, "notes/Old.scala": LEFT_OUT}),
        ({sums: SUMS.replace("total", "tota1")}, {sums: CLEAN, use: [2]}),
        ({sums: SUMS + "object Bad { missing }\n"}, {sums: [2], use: STOPPED}),
        ({"build.sbt": SBT.replace("3.17.0", "3.16.0")}, {sums: "fails offline"}),
    ]
    await tell(project, story)


async def tell(project, story):
    for files, expected in story:
        project.write(files)
        before = set(project.root.rglob("*"))
        for name, due in expected.items():
            result = await project.call("LspDiagnostics", file_path=name)
            if isinstance(due, list):
                lines = {d.line for d in result.diagnostics if d.severity == "error"}
                assert result.status == "problems" and sorted(lines) == due, result.text
            elif due == CLEAN:
                assert result.status == CLEAN, result.text
            else:
                assert result.failed and due in result.text, result.text
        assert set(project.root.rglob("*")) == before


@pytest.mark.parametrize("server", ["dotnet", "mix", "erlc", "ghc", "dune", "perl", "scalac"])
async def test_a_compiler_that_runs_the_projects_code_waits_for_trust(project, server):
    case = case_of(server)
    project.use(*case.groups)
    project.write({**case.others, case.file: case.good})
    result = await project.call("LspDiagnostics", file_path=case.file)
    assert result.failed and TRUST in result.text
    assert project.servers() == []
