from verisamp.errors import Unsupported


def check_order(case):
    raise Unsupported("no method")
