"""Standard output that is a pipe or a file: its reader may leave, and its disk may fill."""

import errno
import io
import sys


class OutputError(Exception):
    pass


class _Output(io.FileIO):
    """Once nobody reads it, it drops what is written, so that a command can still reach its verdict."""

    is_unread = False

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        if not self.is_unread:
            try:
                return super().write(data)
            except OSError as error:
                self.is_unread = True
                # Windows reports a closed pipe as an invalid argument.
                if error.errno not in (errno.EPIPE, errno.EINVAL):
                    raise OutputError(f"standard output: {error.strerror}") from None
        return len(data)


def guard_output() -> None:
    if not sys.stdout.isatty():
        raw = _Output(sys.stdout.fileno(), "w", closefd=False)
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding)


def reader_has_left() -> bool:
    """As `head` does. Further work then matters only if it can change the exit status."""
    raw = getattr(sys.stdout.buffer, "raw", None)
    return isinstance(raw, _Output) and raw.is_unread
