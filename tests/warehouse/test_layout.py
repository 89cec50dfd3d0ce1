from agent_history_ingest.store.tables import SHARED
from datasette_agent_history.warehouse import views


def test_every_shared_table_has_a_view_in_a_target():
    assert SHARED.keys() - views.queries().keys() == set()
