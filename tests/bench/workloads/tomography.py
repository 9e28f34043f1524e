import os

import numpy as np

from . import example_on_files, mapped

TITLE = "Tomography: 512 frames of 1024 x 1024 uint16 (1 GiB) to a synced float32 file"
FRAMES_AT_A_TIME = 32


def prepare(folder):
    inputs = ["data", "dark", "white"]
    return example_on_files(folder, "tomography", inputs, angles=512, height=1024, width=1024)


def cupy_loop(folder):
    import cupy

    data = mapped(folder, "data")
    dark, white = (
        cupy.asarray(mapped(folder, name)).mean(axis=0).astype(cupy.float32)
        for name in ("dark", "white")
    )
    with open(folder / "peer.npy", "wb") as file:
        header = {"descr": "<f4", "fortran_order": False, "shape": data.shape}
        np.lib.format.write_array_header_1_0(file, header)
        for first in range(0, len(data), FRAMES_AT_A_TIME):
            frames = cupy.asarray(data[first : first + FRAMES_AT_A_TIME])
            file.write((-cupy.log(cupy.maximum((frames - dark) / (white - dark), 1e-6))).get())
        file.flush()
        os.fsync(file.fileno())


PEERS = {"CuPy loop": cupy_loop}


def check(folder, record, answer):
    ours, theirs = mapped(folder, "out/absorption"), mapped(folder, "peer")
    np.testing.assert_allclose(ours[::37], theirs[::37], rtol=0, atol=1e-6)
