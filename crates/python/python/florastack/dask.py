"""Many stacks at once, on Dask. Each worker process opens one device, and keeps it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import dask.array
import numpy as np
from distributed import Client
from numpy.typing import NDArray

from ._errors import InputError, OptionError
from ._stack import StrPath, stack

__all__ = ["Outcome", "reduce_z", "stack_folders"]


@dataclass(frozen=True)
class Outcome:
    """What became of one folder."""

    folder: Path
    output: Path
    status: Literal["done", "skipped", "failed"]
    error: str | None = None
    report: dict[str, Any] | None = None


def _stack_one(folder: Path, output: Path, options: dict[str, Any]) -> Outcome:
    try:
        # A worker that died may have finished this stack already; a file that is there at all is whole.
        if output.exists() and not options.get("force"):
            return Outcome(folder, output, "done")
        return Outcome(folder, output, "done", report=stack(folder, output=output, **options).report)
    except (InputError, OptionError) as error:
        # Another try would end the same way.
        return Outcome(folder, output, "failed", str(error))


def stack_folders(
    client: Client,
    folders: Iterable[StrPath],
    output: StrPath,
    *,
    template: str = "{name}.tif",
    retries: int = 2,
    **options: Any,
) -> list[Outcome]:
    """Stacks each folder into the folder `output`, which all workers must see, and returns outcomes in their order.

    A result that is there already is skipped, so a rerun resumes. The work of a worker that dies goes to another, and
    a stack that fails for any reason but its input is tried `retries` times more. `options` are those of `stack`.
    """
    sources = [Path(os.path.abspath(folder)) for folder in folders]
    target = Path(os.path.abspath(output))
    outputs = [target / template.format(name=folder.name, index=i + 1) for i, folder in enumerate(sources)]
    if len(set(outputs)) < len(outputs):
        raise OptionError("several folders have one name; put {index} in the template")
    target.mkdir(parents=True, exist_ok=True)
    futures = {
        path: client.submit(_stack_one, folder, path, options, retries=retries, pure=False)
        for folder, path in zip(sources, outputs, strict=True)
        if options.get("force") or not path.exists()
    }

    def outcome(folder: Path, path: Path) -> Outcome:
        if path not in futures:
            return Outcome(folder, path, "skipped")
        try:
            found: Outcome = futures[path].result()
        except Exception as error:
            return Outcome(folder, path, "failed", f"{type(error).__name__}: {error}")
        return found

    return [outcome(folder, path) for folder, path in zip(sources, outputs, strict=True)]


def _reduce_block(block: NDArray[Any], own: int, options: dict[str, Any]) -> NDArray[Any]:
    frames = block.reshape(block.shape[-own:])
    return stack(frames, **options).image.reshape(block.shape[:-own] + frames.shape[1:])


def reduce_z(
    array: dask.array.Array, axis: int | None = None, *, rgb: bool = False, **options: Any
) -> dask.array.Array:
    """Lazily stacks along z, for plates and time series.

    The last axes are y and x, and then the colours if `rgb`. z is the axis before y unless `axis` names another. Each
    position along the other axes is a stack of its own. Nothing is cropped, so the result has the shape less z.
    """
    own = 3 + rgb
    if array.ndim < own or (axis is not None and axis % array.ndim > array.ndim - own):
        raise InputError(f"an array of shape {array.shape} has no such z axis before its y and x")
    if options.get("crop", "none") != "none" or options.get("preview") or options.get("bit_depth"):
        raise OptionError("the shape and dtype must be kept, so `crop`, `preview` and `bit_depth` cannot be set")
    z = array.ndim - own
    array = dask.array.moveaxis(array, z if axis is None else axis, z).rechunk((1,) * z + (-1,) * own)
    meta = np.empty((0,) * (array.ndim - 1), array.dtype)
    reduced: dask.array.Array = array.map_blocks(
        _reduce_block, own, options | {"crop": "none"}, drop_axis=z, dtype=array.dtype, meta=meta
    )
    return reduced
