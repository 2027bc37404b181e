from verisamp.errors import Unsupported


def check_by_sampling(case, metric):
    raise Unsupported("no sampled method")
