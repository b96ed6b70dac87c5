"""After-edit answers in every place."""

from support.editing import Editor, places
from support.languages import TY


async def test_an_edit_tells_its_new_errors_and_those_of_its_importers(anywhere):
    anywhere.write({"lib.py": TY.library, "main.py": TY.caller, "old.py": TY.bad})
    anywhere.commit()
    editor = Editor(anywhere)
    assert places(await editor.write({"old.py": f"\n{TY.bad}other: str = 1\n"})) == [("old.py", 3)]
    told = places(await editor.shell("sed -i 's/a: int/a: int, b: int/' lib.py"))
    assert told + places(await editor.stop()) == [("main.py", 3)]
