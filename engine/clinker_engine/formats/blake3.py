"""BLAKE3, which Clinker's `{pipeline_hash}` uses. `hashlib` lacks it, and its packages are compiled."""

import struct
from collections.abc import Sequence

_IV = (0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19)
_PERMUTATION = (2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8)
# The four columns of the state, then its four diagonals.
_LANES = [tuple(4 * row + (at + row * slant) % 4 for row in range(4)) for slant in (0, 1) for at in range(4)]
_CHUNK, _BLOCK = 1024, 64
_CHUNK_START, _CHUNK_END, _PARENT, _ROOT = 1, 2, 4, 8
_MASK = 0xFFFFFFFF


def hex_digest(data: bytes) -> str:
    return struct.pack("<8I", *_subtree(data, 0, _ROOT)).hex()


def _subtree(data: bytes, first_chunk: int, flags: int = 0) -> Sequence[int]:
    if len(data) > _CHUNK:
        left = 1 << (len(data) - 1).bit_length() - 1
        words = [*_subtree(data[:left], first_chunk), *_subtree(data[left:], first_chunk + left // _CHUNK)]
        return _compress(_IV, words, 0, _BLOCK, flags | _PARENT)
    chain: Sequence[int] = _IV
    for start in range(0, len(data) or 1, _BLOCK):
        block = data[start : start + _BLOCK]
        own = (0 if start else _CHUNK_START) | (flags | _CHUNK_END if start + _BLOCK >= len(data) else 0)
        chain = _compress(
            chain, struct.unpack("<16I", block.ljust(_BLOCK, b"\0")), first_chunk, len(block), own
        )
    return chain


def _compress(chain: Sequence[int], words: Sequence[int], counter: int, length: int, flags: int) -> list[int]:
    state = [*chain, *_IV[:4], counter, 0, length, flags]
    for _ in range(7):
        for number, (a, b, c, d) in enumerate(_LANES):
            for word, first, second in ((words[2 * number], 16, 12), (words[2 * number + 1], 8, 7)):
                state[a] = (state[a] + state[b] + word) & _MASK
                state[d] = _rotated(state[d] ^ state[a], first)
                state[c] = (state[c] + state[d]) & _MASK
                state[b] = _rotated(state[b] ^ state[c], second)
        words = [words[index] for index in _PERMUTATION]
    return [low ^ high for low, high in zip(state[:8], state[8:], strict=True)]


def _rotated(word: int, by: int) -> int:
    return (word >> by | word << 32 - by) & _MASK
