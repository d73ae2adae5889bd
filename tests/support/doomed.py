"""`python -m doomed N FOLDER WORDS...`: the command, killed before its Nth change in FOLDER.

Publishing is over in milliseconds, so a kill by the clock would hardly ever meet it.
"""

import itertools
import os
import signal
import sys

from voxmill.cli.main import main

if __name__ == "__main__":
    last, folder, changes = int(sys.argv.pop(1)), sys.argv.pop(1), itertools.count()

    def watch(event, arguments):
        is_change = event in ("os.rename", "os.remove") and str(arguments[0]).startswith(folder)
        if is_change and next(changes) == last:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    main()
