"""Ends the server when its client's process ends, even if another process still holds the pipe."""

import asyncio
import os
import sys

_POLL_SECONDS = 2


def _is_visible(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError:
        return False
    return True


def exit_with(process_id: int | None) -> None:
    """A process that cannot be seen from the start is on another machine, or outside our container."""

    def poll(watched: int) -> None:
        if not _is_visible(watched):
            raise SystemExit
        asyncio.get_running_loop().call_later(_POLL_SECONDS, poll, watched)

    # On Windows, signal 0 is Ctrl+C.
    if sys.platform != "win32" and process_id and process_id > 0 and _is_visible(process_id):
        poll(process_id)
