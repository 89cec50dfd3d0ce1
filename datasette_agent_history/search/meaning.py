"""Nearness in meaning, from the vectors that `embed` made. It needs the `semantic` extra, and makes no request."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from pathlib import Path

import numpy

from agent_history_ingest.machine.database import connect_read_only
from agent_history_ingest.model.errors import HistoryError

from .encoder import DEFAULT_MODEL, STORED_AS, encoder_in
from .ordering import Nearness
from .scope import Scope
from .vectors import VERSION, model_of

# In a history of a few threads, what they share is their subject. So the mean is taken as if there were this many more.
_UNCENTRED = 20
# To the default model, all texts in another script are alike.
_LATIN = re.compile(r"^[^\u0370-\u1dff\u2e80-\ud7ff]*$")


class Space:
    """Every passage's vector, with those of a thread together."""

    def __init__(self, path: Path) -> None:
        try:
            with closing(connect_read_only(path)) as store:
                store.execute("begin")
                is_ours = store.execute("pragma user_version").fetchone()[0] == VERSION
                model = model_of(store) if is_ours else None
                sql = "select thread_id, item_id, vector from passages order by thread_id"
                rows = store.execute(sql).fetchall() if model else []
        except sqlite3.DatabaseError as error:
            raise HistoryError(
                f"{path} cannot be read: {error}. Delete it, and run `agent-history embed`."
            ) from None
        if not model:
            raise HistoryError(f"{path} names no model that this release can use. Run `agent-history embed`.")
        self._name = model[0]
        self._model, self._items, self._spans, start = model[1:], [row[1] for row in rows], {}, 0
        for thread_id, own in groupby(rows, lambda row: row[0]):
            self._spans[thread_id] = slice(start, start := start + sum(1 for _ in own))
        flat = numpy.frombuffer(b"".join(row[2] for row in rows), STORED_AS)
        self._vectors = flat.astype(numpy.float32).reshape(len(rows), -1 if rows else 0)
        self._sums = {thread_id: self._vectors[span].sum(axis=0) for thread_id, span in self._spans.items()}

    def nearest(self, scope: Scope, text: str) -> dict[str, Nearness]:
        """By session."""
        if not self._items or (self._name == DEFAULT_MODEL and not _LATIN.search(text)):
            return {}
        asked, threads = encoder_in(*self._model).vector(text), defaultdict[str, list[str]](list)
        for thread_id in scope.lineages.keys() & self._spans.keys():
            threads[scope.lineages[thread_id]].append(thread_id)
        cosines, found = self._vectors @ asked, {}
        for lineage_id, own in threads.items():
            spans = (self._spans[thread_id] for thread_id in sorted(own))
            best = max((span.start + int(cosines[span].argmax()) for span in spans), key=cosines.__getitem__)
            whole = numpy.sum([self._sums[thread_id] for thread_id in sorted(own)], axis=0)
            overall = float(whole @ asked / (numpy.linalg.norm(whole) or 1))
            found[lineage_id] = Nearness(self._items[best], float(cosines[best]), overall)
        return found

    def alike(self, thread_id: str) -> dict[str, float]:
        """Each thread's likeness to this one: the cosine of their means, less what the whole history shares."""
        if thread_id not in self._spans:
            return {}
        means = numpy.array(
            [self._sums[each] / (span.stop - span.start) for each, span in self._spans.items()]
        )
        means -= means.sum(axis=0) / (len(means) + _UNCENTRED)
        means /= numpy.linalg.norm(means, axis=1, keepdims=True).clip(1e-9)
        return dict(
            zip(self._spans, (means @ means[list(self._spans).index(thread_id)]).tolist(), strict=True)
        )


@lru_cache(maxsize=4)
def _space(path: Path, state: tuple[int, ...]) -> Space:
    return Space(path)


def space_in(path: Path) -> Space:
    """A server keeps it until the file changes."""
    status = path.stat()
    return _space(path, (status.st_ino, status.st_mtime_ns, status.st_size))
