"""The jobs in jobs/: their values, their bits, and their kernels under the real NVRTC."""

import json
import math
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm
from support import generators
from support.runner import ROOT, digests


def check_fill(results, folder):
    assert results == {"ones": [1.0] * 16}


def check_add(results, folder):
    assert results == {"c": 9}


def check_add_vectors(results, folder):
    squares = [i * i for i in range(10)]
    assert results == {"a": [-1] * 10, "b": squares, "c": [square - 1 for square in squares]}


def check_sum_of_squares(results, folder):
    digits = generators.integers(np.arange(2**20, dtype="u8"), "int64", seed=1, high=10)
    assert results == {"total": (digits * digits).sum()}


def check_monte_carlo(results, folder):
    d1 = (math.log(100 / 105) + 0.03 + 0.2**2 / 2) / 0.2
    price = 100 * norm.cdf(d1) - 105 * math.exp(-0.03) * norm.cdf(d1 - 0.2)
    assert results["black_scholes"] == pytest.approx(price, rel=1e-13)
    # Three standard errors: the payoff's deviation is 12.5.
    assert results["price"] == pytest.approx(price, abs=3 * 12.5 / 2**11)


def check_collatz(results, folder):
    assert results == {"longest": 524, "start": 837799}


def check_quickstart(results, folder):
    z = np.load(folder / "out/z.npy").astype(float)
    assert (len(z), z.mean(), z.std()) == pytest.approx((10**6, 0, 1), rel=0, abs=1e-6)
    assert results == {"outliers": (abs(z) > 3).sum()}


# Each job's check, and the digest of one of its outputs.
EXAMPLES = {
    "add": (check_add, "1ff401bda38e25558baac36eef55ac8f"),
    "add-vectors": (check_add_vectors, "e8efe332ba60f0cc7d96c9b8dacb9b06"),
    "collatz": (check_collatz, "69547f51bb24b1c0b56956be0579b07d"),
    "fill": (check_fill, "49cdbb9b162e312898634bdcea8e3c3b"),
    "monte-carlo": (check_monte_carlo, "903cd428fbac736d347520dd90ce0e22"),
    "quickstart": (check_quickstart, "997e770c6424bbbf08e9668ab5001165"),
    "sum-of-squares": (check_sum_of_squares, "44ebd8f554be648be8ccfd4d18d5d140"),
}
# Those whose values test_pipelines.py checks, and the start of each output's digest.
PIPELINES = {
    "events": "3accecf25503 9221256b2cf6",
    "inference": "95c4b75f7296 0dca8e289e97",
    "k-means": "b13325d6fb63 6c09a2637492 8b5f4694bc27",
    "neighbours": "3d4b8391ffad ab7a262509d0",
    "tomography": "87ca2fd76994 5124d27afb09",
    "value-at-risk": "6b02637279a8 113de058dcc0",
    "welch": "f7c09310b208 546a20ecc76a",
}


def copy_example(runner, name):
    ignored = shutil.ignore_patterns("out", "logs")
    return shutil.copytree(ROOT / "jobs", runner.folder / "jobs", ignore=ignored) / f"{name}.yaml"


def test_every_example_has_a_test():
    names = {path.stem for path in (ROOT / "jobs").glob("*.yaml")}
    assert names == {*EXAMPLES, *PIPELINES, "thresholds"}
    tests = Path(__file__).with_name("test_pipelines.py").read_text()
    assert all(f'example("{name}"' in tests for name in PIPELINES)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(runner, name):
    job = copy_example(runner, name)
    record = runner.succeed(job)
    check, digest = EXAMPLES[name]
    # The digest carries the CPU's verdict over to the others.
    if runner.backend == "cpu":
        check(record["results"], job.parent)
    assert digest in digests(record).values()


def test_the_sweep_example(hardware):
    result = hardware.command(*hardware.run_arguments(copy_example(hardware, "thresholds")))
    assert result.returncode == 0, result.stderr
    records = [json.loads(line) for line in result.stdout.splitlines()]
    points = [(cut, seed) for cut in (1.5, 2.0, 2.5, 3.0) for seed in range(3)]
    assert [(record["params"]["cut"], record["params"]["seed"]) for record in records] == points
    shares = [record["results"]["share"] for record in records]
    assert len(set(shares)) == len(points)
    for share, (cut, _) in zip(shares, points, strict=True):
        expected = 2 * norm.sf(cut)
        assert share == pytest.approx(expected, abs=4 * math.sqrt(expected / 1e6))


@pytest.mark.parametrize("name", PIPELINES)
def test_a_pipeline_keeps_its_bits(cpu, name):
    record = cpu.succeed(copy_example(cpu, name))
    assert [digest[:12] for digest in digests(record).values()] == PIPELINES[name].split()


def compile_kernels(nvrtc, job):
    """The PTX by file name, and the report of registers."""
    result = nvrtc.command("check", job, "--devices", "cpu", "--keep-kernels", "kept")
    assert result.returncode == 0, result.stderr
    return {path.name: path.read_text() for path in nvrtc.folder.glob("kept/*.ptx")}, result.stdout


def assert_exact_instructions(ptx):
    for name, text in ptx.items():
        assert not re.findall(r"\S*\.(?:approx|ftz|full)\b\S*", text), name
        # The assembler may fuse arithmetic that names no rounding mode.
        assert not re.findall(r"\b(?:add|sub|mul|mad)\.f(?:32|64)\b", text), name


@pytest.mark.slow
@pytest.mark.parametrize("name", [*EXAMPLES, *PIPELINES])
def test_example_compiles_for_the_oldest_and_newest_gpu(nvrtc, name):
    ptx, report = compile_kernels(nvrtc, copy_example(nvrtc, name))
    assert_exact_instructions(ptx)
    sources = list(nvrtc.folder.glob("kept/*.cu"))
    assert len(ptx) == 2 * len(sources) > 0
    for source in sources:
        line = rf"{source.name}: \w+ on sm_(\d+): [1-9]\d* registers, .* \d+ bytes of spill stores"
        architectures = sorted(map(int, set(re.findall(line, report))))
        assert architectures[0] <= 75
        assert architectures[-1] >= 90


@pytest.mark.slow
def test_no_function_compiles_to_an_approximation(nvrtc):
    calls = "sqrt exp log log2 log10 log1p expm1 sin cos tanh erf rint float16 bfloat16".split()  # noqa: SIM905
    terms = [f"{name}(X)" for name in calls]
    terms += ["1 / X", "3 // X", "3 % X", "3 ** X", "arctan2(3, X)", "hypot(3, X)"]
    datasets = {
        f"x{bits}": {"generate": "normal", "shape": [99], "dtype": f"float{bits}", "seed": bits}
        for bits in (32, 64)
    }
    operations = {f"y_{name}": " + ".join(terms).replace("X", name) for name in datasets}
    ptx, _ = compile_kernels(nvrtc, nvrtc.write(nvrtc.job_for(operations, datasets)))
    assert_exact_instructions(ptx)
    assert any("sqrt.rn.f32" in text for text in ptx.values())
