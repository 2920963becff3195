"""Telling a transcript that has only grown from one that was rewritten, by what precedes a place in it."""

import zlib

from ..system.hints import BinaryIO

TAIL_BYTES = 512


def bytes_before(file: BinaryIO, position: int) -> bytes:
    file.seek(max(0, position - TAIL_BYTES))
    return file.read(min(position, TAIL_BYTES))


def checksum_before(file: BinaryIO, position: int) -> int:
    return zlib.crc32(bytes_before(file, position))
