"""verisamp: does this sampler do what it claims?

`__init__.pyi` lists the public API. Its names are imported on first use, so that `verisamp --help`, and a
pytest run that checks no sampler, stay quick.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
