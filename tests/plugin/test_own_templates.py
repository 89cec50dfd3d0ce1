"""What we add to Datasette's own pages, and what we leave alone."""

import pytest
from datasette.app import Datasette


@pytest.mark.parametrize("path", ["/", "/history"])
async def test_datasettes_page_links_to_ours_and_keeps_its_own_frame(demo, path):
    page = (await (await demo.serve()).client.get(path)).text

    assert "Agent history: history</a>" in page.partition('<section class="content">')[2]
    assert "Powered by" in page


async def test_a_persons_own_template_comes_before_ours(demo, tmp_path):
    (tmp_path / "index.html").write_text("Mine")
    datasette = Datasette([str(demo.db)], template_dir=str(tmp_path))
    await datasette.invoke_startup()

    assert (await datasette.client.get("/")).text == "Mine"
