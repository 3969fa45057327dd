import os
import signal
import threading
import time

import dask.array
import numpy as np
import tifffile
from distributed import Client, LocalCluster

import florastack
from florastack.dask import reduce_z, stack_folders


def test_a_killed_worker_loses_nothing_and_a_rerun_resumes(scene, tmp_path):
    folders, out = [tmp_path / f"stack{seed}" for seed in range(13)], tmp_path / "out"
    for seed, folder in enumerate(folders):
        folder.mkdir()
        for z, frame in enumerate(scene(seed)[0]):
            tifffile.imwrite(folder / f"{z}.tif", np.tile(frame * 255, (4, 4)).astype("u1"))
    (folders[12] / "2.tif").write_bytes(b"broken")

    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        victim, finished_at_kill = next(iter(client.run(os.getpid).values())), []

        def kill():
            while not any(out.glob("*.tif")):
                time.sleep(0.002)
            os.kill(victim, signal.SIGKILL)
            finished_at_kill.append(len(list(out.glob("*.tif"))))

        threading.Thread(target=kill, daemon=True).start()
        outcomes = stack_folders(client, folders, out, device="cpu")
        assert finished_at_kill[0] < 12
        assert [outcome.status for outcome in outcomes] == ["done"] * 12 + ["failed"]
        assert "2.tif" in outcomes[12].error
        assert {outcome.status for outcome in stack_folders(client, folders[:12], out)} == {"skipped"}

    assert sorted(out.iterdir()) == sorted(outcome.output for outcome in outcomes[:12])
    for outcome in outcomes[:12]:
        want = florastack.stack(outcome.folder, device="cpu", depth=False).image
        np.testing.assert_array_equal(tifffile.imread(outcome.output), want)


def test_the_z_axis_of_a_lazy_array_is_reduced(scene):
    wells = (np.array([scene(seed)[0] for seed in range(3)]) * 4095).astype("u2")
    lazy = reduce_z(dask.array.from_array(wells.swapaxes(0, 1), chunks=(2, 2, 50, 50)), axis=0, device="cpu")
    assert (lazy.shape, lazy.dtype) == ((3, 100, 160), wells.dtype)
    for got, frames in zip(lazy.compute(), wells, strict=True):
        np.testing.assert_array_equal(got, florastack.stack(frames, device="cpu", crop="none").image)
