def new_plugin() -> None:
    raise NotImplementedError
