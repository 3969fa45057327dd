"""Focus stacking: aligns frames shot at different focus distances, and merges their sharp parts.

`stack` does one stack; `florastack.dask` does many, on a cluster.
"""

from ._errors import DeviceError, Error, InputError, MemoryBudgetError, NotFoundError, OptionError, OutputError
from ._native import __version__
from ._stack import Result, stack

__all__ = [
    "DeviceError",
    "Error",
    "InputError",
    "MemoryBudgetError",
    "NotFoundError",
    "OptionError",
    "OutputError",
    "Result",
    "__version__",
    "stack",
]
