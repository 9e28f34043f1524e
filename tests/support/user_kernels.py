"""Writes users' kernels, and jobs that call them."""

import numpy as np

from support.runner import digests

ROW = "long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;"
DOUBLE = ("const double *x, double *out", "out[i] = 2 * x[i];")


def write_kernel(runner, name, parameters, body, before="", **keys):
    """Writes both files, and returns the entry for `kernels`.

    `body` computes row `i`, and may test ON_GPU. It is on line 5, if `before` is one line.
    """
    head = f"void {name}({parameters}, long long rows, long long first_row) {{"
    sides = {
        "cu": (1, f'extern "C" __global__ {head}\n{ROW} if (i < rows) {{'),
        "c": (0, f"{head}\nfor (long long i = 0; i < rows; i++) {{"),
    }
    for ending, (on_gpu, start) in sides.items():
        text = f"#define ON_GPU {on_gpu}\n{before}\n{start}\n{body}\n}}}}\n"
        (runner.folder / f"{name}.{ending}").write_text(text)
    return {"cuda": f"{name}.cu", "cpu": f"{name}.c", "returns": {"dtype": "float64"}, **keys}


def job_with(runner, kernel, call="k(x)"):
    """The kernel is `k`, its step is `own`, and only a later step is saved."""
    job = runner.job_for({"y": "own + 0"}, {"x": np.arange(1000.0)})
    return {**job, "kernels": {"k": kernel}, "operations": {"own": call, **job["operations"]}}


def evaluate(runner, kernels, operations, datasets, chunk_sizes=(None,), saved=None):
    """As Runner.evaluate, for the operations in `saved`, by default all."""
    outputs = {name: f"out/{name}.npy" for name in saved or operations}
    job = {**runner.job_for(operations, datasets), "kernels": kernels, "outputs": outputs}
    records = [
        runner.succeed(job, *(["--chunk-size", size] if size else [])) for size in chunk_sizes
    ]
    for record in records[1:]:
        assert digests(record) == digests(records[0])
    return {name: np.load(runner.folder / path) for name, path in outputs.items()}
