"""Templates against model-labelled groups of the failures in the public Claude Code transcripts."""

from itertools import combinations

from datasette_agent_history.base.history import reading
from datasette_agent_history.lessons.templates import clustering
from support import SHARED, needs_shared

# The ends of the ids of calls of one tool that went wrong for one reason. Every other failure stands alone.
GROUPS = {
    "a CI job failed": "tLAv8GSa vrdbbwdu",
    "pyright cannot infer a type": "J81VJpfo PqyBHUxp T4P8pqBx uBo1fGMN",
    "ty takes skip for not callable": "hu89QFke UMokWmXb",
    "no test was selected": "KzAkm3dg qrcSYuRT",
    "a name that the module lacks": "WAZC9fjg N2joy65A",
    "a link is missing from a page": "scfnHR3S 2K3mH8TJ 3aBmGPmN 9ffwbg44",
    "run from the wrong folder": "En96Btzo sVZpbMFX iaBAkgF3 xNSVwUHj PWmqTKmn",
    "an edit matches twice": "e3t9WBYa ai6j6FG4 KCTZBEjp TQvAaUTA u53ugQ4y",
    "a page cannot be fetched": "QQeDNexn evVKW1H8 uNLq7wWu",
}


@needs_shared
def test_calls_that_share_a_template_went_wrong_for_one_reason(history):
    history.sync({"claude": SHARED / "public/claude"})
    with reading(history.db) as db:
        templates = {item_id[-8:]: case[0] for item_id, case in clustering(db).cases.items()}

    labelled = {frozenset(pair) for ids in GROUPS.values() for pair in combinations(ids.split(), 2)}
    found = {
        frozenset(pair) for pair in combinations(templates, 2) if templates[pair[0]] == templates[pair[1]]
    }

    print(f"{len(found & labelled)} pairs agree, of {len(found)} found and {len(labelled)} labelled")
    assert len(found & labelled) >= 0.95 * len(found)
    assert len(found & labelled) >= 0.5 * len(labelled)
