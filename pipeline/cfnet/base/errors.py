"""Errors that a user can mend, and how they reach the terminal."""

import errno
import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

MOST_LISTED = 200


class UserError(Exception):
    """Bad input. The message names the file, the cause and the mend."""


class BrokenClip(Exception):
    """One clip cannot be read. It is named and left out, and the others go on."""


def listed(heading: str, items: Sequence[str]) -> str:
    """Put items in a list below a heading, for a message."""
    lines = [heading, *(f"  - {item}" for item in items[:MOST_LISTED])]
    if len(items) > MOST_LISTED:
        lines.append(f"  and {len(items) - MOST_LISTED} more")
    return "\n".join(lines)


def say(message: str) -> None:
    """Tell the user something, leaving standard output to results."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn what is not a bug into a message and a non-zero exit."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows writes redirected output in a code page, which cannot hold every name.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        yield
    except UserError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        mend = "Free some space, or set CFNET_CACHE" if full else "Check the path and its permissions"
        sys.exit(f"error: {error}. {mend}, then run again: finished clips are kept.")
    except KeyboardInterrupt:
        say("Interrupted. Finished clips are kept; run again to go on.")
        sys.exit(130)
