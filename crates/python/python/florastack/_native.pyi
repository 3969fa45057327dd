from collections.abc import Callable
from os import PathLike
from typing import Any

from numpy.typing import NDArray

__version__: str

_Path = str | PathLike[str]

class Stacked:
    def page(self, channel: int, time: int) -> NDArray[Any] | None: ...
    def maps(self) -> list[NDArray[Any]]: ...
    def report(self) -> str: ...
    def save(self, path: _Path) -> None: ...
    def save_alignment(self, path: _Path) -> None: ...

def stack(
    paths: list[_Path],
    source: object | None,
    device: str,
    settings: list[tuple[str, str]],
    files: tuple[_Path | None, _Path | None, _Path | None],
    keep_order: bool,
    progress: Callable[[str, int, int], object] | None,
) -> Stacked: ...
