import _thread
import pickle
import signal
import threading

import numpy as np
import pytest
import tifffile

import florastack


def stack(frames, **options):
    return florastack.stack(frames, device="cpu", **options)


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u1", 255, 0),
        ("u2", 4095, 0),
        (">u2", 65535, 0),
        ("i2", 60000, -30000),
        ("u4", 1e6, 0),
        ("f4", 1, 0),
        ("f8", 900, 0),
    ],
)
def test_the_dtype_and_the_scale_are_kept(scene, dtype, scale, offset):
    frames, truth = scene()
    image = stack((frames * scale + offset).astype(dtype), align="none").image
    assert image.dtype == np.dtype(dtype)
    assert np.abs((image.astype(float) - offset) / scale - truth).mean() < 0.008


def test_every_kind_of_input_gives_the_same_picture(scene, tmp_path):
    frames = (scene()[0] * 65535).astype("u2")
    (tmp_path / "in").mkdir()
    paths = [tmp_path / "in" / f"{z}.tif" for z in range(5)]
    for path, frame in zip(paths, frames, strict=True):
        tifffile.imwrite(path, frame)
    tifffile.imwrite(tmp_path / "z.ome.tif", frames, metadata={"axes": "ZYX"})
    want = stack(frames).image
    for given in (
        tmp_path / "in",
        paths,
        str(tmp_path / "z.ome.tif"),
        list(frames),
        iter(frames),
        np.asfortranarray(frames),
    ):
        np.testing.assert_array_equal(stack(given).image, want)
    assert stack(frames[..., None].repeat(3, -1)).image.shape == (*want.shape, 3)


def test_the_result_has_depth_confidence_and_a_report(scene, tmp_path):
    result = stack(scene()[0].astype("f4"), align="none", method="depth-map")
    np.testing.assert_allclose(result.depth[10::20].mean(1), range(5), atol=0.4)
    assert result.confidence.shape == result.image.shape
    assert (result.report["method"], len(result.report["frames"])) == ("depth-map", 5)
    result.save(tmp_path / "out.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out.tif"), result.image)
    with pytest.raises(florastack.OutputError, match="exists"):
        result.save(tmp_path / "out.tif")


def test_the_depth_is_the_same_whenever_it_is_made(scene):
    frames = scene()[0].astype("f4")
    at_once, later = stack(frames, depth=True), stack(iter(frames))
    assert later.report["frames"][0]["share"] is None
    np.testing.assert_array_equal(later.depth, at_once.depth)
    np.testing.assert_array_equal(later.confidence, at_once.confidence)


def test_errors_are_specific(scene, tmp_path):
    frames = scene()[0]
    with pytest.raises(FileNotFoundError) as caught:
        stack(tmp_path / "missing")
    assert pickle.loads(pickle.dumps(caught.value)).path == tmp_path / "missing"
    with pytest.raises(florastack.OptionError, match="metod"):
        stack(frames, metod="auto")
    with pytest.raises(florastack.MemoryBudgetError):
        stack(frames, memory="1M")
    for bad in ([], frames[0], frames.astype(complex), [*frames, frames[0, :50]], [*frames, frames[0, 0]]):
        with pytest.raises(florastack.InputError):
            stack(bad)


@pytest.fixture
def ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and Python then leaves it so."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_other_threads_run_and_ctrl_c_stops_it(scene, ctrl_c):
    started, heard = threading.Event(), []

    def progress(stage, done, total):
        heard.append(done)
        if stage == "stacking":
            started.set()

    threading.Thread(target=lambda: started.wait() and _thread.interrupt_main(), daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        stack(np.broadcast_to(scene()[0][0], (10_000, 100, 160)), progress=progress)
    assert max(heard) < 10_000
