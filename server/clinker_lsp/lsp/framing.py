"""Cuts the client's stream into messages. pygls's reader stays silent, and out of step, after a bad one."""

import re
from collections.abc import Iterator
from typing import BinaryIO

# Not anchored: what a wrong length left of the last body stands before the next header.
_LENGTH = re.compile(rb"content-length:[ \t]*([0-9]{1,9})\s*\Z", re.IGNORECASE)


def bodies(stream: BinaryIO) -> Iterator[bytes | None]:
    """The body of each message, or None if its headers give no usable length."""
    length, has_headers = None, False
    for line in stream:
        if found := _LENGTH.search(line):
            length = int(found[1])
        if line.strip():
            has_headers = True
        elif has_headers:
            yield None if length is None else stream.read(length)
            length, has_headers = None, False
