"""What a sampler is said to do."""

import math
import re
from dataclasses import dataclass

from verisamp.errors import InputError

MAX_ORDER = 100

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_CLAIM = re.compile(rf"([a-z][\w.-]*)(?:=({_NUMBER}))?(?:@({_NUMBER}))?", re.ASCII)


@dataclass(frozen=True)
class Claim:
    """`kind=value@horizon`. Without a horizon, a claim concerns the stationary law."""

    kind: str
    value: float | None = None
    horizon: float | None = None

    @classmethod
    def parse(cls, text: "str | Claim") -> "Claim":
        if isinstance(text, Claim):
            return text
        match = _CLAIM.fullmatch(re.sub(r"\s*([=@])\s*", r"\1", str(text).strip().lower()))
        if match is None:
            raise InputError(f"cannot read the claim {text!r}; claims look like kl=4, kl=4@1 or invariant")
        value, horizon = (None if number is None else float(number) for number in match.group(2, 3))
        if any(number is not None and not 0 < number < math.inf for number in (value, horizon)):
            raise InputError(f"the numbers in the claim {text!r} must be positive and finite")
        return cls(match[1], value, horizon)

    def __str__(self) -> str:
        value = "" if self.value is None else f"={self.value:.12g}"
        return self.kind + value + ("" if self.horizon is None else f"@{self.horizon:.12g}")
