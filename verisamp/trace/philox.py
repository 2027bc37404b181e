"""Counter-based random numbers, as a graph: a draw depends on the seed, the chain and the step alone.

Philox4x32-10 is from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
Each 64-bit word gives one uniform (52 bits) or two normals (Box-Muller: 40 bits of radius, 24 of angle).
"""

from . import graph
from .graph import Node, apply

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


def _fraction(word: Node, bits: int) -> Node:
    """(k + 1/2) / 2^bits from the top bits of a word: never 0 or 1."""
    mantissa = (word >> (64 - bits)) << (52 - bits)
    return apply("from_bits", mantissa | (0x3FF << 52)) - (1 - 0.5 ** (bits + 1))


def draws(normals: int, uniforms: int, stream: int) -> list[Node]:
    """One step's vector of normals and its vector of uniforms, leaving out an empty one."""
    pairs = (normals + 1) // 2
    blocks = (pairs + uniforms + 1) // 2
    if blocks == 0:
        return []
    counter = CHAIN, STEP, Node("count", size=blocks, kind="uint"), graph.literal(stream, "uint")
    words = graph.concatenate(philox(counter, (KEY_LOW, KEY_HIGH)))
    vectors = []
    if normals:
        radius = apply("sqrt", -2 * apply("log_normal", _fraction(words[:pairs], 40)))
        turns = _fraction(words[:pairs] << 40, 24)
        vectors.append(graph.concatenate([radius * apply(op, turns) for op in ("turn_cos", "turn_sin")])[:normals])
    if uniforms:
        vectors.append(_fraction(words[pairs : pairs + uniforms], 52))
    return vectors
