def starts() -> None:
    raise NotImplementedError
