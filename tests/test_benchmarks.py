"""The benchmark's made-up inputs are read as their generators mean them."""

import json

from benchmarks.synthetic import write_history
from benchmarks.synthetic.small_stores import write_small_stores


def test_a_synthetic_history_yields_its_totals(history):
    made = history.folder / "made"
    write_history(made, 2)
    expected = json.loads((made / "expected.json").read_bytes())

    history.sync({runtime: made / runtime for runtime in expected})

    assert history.rows("select runtime, count(*), sum(output_tokens) from threads group by 1") == [
        (runtime, totals["threads"], totals["output_tokens"]) for runtime, totals in expected.items()
    ]


def test_each_small_store_holds_a_thread(history):
    history.sync(roots := write_small_stores(history.folder))

    assert history.column("select runtime from threads order by 1") == sorted(roots)
