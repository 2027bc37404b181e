def bounds() -> None:
    raise NotImplementedError
