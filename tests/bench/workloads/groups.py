import numpy as np

from ..data import GIB
from ..model import Workload, faster, require_close, size_text
from .cpu_path import ONE_CORE

SIZE = 4


class Groups(Workload):
    """Every group's deviation is rounded once by gpubatch, and at each step by NumPy."""

    shared_bytes = GIB // 2

    @property
    def title(self):
        return f"CPU path, std of groups of {SIZE}, {size_text(self.input.size)} float32 file"

    def prepare(self):
        job = {
            "datasets": {"x": self.input.dataset("float32", SIZE)},
            "operations": {"spread": "mean(std(x, axis=1))"},
            "outputs": {"spread": "print"},
        }
        self.job = self.write_job(job)
        self.expected = self.numpy(np.float64)

    def numpy(self, dtype):
        x = np.asarray(self.input.mapped("float32", SIZE))
        return x.std(axis=1, dtype=dtype).mean()

    def answer(self, record):
        return record["results"]["spread"]

    def check(self, spread):
        require_close(spread, self.expected, rtol=2e-6)

    def contestants(self):
        return [
            self.gpubatch(devices="cpu"),
            self.gpubatch(ONE_CORE, "--threads", 1, devices="cpu"),
            self.peer("NumPy", "numpy", self.numpy, np.float32, rival=ONE_CORE),
        ]

    def targets(self):
        return [faster(0.5, "NumPy", ONE_CORE)]
