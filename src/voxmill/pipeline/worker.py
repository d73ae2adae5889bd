"""A worker process: calls in on standard input, results out on standard output.

The input ends when the main process does, however that happens, so no worker is left behind.
"""

import faulthandler
import os
import pickle
import sys


def serve() -> None:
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


if __name__ == "__main__":
    serve()
