"""Ends a command cleanly on Ctrl-C."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STATUS = 130  # What a shell gives for Ctrl-C.


@contextmanager
def stoppable() -> Iterator[None]:
    usual = sys.unraisablehook

    def interrupt_again(dropped: "sys.UnraisableHookArgs") -> None:
        """Repeat a Ctrl-C that Python dropped in a finalizer. h5py runs some for every array."""
        if dropped.exc_type is not KeyboardInterrupt:
            usual(dropped)
            return
        later = threading.Timer(0.05, _thread.interrupt_main)
        later.daemon = True
        later.start()

    sys.unraisablehook = interrupt_again
    try:
        yield
    except KeyboardInterrupt:
        print("Stopped. Finished work is in the cache: run again to go on.", file=sys.stderr)
        sys.exit(_STATUS)
    finally:
        sys.unraisablehook = usual
