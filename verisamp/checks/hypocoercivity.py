from verisamp.errors import Unsupported
from verisamp.model.potential import Potential
from verisamp.model.sampler import Sampler


def hypocoercivity_constants(sampler: Sampler, U: Potential) -> dict[str, float | str]:
    raise Unsupported("this bound is not written yet")
