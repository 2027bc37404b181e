"""Phrases that the order checks share."""

_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth"}


def term(power: float, coefficient: float) -> str:
    """Such as "a first-order term 0.10 tau"."""
    size = f"{coefficient:#.2g}".rstrip(".")
    if power <= 0:
        return f"a term {size} that does not vanish with tau (order 0)"
    formula = f"{size} tau" + (f"^{power:g}" if power != 1 else "")
    if power in _ORDINALS:
        return f"a {_ORDINALS[int(power)]}-order term {formula}"
    return f"a term {formula} of order {power:g}"


def coordinate(k: int, dim: int) -> str:
    return "x" if dim == 1 else f"x{k + 1}"
