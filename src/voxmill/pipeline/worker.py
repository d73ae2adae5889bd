"""A worker process: calls in on standard input, results out on standard output.

The input ends when the main process does, however that happens, so no worker is left behind.
"""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time


def serve() -> None:
    # Ctrl-C reaches the whole group. The main process decides, and must not take it for a crash.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the replies.
    faulthandler.enable()
    import voxmill.pipeline.jobs  # noqa: F401 - a broken install is a failure to start
    from voxmill.errors import SetupError

    reply: object = "ready"
    while True:
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()
        try:
            function, argument = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            reply = function(argument)
        except SetupError as error:
            reply = error


def _end_with(parent: int) -> None:
    """A task can take an hour, and only after it would the end of the input be seen."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


if __name__ == "__main__":
    serve()
