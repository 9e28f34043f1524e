import numpy as np

from . import example_on_files, mapped

TITLE = "Welch spectrum: 4 GiB of int16 IQ samples, frames of 1024"
FRAME, RATE = 1024, 2e6
CHUNK = 2**25


def prepare(folder):
    return example_on_files(folder, "welch", ["iq"], samples=2**30)


def cupy_loop(folder):
    import cupy

    iq = mapped(folder, "iq")
    window = cupy.hanning(FRAME + 1)[:-1].astype(cupy.float32)
    total, count = cupy.zeros(FRAME), 0
    for first in range(0, len(iq), CHUNK):
        part = cupy.asarray(iq[first : first + CHUNK + FRAME // 2])
        signal = part.astype(cupy.float32).view(cupy.complex64).ravel()
        frames = cupy.lib.stride_tricks.sliding_window_view(signal, FRAME)[:: FRAME // 2]
        total += (abs(cupy.fft.fft(frames * window)) ** 2).sum(axis=0, dtype=cupy.float64)
        count += len(frames)
    return (total / (count * RATE * (window**2).sum())).tolist()


PEERS = {"CuPy loop": cupy_loop}


def check(folder, record, answer):
    np.testing.assert_allclose(mapped(folder, "out/density"), answer, rtol=2e-6)
