"""What each agent hears of its own edits, from a real server."""

import pytest

from support.agents import AGENTS, Player

each_agent = pytest.mark.parametrize("name", AGENTS)
CART = "def total(prices: list[int]) -> int:\n    return sum(prices)\n"
TAXED = CART.replace("])", "], tax: int)")
MAIN = "from cart import total\n\nprint(total([1, 2]))\n"
DEBT = "old: int = 'debt'\n"


@pytest.fixture
def shop(project):
    project.write({"cart.py": CART, "main.py": MAIN, "débt ridden.py": DEBT})
    project.commit()
    return project


@each_agent
async def test_a_whole_conversation(shop, name):
    agent = Player(shop, name)
    assert "beat grep" in (await agent.start()).text
    assert not await agent.read("cart.py")
    assert not await agent.write({"débt ridden.py": f"# Moved down.\n{DEBT}"})

    heard = await agent.write({"cart.py": TAXED})
    assert not heard.denied and "main.py:3:" in heard.text and "débt" not in heard.text
    assert not await agent.read("main.py")

    heard = await agent.shell("sed -i 's/2]/2], 1/' main.py; echo \"n: int = '<'\" > new.py; false")
    assert "new.py:1:" in heard.text and "main.py:3:" not in heard.text
    assert "error:" not in (await agent.write({"new.py": None})).text
    assert not await agent.stop()
    assert not await agent.end()


async def test_a_patch_that_moves_a_module_from_a_subfolder(shop):
    shop.write({"lib/keep.txt": ""})
    agent = Player(shop, "codex")
    agent.cwd = shop.root / "lib"
    patch = "*** Begin Patch\n*** Update File: ../cart.py\n*** Move to: basket.py\n*** End Patch"
    tool = agent.use("apply_patch", command=patch)
    heard = await agent.run(tool, lambda: shop.write({"cart.py": None, "lib/basket.py": CART}))
    assert "main.py:1:" in heard.text


async def test_a_command_that_changes_folder_is_still_paired(shop):
    agent = Player(shop)

    def deed():
        shop.write({"cart.py": TAXED, "lib/keep.txt": ""})
        agent.cwd = shop.root / "lib"

    assert "main.py:3:" in (await agent.run(agent.shell_use("cd lib; ./edit"), deed)).text


@each_agent
async def test_a_verdict_that_misses_the_deadline_comes_at_the_stop(shop, name):
    hasty = await Player(shop, name, timeout=0.001).write({"cart.py": TAXED})
    assert "pending" in hasty.text and "main.py:3:" not in hasty.text
    assert not await Player(shop, name, id="another").stop()
    agent = Player(shop, name)
    heard = await agent.stop()
    assert heard.denied and "main.py:3:" in heard.text
    assert not (await agent.stop(loops=1)).denied


async def test_the_stop_looks_at_every_workspace_that_was_written_in(shop):
    shop.git("worktree", "add", "--quiet", "../second")
    hasty = Player(shop, timeout=0.001)
    hasty.cwd = shop.root.parent / "second"
    await hasty.write({"../second/cart.py": TAXED})
    assert "main.py:3:" in (await Player(shop).stop()).text


async def test_paths_are_translated_for_a_sandbox(shop):
    shop.on = "sandbox"
    heard = await Player(shop).write({"cart.py": TAXED})
    assert "main.py:3:" in heard.text and "outside" not in heard.text


async def test_the_command_itself_from_a_cold_daemon(shop):
    agent = Player(shop, "gemini", cli=True)
    assert "main.py:3:" in (await agent.write({"cart.py": TAXED})).text
    assert shop.cli("off").returncode == 0
    assert not await agent.write({"new.py": DEBT})
    assert shop.cli("on").returncode == 0
    assert "newer.py:1:" in (await agent.write({"newer.py": DEBT})).text
