"""Evenface audits deepfake detectors for demographic bias.

`__init__.pyi` lists the public names. Each is imported on first use, so that `import evenface` and
`evenface --help` stay quick.
"""

import lazy_loader

from evenface.own_packages import prefer_own_packages

prefer_own_packages()

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
