import numpy as np

from . import example_on_files, mapped, save_durably

TITLE = "Event selection and histogram: 2^27 events in three float32 files (3 GiB)"
CHUNK = 2**24
INPUTS = ["pt", "eta", "phi"]


def prepare(folder):
    return example_on_files(folder, "events", INPUTS, count=2**27)


def cupy_loop(folder):
    import cupy

    files = [mapped(folder, name) for name in INPUTS]
    parts = []
    for first in range(0, len(files[0]), CHUNK):
        pt, eta, phi = (cupy.asarray(file[first : first + CHUNK]) for file in files)
        opening = cupy.cosh(eta[:, 0] - eta[:, 1]) - cupy.cos(phi[:, 0] - phi[:, 1])
        good = (pt > 60) & (abs(eta) < 2.4)
        parts.append(cupy.sqrt(2 * pt[:, 0] * pt[:, 1] * opening)[good[:, 0] & good[:, 1]])
    selected = cupy.concatenate(parts)
    save_durably(folder / "peer.npy", selected.get())
    return cupy.histogram(selected, 10, range=(0, 500))[0].tolist()


PEERS = {"CuPy loop": cupy_loop}


def check(folder, record, answer):
    """A mass that rounds another way may cross an edge."""
    assert mapped(folder, "out/selected").shape == mapped(folder, "peer").shape
    np.testing.assert_allclose(record["results"]["spectrum"], answer, rtol=0, atol=5)
