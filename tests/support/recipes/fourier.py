"""fft, ifft, rfft and irfft."""

from functools import partial

from support.fourier import assert_transform, call_text, default_length, result_dtype
from support.random_job import ALL_TYPES, REALS, Step


def transform(name, job):
    x = job.pick(REALS if name == "rfft" else ALL_TYPES, ranks=(1, 2, 3), empty=False)
    axis = job.integer(-len(x.shape), len(x.shape) - 1)
    default = default_length(name, x.shape[axis])
    n = job.choose([None] * (default > 0) + [1, 2, 12, 22, 35, 64])
    keywords = {"n": n, "axis": axis, "norm": job.choose([None, "backward", "ortho", "forward"])}
    shape = list(x.shape)
    shape[axis] = (n or default) // 2 + 1 if name == "rfft" else n or default

    def check(values, result):
        assert_transform(result, name, values[x.name], **keywords, unbounded_rows=None)

    text = call_text(name, x.name, **keywords)
    return Step(text, result_dtype(name, x.dtype), tuple(shape), check)


RECIPES = {name: partial(transform, name) for name in ("fft", "ifft", "rfft", "irfft")}
