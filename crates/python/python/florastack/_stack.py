"""One stack."""

import itertools
import json
import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, Literal

from numpy.typing import NDArray

from . import _native
from ._arrays import Source, Spool
from ._errors import InputError, OptionError

StrPath = str | os.PathLike[str]


class Result:
    """A stacked picture, with what was learnt in making it."""

    def __init__(self, stacked: _native.Stacked, source: Source | None, again: Callable[[], _native.Stacked]) -> None:
        self._stacked = stacked
        self._source = source
        self._again = again

    @cached_property
    def image(self) -> NDArray[Any]:
        """The picture, (y, x) or (y, x, c). From arrays it has their dtype; from files, uint16 or float32."""
        return self.page()

    @cached_property
    def depth(self) -> NDArray[Any]:
        """For each pixel, the frame from 0 at which it is sharp, with a fraction.

        Without `depth=True`, the first use of this or `confidence` goes through the frames again.
        """
        return self._maps[0]

    @cached_property
    def confidence(self) -> NDArray[Any]:
        """How far the depth can be trusted, from 0 to 1."""
        return self._maps[1]

    @cached_property
    def _maps(self) -> list[NDArray[Any]]:
        return [plane[:, :, 0] for plane in self._stacked.maps() or self._again().maps()]

    @cached_property
    def report(self) -> dict[str, Any]:
        """The program's JSON report."""
        return dict(json.loads(self._stacked.report()))

    def page(self, channel: int = 0, time: int = 0) -> NDArray[Any]:
        """The picture of one channel and time point of a microscope's file; `image` is the first."""
        image = self._stacked.page(channel, time)
        if image is None:
            raise IndexError(f"there is no channel {channel} at time point {time}")
        if image.shape[2] == 1 and not (self._source and self._source.has_channels):
            image = image[:, :, 0]
        return self._source.restore(image) if self._source else image

    def save(self, path: StrPath) -> None:
        """Writes the picture as the program would, with the reference frame's metadata."""
        self._stacked.save(path)

    def save_alignment(self, path: StrPath) -> None:
        """Writes the geometry, for `alignment=` in another stack."""
        self._stacked.save_alignment(path)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def stack(
    frames: StrPath | Iterable[Any],
    *,
    output: StrPath | None = None,
    device: Literal["auto", "cpu", "gpu"] = "auto",
    preset: StrPath | None = None,
    alignment: StrPath | None = None,
    progress: Callable[[str, int, int], object] | None = None,
    **options: object,
) -> Result:
    """Aligns and merges frames. Other threads run meanwhile, and Ctrl-C stops it.

    `frames` is a folder, pattern, TIFF of several pages or video; paths, in focus order; an array (z, y, x) or
    (z, y, x, c); or any iterable of arrays. `options` are a preset's keys with `_` for `-`, such as
    `method="depth-map"`, `align="none"`, `occlusion=False` or `memory="2G"`. `output` also writes the picture.
    `progress` is called with a stage's name, how far it has come, and its total.
    """
    if device not in ("auto", "cpu", "gpu"):
        raise OptionError(f"`device` must be auto, cpu or gpu, not {device!r}")
    paths: list[StrPath] = []
    source = None
    if isinstance(frames, str | os.PathLike):
        paths = [frames]
    elif hasattr(frames, "shape"):
        if len(frames.shape) not in (3, 4):
            raise InputError(f"the array has shape {frames.shape}, not (z, y, x) or (z, y, x, c)")
        source = Source(frames)
    else:
        rest = iter(frames)
        head = list(itertools.islice(rest, 1))
        if head and isinstance(head[0], str | os.PathLike):
            paths = [*head, *rest]
        else:
            source = Source(frames if isinstance(frames, list | tuple) else Spool(itertools.chain(head, rest)))
    settings = {"bit_depth": source.bit_depth if source else None} | options
    texts = [(key, _text(value)) for key, value in settings.items() if value is not None]
    keep_order = len(paths) > 1

    def again() -> _native.Stacked:
        with_depth = [*texts, ("depth", "true")]
        return _native.stack(paths, source, device, with_depth, (preset, alignment, None), keep_order, None)

    stacked = _native.stack(paths, source, device, texts, (preset, alignment, output), keep_order, progress)
    return Result(stacked, source, again)
