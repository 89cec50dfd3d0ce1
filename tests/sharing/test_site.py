"""`publish --site`: whole, self-contained, and as clean as the copy."""

import csv
import gzip
import re
import shutil
import sys
from html.parser import HTMLParser
from urllib.parse import urlsplit

import pytest

from agent_history_ingest.machine.config import Redaction
from agent_history_ingest.model.errors import BadInputError, HistoryError
from datasette_agent_history.base import extras
from datasette_agent_history.base.addresses import anchor
from datasette_agent_history.redaction.redactor import Redactor
from datasette_agent_history.sharing import destination, verifying
from datasette_agent_history.sharing.site import summary_pages, workers
from datasette_agent_history.sharing.site.addresses import file_of
from invented import github_token, password


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.feed(path.read_text("utf-8"))
        self.ids = {attributes.get("id") for _, attributes in self.tags}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))


@pytest.fixture(scope="module")
def pages(with_site):
    return {path: Page(path) for path in with_site.site.rglob("*.html")}


def files_of(site):
    return [path for path in site.rglob("*") if path.is_file()]


def test_every_link_is_relative_and_leads_to_a_file_and_a_place_in_it(pages):
    for path, page in pages.items():
        for tag, attributes in page.tags:
            for address in (attributes[name] for name in ("href", "src", "action") if name in attributes):
                parts = urlsplit(address)
                if tag == "a" and parts.scheme == "https":
                    continue
                assert address and not (parts.scheme or address.startswith("/")), (path, address)
                target = (path.parent / parts.path).resolve() if parts.path else path
                assert target.is_file(), (path, address)
                assert not parts.fragment or parts.fragment in pages[target].ids, (path, address)


def test_nothing_asks_for_a_server(pages):
    for path, page in pages.items():
        for tag, attributes in page.tags:
            assert tag != "form" or attributes["action"].endswith("search.html"), path
            assert not attributes.keys() & {"data-follow", "data-complete", "data-tag"}, path
            assert tag != "a" or "href" in attributes or attributes.get("class") != "button", path
    navigation = next(iter(pages)).read_text("utf-8").partition("<nav")[2].partition("</nav>")[0]
    assert re.findall(r">(\w+)</a>", navigation) == ["Overview", "Sessions", "Questions"]


def test_every_message_and_call_is_on_a_page_and_a_long_output_is_whole(with_site, pages):
    shown = set().union(*(page.ids for page in pages.values()))
    assert {anchor(each) for each in with_site.column("select item_id from items")} <= shown
    assert list(with_site.site.glob("sessions/*-2.html"))

    call = with_site.value("select item_id from items where command = 'make log'")
    text = (with_site.site / file_of("items", call)).read_text("utf-8")
    assert text.count("A line of the log") == 3000
    assert "The last line of the log" in text


def test_file_names_suit_every_system(with_site):
    names = [path.relative_to(with_site.site).as_posix() for path in files_of(with_site.site)]
    assert [name for name in names if not re.fullmatch(r"[a-z0-9][a-z0-9_./-]{,80}", name)] == [".nojekyll"]
    assert file_of("sessions", "A:b") != file_of("sessions", "a:b")


def test_a_question_has_its_chart_and_the_originals_figures_as_csv(with_site):
    with (with_site.site / "questions" / "cost_by_day.csv").open(encoding="utf-8") as file:
        total = sum(float(row["usd"] or 0) for row in csv.DictReader(file))

    assert total == pytest.approx(with_site.value("select sum(usd) from threads"), abs=0.01)
    assert 'class="panel chart"' in (with_site.site / "questions" / "cost_by_day.html").read_text("utf-8")


def test_no_secret_is_in_any_file_or_in_the_unpacked_index(with_site):
    contents = [path.read_bytes() for path in files_of(with_site.site)]
    unpacked = b"\n".join(gzip.decompress(each) for each in contents if each.startswith(b"\x1f\x8b"))
    everything = b"\n".join([*contents, unpacked]).lower()

    assert b"marmalade" in unpacked
    assert [each for each in (github_token()[4:], password()) if each.lower().encode() in everything] == []
    assert str(with_site.folder).lower().encode() not in everything


@pytest.mark.parametrize(
    ("name", "content", "where"),
    [
        ("a.csv", b"x,the-red&green-herring", "bytes"),
        ("a.html", b"<p>the-<em>red</em>&amp;green-herring", "text"),
        ("a.pf_fragment", gzip.compress(b"Words " * 50 + b"the-red&green-herring", mtime=0), "index"),
    ],
)
def test_verification_reads_each_file_as_a_browser_would(tmp_path, name, content, where):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(HistoryError, match=f"the site's {where} of {name}"):
        verifying.verify_site(
            Redactor(Redaction(literals=("the-red&green-herring",))), b"", [tmp_path / name]
        )


def test_a_leak_in_the_site_leaves_the_earlier_publication_and_a_later_one_leaves_no_site(
    with_site, tmp_path, monkeypatch
):
    out = shutil.copytree(with_site.site.parent, tmp_path / "out")
    before = {path: path.read_bytes() for path in files_of(out)}
    monkeypatch.setattr(summary_pages, "as_csv", lambda *_: github_token())

    result = with_site.run("publish", out, "--site")

    assert result.exit_code == 1
    assert "kind github-token in the site's bytes" in result.output
    assert {path: path.read_bytes() for path in files_of(tmp_path)} == before

    assert with_site.run("publish", out).exit_code == 0
    assert not (out / "site").exists()


def test_what_was_added_at_the_top_of_a_site_stays(with_site, tmp_path):
    out = shutil.copytree(with_site.site.parent, tmp_path / "out")
    site = out / "site"
    (site / ".git").mkdir()
    mine = {site / "CNAME", site / ".git" / "HEAD"}
    for path in (*mine, out / ".DS_Store", site / "sessions" / ".DS_Store"):
        path.write_text("mine")

    with_site.json("publish", out)
    assert set(files_of(site)) == mine

    with_site.json("publish", out, "--site", "--level", "facts")
    assert (site / "index.html").is_file() and (site / ".nojekyll").is_file()
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert destination.refuse_unless_free(out) == {site / "CNAME", site / ".git"}


def test_a_file_that_was_added_among_the_pages_is_not_deleted(with_site, tmp_path):
    out = shutil.copytree(with_site.site.parent, tmp_path / "out")
    (out / "site" / "sessions" / "mine.html").write_text("mine")

    with pytest.raises(BadInputError, match="no part of an earlier publication"):
        destination.refuse_unless_free(out)


def test_other_processes_write_a_site_of_facts(with_site, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_ITEMS_IN_A_BATCH", 100)

    with_site.json("publish", tmp_path / "out", "--site", "--level", "facts")

    site = tmp_path / "out" / "site"
    for thread_id in with_site.column("select thread_id from threads"):
        assert (site / file_of("sessions", thread_id)).is_file()
    assert (site / "static" / "session.css").is_file()
    assert not any(b"marmalade" in path.read_bytes() for path in files_of(site))


def test_without_the_extra_nothing_is_begun(history, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    history.db.write_text("This is never read.")

    result = history.run("publish", history.folder / "out", "--site")

    assert result.exit_code == 1
    assert "datasette-agent-history[site]" in result.output
    assert not (history.folder / "out").exists()


@pytest.mark.parametrize(
    ("mark", "installer"), [("uv-receipt.toml", "uv tool"), ("pipx_metadata.json", "pipx")]
)
def test_the_extra_is_asked_of_whichever_installer_was_used(tmp_path, monkeypatch, mark, installer):
    (tmp_path / mark).touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(extras, "find_spec", {"llm": True}.get)

    with pytest.raises(HistoryError, match=re.escape(f"{installer} install --force '.[profile,site]'")):
        extras.require("site")
