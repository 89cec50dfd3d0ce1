"""What a process that works for another does first."""

import multiprocessing
import os
import signal
import threading


def follow_the_parent() -> None:
    """Leave Ctrl-C to it, and end when it does, even if it is killed."""

    def end_with_it() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_it, daemon=True).start()
