"""Running tasks in worker processes, and taking their batches one at a time."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress

from ..machine.locations import as_text
from .report import Problem
from .tasks import Outcome, Setup, Task

_MOST_WORKERS = 2  # More would only wait for the one writer.
_LEAST_BYTES_FOR_WORKERS = 8 * 1024**2
_BYTES_LIKE_A_UNIT = 24 * 1024  # Opening and archiving a file costs as much as reading this many.
_PIPE_BYTES = 1024**2

Receive = Callable[[Outcome, list[bytes]], None]
"""Takes the batch out of the list, if there is one, so that no caller keeps its memory."""


def run_tasks(tasks: Sequence[Task], setup: Setup, workers: int | None, receive: Receive) -> None:
    if workers is None:
        work = sum(task.size + _BYTES_LIKE_A_UNIT * len(task.jobs) for task in tasks)
        worthwhile = work >= _LEAST_BYTES_FOR_WORKERS and bool(sys.executable)
        workers = min(_MOST_WORKERS, os.cpu_count() or 1) if worthwhile else 0
    if workers:
        _Pool(tasks, setup, receive).run(min(workers, len(tasks)))
        return
    from .parsing import Parser

    parser = Parser(setup, lambda outcome, batch: receive(outcome, [batch]))
    for task in tasks:
        parser.run(task)


class _Worker:
    def __init__(self, ready: "queue.Queue[_Worker]") -> None:
        # -P, and our own path, so that it imports what this process does and nothing from the current folder.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "agent_history_ingest.syncing.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies, self._ready = self.process.stdin, self.process.stdout, ready
        self.tasks: deque[Task] = deque()
        self.header: tuple[Outcome, int] | None = None
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):
                fcntl.fcntl(self.replies, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def send(self, message: Setup | Task) -> None:
        with suppress(OSError):  # Its death shows when we next listen.
            pickle.dump(message, self.requests)
            self.requests.flush()

    def listen(self) -> None:
        def wait_for_header() -> None:
            self.header = None
            with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
                self.header = pickle.load(self.replies)
            self._ready.put(self)

        threading.Thread(target=wait_for_header, daemon=True).start()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for pipe in (self.requests, self.replies):
            with suppress(OSError):
                pipe.close()


class _Pool:
    def __init__(self, tasks: Sequence[Task], setup: Setup, receive: Receive) -> None:
        self._waiting, self._setup, self._receive = deque(tasks), setup, receive
        self._ready: queue.Queue[_Worker] = queue.Queue()
        self._workers: list[_Worker] = []

    def run(self, count: int) -> None:
        try:
            self._start(count)
            while self._workers:
                self._take_from(self._ready.get())
        finally:
            for worker in self._workers:
                worker.stop()

    def _start(self, count: int) -> None:
        started = [_Worker(self._ready) for _ in range(count)]
        self._workers += started
        for worker in started:
            worker.send(self._setup)
            self._go_on(worker)

    def _go_on(self, worker: _Worker) -> None:
        if not worker.tasks and self._waiting:
            worker.tasks.append(self._waiting.popleft())
            worker.send(worker.tasks[0])
        if worker.tasks:
            worker.listen()
        else:
            self._workers.remove(worker)
            worker.stop()

    def _take_from(self, worker: _Worker) -> None:
        outcome, size = worker.header or (None, 0)
        batch = [worker.replies.read(size)]
        if outcome is None or len(batch[0]) < size:
            self._replace(worker)
            return
        if outcome.ends_task:
            worker.tasks.popleft()
        self._go_on(worker)
        self._receive(outcome, batch)

    def _replace(self, dead: _Worker) -> None:
        """Try its task again in halves, until the unit that kills a worker stands alone."""
        self._workers.remove(dead)
        dead.stop()
        task = dead.tasks[0]
        half = len(task.jobs) // 2
        if half or not task.retried:
            for jobs in filter(None, (task.jobs[half:], task.jobs[:half])):
                self._waiting.appendleft(Task(task.source_id, task.runtime, jobs, retried=True))
        else:
            reason = f"the process that was reading it died (status {dead.process.returncode})"
            self._receive(Outcome(problems=[Problem(as_text(task.jobs[0].location), reason)]), [])
        if self._waiting:
            self._start(1)
