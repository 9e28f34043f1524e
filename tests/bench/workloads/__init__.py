"""The rows by name, and their groups. model.Workload says what a row is.

Peers import their libraries inside their functions, which run only in that library's process.
"""

from . import formats
from .checkpoints import Checkpoints, LongCheckpoints
from .collatz import Collatz
from .columns import Columns
from .cpu_path import CpuPath
from .events import Events
from .groups import Groups
from .inference import Inference
from .k_means import KMeans
from .matmul import Matmul
from .median import Median
from .monte_carlo import MonteCarlo, Ranks
from .neighbours import Neighbours
from .sum_of_squares import SumOfSquares
from .tiny import Sweep, Tiny
from .tomography import Tomography
from .value_at_risk import ValueAtRisk
from .welch import Welch

TARGETS = {
    "sum-of-squares": SumOfSquares,
    "columns": Columns,
    "median": Median,
    "monte-carlo": MonteCarlo,
    "tomography": Tomography,
    "matmul": Matmul,
    "neighbours": Neighbours,
    "welch": Welch,
    "tiny": Tiny,
    "cpu-path": CpuPath,
    "small-groups": Groups,
    "checkpoints": Checkpoints,
    "sweep": Sweep,
    "ranks": Ranks,
}
PIPELINES = {
    "events": Events,
    "inference": Inference,
    "k-means": KMeans,
    "collatz": Collatz,
    "value-at-risk": ValueAtRisk,
}
LONG = {"long-checkpoints": LongCheckpoints}

WORKLOADS = {**TARGETS, **PIPELINES, **formats.WORKLOADS, **LONG}
GROUPS = {
    "targets": list(TARGETS),
    "pipelines": list(PIPELINES),
    "formats": list(formats.WORKLOADS),
    "long": list(LONG),
}
