"""Child processes that never outlive their parent."""

import os
import threading


def end_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent ends."""

    def follow() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
