"""Counter-based random numbers, as a graph: a draw depends on the seed, the chain and the step alone.

Philox4x32-10 is from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
Each 64-bit word gives two uniforms (32 bits each) or two normals (Box-Muller: 40 bits of radius, 24 of angle).
"""

import math

from . import graph
from .elementary import ONE, radius, sine_and_cosine
from .graph import Node, apply
from .schedule import SHORT

CHAIN, STEP, KEY_LOW, KEY_HIGH = (
    Node("argument", kind="uint", data=name) for name in ("chain", "step", "key_low", "key_high")
)
_LOW_HALF = 2**32 - 1


def philox(counter: tuple[Node, Node, Node, Node], key: tuple[Node, Node]) -> tuple[Node, Node]:
    """Four 32-bit outputs as two words. A 32-bit value sits in a 64-bit lane whose top half is ignored."""
    a, b, c, d = counter
    for k in range(10):
        p, q = apply("multiply32", a, 0xD2511F53), apply("multiply32", c, 0xCD9E8D57)
        a, b = (q >> 32) ^ b ^ (key[0] + k * 0x9E3779B9), q
        c, d = (p >> 32) ^ d ^ (key[1] + k * 0xBB67AE85), p
    return (a << 32) | (b & _LOW_HALF), (c << 32) | (d & _LOW_HALF)


def draws(normals: int, uniforms: int, stream: int) -> list[Node]:
    """One step's vector of normals and its vector of uniforms, leaving out an empty one.

    Where one step would leave part of a block unused, two share it. Their draws are `held` for the second.
    """
    if max(normals, uniforms) > SHORT or _blocks(2 * normals, 2 * uniforms) == 2 * _blocks(normals, uniforms):
        return _draws(normals, uniforms, STEP, stream)
    odd, vectors = apply("from_bits", (STEP << 63) | ONE) < 0, []
    for both in _draws(2 * normals, 2 * uniforms, STEP >> 1, stream):
        first, second = (Node("held", [both[k::2]], both.size // 2) for k in (0, 1))
        vectors.append(graph.where(odd, second, first))
    return vectors


def _blocks(normals: int, uniforms: int) -> int:
    return math.ceil((math.ceil(normals / 2) + math.ceil(uniforms / 2)) / 2)


def _draws(normals: int, uniforms: int, step: Node, stream: int) -> list[Node]:
    if normals == uniforms == 0:
        return []
    counter = CHAIN, step, Node("count", size=_blocks(normals, uniforms), kind="uint"), graph.literal(stream, "uint")
    words, pairs, vectors = graph.concatenate(philox(counter, (KEY_LOW, KEY_HIGH))), math.ceil(normals / 2), []
    if normals:
        vectors.append(graph.concatenate(_box_muller(words[:pairs]))[:normals])
    if uniforms:
        halves = words[pairs:], words[pairs:] << 32
        vectors.append(graph.concatenate([_fraction(half, 32) for half in halves])[:uniforms])
    return vectors


def _fraction(word: Node, bits: int) -> Node:
    """(k + 1/2) / 2^bits from the top bits of a word: never 0 or 1."""
    mantissa = (word >> (64 - bits)) << (52 - bits)
    return apply("from_bits", mantissa | ONE) - (1 - 0.5 ** (bits + 1))


def _box_muller(word: Node) -> tuple[Node, Node]:
    """The angle is twice one below pi/4, so that short series give it to 1e-10. The last bit mirrors it."""
    length = radius(_fraction(word, 40))
    half = apply("fma", _fraction(word << 40, 23), math.pi / 2, -math.pi / 4)
    sin, cos = sine_and_cosine(half, terms=6)
    chord = (length + length) * sin
    return chord * cos, apply("from_bits", apply("bits", apply("fma", -chord, sin, length)) ^ (word << 63))
