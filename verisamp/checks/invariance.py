from verisamp.errors import Unsupported
from verisamp.model.result import Finding

from .case import Case

TARGETS = ("logcosh",)


def check_invariance(case: Case) -> Finding:
    raise Unsupported("this check is not written yet")
