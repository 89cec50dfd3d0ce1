"""From a line to its conversation."""

from mcp_clients import over_http


def runs(history, place):
    found = history.json("blame", place)["results"]
    return [(each["first_line"], each["last_line"], each.get("thread_id"), each["sha"]) for each in found]


def test_lines_are_followed_through_a_rename_a_change_by_hand_and_uncommitted_work(shop, agent, history):
    first = shop.written("cart.py", shop.code("cart", 6), agent=agent)
    added = shop.commit()
    shop.git("mv", "cart.py", "basket.py")
    shop.commit()
    text = shop.code("cart", 6).replace("'cart', 2", "'cart', 200")
    shop.put("basket.py", text)
    changed = shop.commit()
    second = shop.session("Add the tax", agent)
    second.read("basket.py", text)
    second.edit("basket.py", "'cart', 5)\n", "'cart', 5)\n" + shop.code("tax", 2))
    shop.put("basket.py", text + shop.code("tax", 2) + "mine = 'typed by hand'\n")
    history.sync()

    assert runs(history, shop.folder / "basket.py") == [
        (1, 2, first.id, added),
        (3, 3, None, changed),
        (4, 6, first.id, added),
        (7, 8, second.id, None),
        (9, 9, None, None),
    ]
    assert runs(history, f"{shop.folder}/basket.py:5-7") == [(5, 6, first.id, added), (7, 7, second.id, None)]
    assert "No agent's edit wrote this." in history.run("blame", f"{shop.folder}/basket.py:3").output


def test_a_line_typed_by_hand_is_not_given_to_an_edit_that_was_committed_or_elsewhere(shop, history):
    common = "raise NotImplementedError\n"
    session = shop.written("cart.py", common + shop.code("cart"))
    sha = shop.commit()
    shop.put("cart.py", common + shop.code("cart") + common)
    shop.put("lib/cart.py", common)
    shop.git("config", "blame.ignoreRevsFile", ".not-in-this-repository")
    history.sync()

    assert runs(history, shop.folder / "cart.py") == [(1, 5, session.id, sha), (6, 6, None, None)]
    assert runs(history, shop.folder / "lib/cart.py") == [(1, 1, None, None)]


async def test_a_sub_agents_line_gives_the_persons_words_the_reason_and_a_link(shop, history):
    session = shop.session("Prices must be whole cents, never floats")
    session.reply("Shall I?")
    session.prompt("yes")
    child = session.subagent("Write the cart")
    child.reply("Floats lose cents, so I use integers.")
    shop.write(child, "cart.py", shop.code("cart"))
    child.finish()
    shop.sync()

    (run,) = history.json("blame", shop.folder / "cart.py")["results"]

    assert run["asked"] == ["Prices must be whole cents, never floats", "yes"]
    assert (run["lineage_id"], run["reason"]) == (session.id, "Floats lose cents, so I use integers.")
    path, _, anchor = run["link"].removeprefix("http://127.0.0.1:8001").partition("#")
    assert f'id="{anchor}"' in (await (await history.serve()).client.get(path)).text


def test_bad_places_are_refused_by_name(shop, history, tmp_path):
    shop.written("cart.py", shop.code("cart"))
    shop.put("logo.png", "\0")
    (tmp_path / "loose.py").write_text("x\n")
    history.sync()

    for place, reason in {
        "nothing.py": "There is no file",
        "caf\udce9.py": "not valid UTF-8",
        "cart.py:9": "It ends at line 4",
        "cart.py:3-2": "no range",
        "logo.png": "binary",
        ".git/HEAD": "not a file of a checkout",
        "../loose.py": "not in a git repository",
    }.items():
        refused = history.run("blame", shop.folder / place)
        assert refused.exit_code and reason in refused.output, place


def test_a_path_may_start_at_the_home_folder(shop, history, monkeypatch):
    shop.written("cart.py", shop.code("cart"))
    shop.sync()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(shop.folder.parent))

    assert history.json("blame", "~/shop/cart.py:2")["results"][0]["by_agent"]


async def test_a_server_answers_for_linked_checkouts_alone_and_gives_no_code(shop, history, tmp_path):
    shop.written("cart.py", shop.code("cart"), prompt="Use the key ghp_" + "a1B2c3" * 6 + " for the cart")
    shop.commit()
    shop.sync()
    (tmp_path / "private.py").write_text("x\n")
    (shop.folder / "way-out.py").symlink_to(tmp_path / "private.py")

    async with over_http(history) as client:
        answer = await client.call_tool("blame", {"file": f"{shop.folder}/cart.py:2"})
        refusals = [
            await client.call_tool("blame", {"file": str(shop.folder / each)})
            for each in ("../private.py", "../absent.py", "way-out.py")
        ]

    said = answer.content[0].text
    assert "for the cart" in said and "a1B2c3" not in said and "price_of" not in said
    assert all("that this server has linked" in each.content[0].text for each in refusals)
