"""Which session is named for a commit."""


def test_a_commit_made_by_hand_is_linked_by_its_lines(shop, agent, history):
    session = shop.written("cart.py", shop.code("cart"), agent=agent)
    sha = shop.commit("Add the cart")

    shop.sync()

    assert shop.links(sha) == [(session.id, "lines", 4)]
    assert history.rows("select subject, project, state, lines_added from commits") == [
        ("Add the cart", "shop", "main", 4)
    ]
    assert b"uill" not in history.db.read_bytes()


def test_two_sessions_in_one_commit_are_ranked_by_their_lines(shop, history):
    smaller = shop.written("tax.py", shop.code("tax", 3), agent=history.codex)
    larger = shop.written("cart.py", shop.code("cart", 7))
    sha = shop.commit()

    shop.sync()

    assert shop.links(sha) == [(larger.id, "lines", 7), (smaller.id, "lines", 3)]


def test_the_session_that_made_the_commit_comes_first(shop):
    writer = shop.written("cart.py", shop.code("cart"))
    printer = shop.session("Commit it")
    first = shop.commit("Add the cart", hours=0)
    printer.commit("Something else", sha=first[:7])
    quiet = shop.session("Mark the release")
    quiet.run("git commit -q --allow-empty -m 'Mark the release'")
    second = shop.commit("Mark the release", hours=0.001)

    shop.sync()

    assert shop.links(first) == [(printer.id, "hash", 0), (writer.id, "lines", 4)]
    assert shop.links(second) == [(quiet.id, "command", 0)]


def test_links_survive_a_rebase_and_a_squash(shop, history):
    shop.commit("Start")
    shop.git("checkout", "-q", "-b", "cart")
    one = shop.written("cart.py", shop.code("cart", 5))
    first = shop.commit("Add the cart")
    two = shop.written("tax.py", shop.code("tax"))
    shop.commit("Add the tax")
    shop.sync()
    shop.git("checkout", "-q", "main")
    shop.put("README", "A shop\n")
    shop.commit(hours=48)
    shop.git("rebase", "-q", "main", "cart")
    rebased = shop.git("rev-parse", "cart~")
    shop.git("checkout", "-q", "main")
    shop.git("merge", "-q", "--squash", "cart")
    squash = shop.commit("A cart with tax (#12)")

    shop.sync()

    assert shop.links(first) == shop.links(rebased) == [(one.id, "lines", 5)]
    assert shop.links(squash) == [(one.id, "lines", 5), (two.id, "lines", 4)]
    sql = "select state, pull_request from commits where sha = ?"
    states = [history.rows(sql, sha)[0] for sha in (first, rebased, squash)]
    assert states == [("gone", None), ("branch", None), ("main", 12)]


def test_a_file_may_be_renamed_and_formatted_before_its_commit(shop, history):
    session = shop.written("cart.py", shop.code("cart") + "total = add(cart_0, cart_1)\n")
    (shop.folder / "cart.py").unlink()
    wrapped = "total = add(\n    cart_0,\n    cart_1,\n)\n"
    shop.put("lib/basket.py", shop.code("cart").replace("'", '"').replace(" = ", "=") + wrapped)
    sha = shop.commit()

    shop.sync()

    assert shop.links(sha) == [(session.id, "lines", 8)]
    (run,) = history.json("blame", shop.folder / "lib/basket.py")["results"]
    assert (run["last_line"], run["thread_id"]) == (8, session.id)


def test_weak_evidence_names_nobody_and_keeps_no_subject(shop, history):
    shop.written("cart.py", shop.code("cart") + "raise NotImplementedError\n")
    shop.commit()
    shop.put("cart.py", (shop.folder / "cart.py").read_text().replace(" = ", "  =  "))
    formatted = shop.commit("Format")
    shop.session("Commit something else").run("git commit -m 'Fix the other thing'")
    short = shop.commit("Fix", hours=0.01)
    shop.put("old/cart.py", shop.code("mine", 9) + "raise NotImplementedError\n")
    own = shop.commit("My own cart")

    shop.sync()

    assert shop.links(formatted) == shop.links(short) == shop.links(own) == []
    assert history.column("select subject from commits where sha in (?, ?)", formatted, own) == [None, None]


def test_a_file_written_in_the_shell_and_an_edit_just_before(shop):
    shell = shop.session("Write it")
    shell.run(f"cat > cart.py <<'EOF'\n{shop.code('cart')}EOF")
    shop.put("cart.py", shop.code("cart"))
    first = shop.commit()
    editor = shop.written("tax.py", shop.code("tax"))
    shop.put("tax.py", shop.code("levy"))
    second = shop.commit(hours=0.1)

    shop.sync()

    assert shop.links(first) == [(shell.id, "lines", 4)]
    assert shop.links(second) == [(editor.id, "files", 0)]


def test_other_projects_are_considered_only_when_asked(shop, history):
    session = shop.session("Write the cart", cwd="/work/elsewhere")
    shop.write(session, "cart.py", shop.code("cart"))
    sha = shop.commit()
    shop.sync()

    assert "--any-project" in history.run("link", shop.folder).output
    assert shop.links(sha) == []
    assert "for 1 of 1 commit." in history.run("link", shop.folder, "--any-project").output
    assert shop.links(sha) == [(session.id, "lines", 4)]


def test_a_session_is_not_named_for_the_setup_that_every_test_has(shop, history):
    setup = shop.code("setup", 3)
    shop.written("test_cart.py", old := setup + shop.code("old", 9))
    shop.commit()
    author = shop.written("cart.py", shop.code("cart", 9))
    shop.put("test_cart.py", old + setup + shop.code("mine", 9))
    together = shop.commit(hours=20)
    shop.put("test_cart.py", (shop.folder / "test_cart.py").read_text() + setup + shop.code("more", 9))
    alone = shop.commit()

    shop.sync()

    assert shop.links(together) == [(author.id, "lines", 9)]
    assert shop.links(alone) == []
    runs = history.json("blame", f"{shop.folder / 'test_cart.py'}:13-36")["results"]
    assert {run.get("thread_id") for run in runs} == {None}
