"""Arrays of any real dtype, as the three that the engine takes, and back."""

import tempfile
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError


class Spool:
    """Arrays that can be had only once, kept in a temporary file and not in memory."""

    def __init__(self, frames: Iterable[Any]) -> None:
        self._file = tempfile.TemporaryFile()
        self._lock = threading.Lock()
        self._offsets: list[int] = []
        for frame in frames:
            self._offsets.append(self._file.tell())
            np.save(self._file, frame, allow_pickle=False)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> Any:
        with self._lock:
            self._file.seek(self._offsets[index])
            return np.load(self._file)


class Source:
    """Frames by index, each converted when it is asked for."""

    def __init__(self, frames: Any) -> None:
        self._frames = frames
        if len(frames) == 0:
            raise InputError("there are no frames")
        first = np.asarray(frames[0])
        self.dtype = first.dtype
        self.has_channels = first.ndim == 3
        if self.dtype.kind not in "uif":
            raise InputError(f"frames of dtype {self.dtype} cannot be stacked")
        whole = self.dtype.kind != "f" and self.dtype.itemsize <= 2
        self._native = np.dtype(f"u{self.dtype.itemsize}" if whole else "f4")
        self._offset = -int(np.iinfo(self.dtype).min) if whole else 0
        self.bit_depth = str(8 * self._native.itemsize) if whole else "float"

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> NDArray[Any]:
        frame = np.asarray(self._frames[index])
        if frame.ndim not in (2, 3) or frame.size == 0 or (frame.ndim == 3 and frame.shape[2] > 4):
            raise InputError(f"frame {index + 1} has shape {frame.shape}, not (y, x) or (y, x, c) with 1 to 4 channels")
        if frame.dtype != self.dtype:
            raise InputError(f"frame {index + 1} has dtype {frame.dtype}, and the first has {self.dtype}")
        if self._offset:
            frame = frame.astype(np.int32) + self._offset
        return np.require(np.atleast_3d(frame), self._native, ["C", "A"])

    def restore(self, image: NDArray[Any]) -> NDArray[Any]:
        """A result in the frames' own dtype, unless another depth was asked for."""
        if image.dtype != self._native:
            return image
        if self._offset:
            image = image.astype(np.int32) - self._offset
        elif self.dtype.kind != "f" and image.dtype.kind == "f":
            limits = np.iinfo(self.dtype)
            image = np.clip(np.rint(image, dtype=np.float64), limits.min, np.nextafter(float(limits.max) + 1, 0))
        return image.astype(self.dtype, copy=False)
