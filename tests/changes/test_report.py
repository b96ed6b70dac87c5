"""What a report holds."""

from support.agents import Player
from support.editing import Editor
from support.languages import TS7

LIB = "def f(x: int) -> int:\n    return x\n\n\ndef g(x: int) -> int:\n    return x\n"
USER = """\
from lib import f, g


class Cart:
    def total(self) -> int:
        return f(1)


g(2)
"""


def outline(text):
    """The report without its messages."""
    return [line.partition(" error: ")[0] for line in text.splitlines()[1:]]


async def test_each_error_has_its_line_and_function_and_causes_stand_together(project):
    project.write({"lib.py": LIB, "a.py": USER, "b.py": USER.replace("\n", "\r\n")})
    result = await Editor(project).write({"lib.py": LIB.replace("x: int", "x: int, y: int")})
    assert outline(result.text) == [
        *("a.py:6:16:", "    in Cart.total: return f(1)"),
        *("b.py:6:16:", "    in Cart.total: return f(1)"),
        *("a.py:9:1:", "    g(2)"),
        *("b.py:9:1:", "    g(2)"),
    ]


async def test_a_function_in_a_variable_is_named_and_a_long_line_is_cut(project):
    TS7.prepare(project)
    long = f"  const a = '{'x' * 300}'; const b: number = a;"
    result = await Editor(project).write({"a.ts": f"export const pay = () => {{\n{long}\n}};\n"})
    [_, context] = outline(result.text)
    assert context.startswith("    in pay: …xx") and context.endswith("const b: number = a;")
    assert len(context) < 200


async def test_a_secret_is_not_repeated(project):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    agent = Player(project)
    for heard in (await agent.write({"a.py": f'key = "{token}"\n'}), await agent.stop()):
        assert "SECRET-001" in heard.text and token not in heard.text


async def test_an_error_that_comes_late_stands_once_in_the_refusal(project):
    project.write({"lib.py": LIB, "a.py": USER})
    await Player(project, timeout=0.001).write({"lib.py": LIB.replace("x: int", "", 1)})
    heard = await Player(project).stop()
    assert heard.denied and heard.text.count("a.py:6:") == 1
    assert heard.text.count("in Cart.total: return f(1)") == 1
