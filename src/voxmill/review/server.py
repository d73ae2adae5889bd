"""The port, and the server behind it."""

import logging
import socket
from contextlib import closing
from pathlib import Path

from voxmill.errors import UsageError
from voxmill.extras import require
from voxmill.review.editor import Editor


def listen(port: int) -> socket.socket:
    """Call it before the corpus is measured, so that a mistake costs no wait."""
    for package in ("flask", "waitress", "wavesurf"):
        require(package, extra="review", purpose="The review page")
    if not 0 <= port < 2**16:
        raise UsageError(f"--port must be from 0 to 65535, not {port}.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError:
        raise UsageError(f"--port: {port} is in use or reserved. Leave the flag out.") from None


def serve(listener: socket.socket, editor: Editor, corrections: Path) -> None:
    """Until Ctrl-C."""
    from waitress.server import create_server

    from voxmill.review.app import make_app
    from voxmill.review.excerpts import Excerpts

    logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns of each request that waits.
    with closing(Excerpts()) as excerpts:
        create_server(
            make_app(editor, excerpts, corrections, listener.getsockname()[1]),
            sockets=[listener],
            threads=8,  # More than a browser's connections, so a save never waits for audio.
            channel_request_lookahead=1,  # To see that the user has moved on from a clip.
            max_request_body_size=2**22,
        ).run()
