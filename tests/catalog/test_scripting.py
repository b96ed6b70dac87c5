"""Ruby, Lua and Dart beyond their samples."""

import pytest

from lspgate.api import SourceFile, servers_of
from support.languages import errors
from support.places import placed
from support.scripted import check, lines
from support.verified import case_of

pytestmark = pytest.mark.extended

LUA, DART, RUBY = map(case_of, ("lua-language-server", "dart", "ruby"))


def for_cases(*cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.server)


@for_cases(LUA, DART, RUBY)
async def test_odd_names_and_bytes_need_no_set_up_and_leave_no_trace(project, case):
    case.prepare(project)
    project.configure("")
    odd = case.file.replace("main", "é, a%20:b")
    for text, expected in ((case.bad, [case.bad.count("\n")]), (case.good, [])):
        project.write({odd: "\ufeff" + text.replace("\n", "\r\n")})
        assert [*{*lines(await check(project, odd))}] == expected
    files = {path for path in project.root.rglob("*") if path.is_file()}
    assert files == {project.root / name for name in (odd, case.file, *case.others)}


@for_cases(LUA, DART)
async def test_a_closed_import_is_followed_at_once_as_it_comes_and_goes(project, case):
    """Both servers would go by a watcher of their own."""
    case.prepare(project)
    [(name, broken)] = case.breaking.items()
    for _ in range(15):
        for text in (broken, None, broken, case.others[name]):
            project.write({name: text})
            is_faulty = text == broken or (text is None and case is DART)
            assert bool(lines(await check(project, case.file))) == is_faulty


@for_cases(LUA, DART)
async def test_an_unsaved_text_is_forgotten(project, case):
    case.prepare(project)
    call = await project.kernel.enter(project.caller())
    servers, [(name, broken)] = servers_of(call), case.breaking.items()
    for _ in range(3):
        unsaved = [SourceFile(call.locate(name), broken.encode())]
        [verdict] = await servers.server_verdicts(call, [call.locate(case.file)], unsaved)
        assert verdict.diagnostics and not verdict.failures
        assert lines(await check(project, case.file)) == []
    found = await project.call("LspGoToDefinition", file_path=case.file, symbol="total")
    assert {location.file for location in found.locations} == {name}


@pytest.mark.parametrize(
    ("case", "settings"),
    [
        (LUA, {".luarc.json": '{"diagnostics.enable": false}'}),
        (DART, {"analysis_options.yaml": "analyzer:\n  exclude: [lib/main.dart]\n"}),
    ],
    ids=["lua", "dart"],
)
async def test_a_file_that_the_project_leaves_out_is_not_clean(project, case, settings):
    case.prepare(project)
    assert lines(await check(project, case.file)) == []
    project.write({**settings, case.file: case.bad})
    result = await check(project, case.file)
    assert result.status == "unknown" and next(iter(settings)) in result.text


@pytest.mark.parametrize("kind", ["sandbox", "computer"])
@for_cases(LUA, DART, RUBY)
async def test_they_pass_in_other_places(project, case, kind):
    case.prepare(project)
    async with placed(project, kind):
        result = await project.call("server.verify", id=case.server)
        assert result.status == "ok", result.text


async def test_luas_globals_outlast_a_change_to_their_file(project):
    project.use("lua")
    project.write({"main.lua": "print(Total)\n", "lib.lua": "Total = 0\n"})
    for number in range(1, 5):
        assert lines(await check(project, "main.lua")) == []
        project.write({"lib.lua": f"Total = {number}\n"})
        if number > 1:
            await check(project, "lib.lua")


async def test_dart_blames_no_import_before_the_packages_are_fetched(project):
    DART.prepare(project)
    project.write({DART.file: DART.good.replace("sums.dart", "package:sample/sums.dart")})
    result = await check(project, DART.file)
    assert result.status == "unknown" and "dart pub get" in result.text
    project.shell("dart", "--suppress-analytics", "pub", "get", "--offline")
    assert lines(await check(project, DART.file)) == []
    project.write({"lib/sums.dart": None})
    assert 1 in lines(await check(project, DART.file))


async def test_ruby_places_each_error_and_runs_nothing(project):
    project.use("ruby")
    harmless = 'BEGIN { File.write("ran", "") }\n__END__\n)\n'
    project.write({"a.rb": 'x = "é😀"; def f(a, a) end\n\nbreak\n', "b.rb": harmless})
    found = errors(await project.call("check", paths=["a.rb", "b.rb"]))
    assert [(each.file, each.line, each.character) for each in found] == [
        ("a.rb", 1, 20),
        ("a.rb", 3, 1),
    ]
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize("pin", [{".ruby-version": "ruby-99.1.0\n"}, {"Gemfile": 'ruby "~> 99.1"'}])
async def test_an_older_ruby_than_the_projects_blames_nothing(project, pin):
    project.use("ruby")
    project.write({**pin, "a.rb": RUBY.bad})
    result = await check(project, "a.rb")
    assert result.status == "unknown" and "wants Ruby 99.1" in result.text
