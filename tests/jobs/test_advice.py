"""Messages say what went wrong and what to write instead."""

import numpy as np
import pytest

X = {"x": {"values": [-1.5, 0.25, "nan"]}, "i": {"values": [0, 7]}}


@pytest.mark.parametrize("expectation", ["sum(x > 0)", "x", "nan", 1, "x[x > 0]"])
def test_an_expectation_must_be_bool(cpu, expectation):
    result = cpu.run({"datasets": X, "expect": [expectation]})
    assert result.returncode == 2
    assert "an expectation must be true or false" in result.stderr


def test_every_failed_expectation_is_listed(runner):
    job = {
        "operations": {"y": "reshape(arange(6000), (2000, 3))"},
        "expect": [
            "y < 4321",
            "y >= 0",
            "max(y) < 9",
            "y[:0] < 0",
            "y[y > 3] > 4",
            "[True, False]",
        ],
    }
    result = runner.run(job, "--chunk-size", "4KiB")
    assert result.returncode == 1
    assert [line.split("failed: ")[1] for line in result.record["error"].splitlines()] == [
        "y < 4321; first false at element [1440, 1]",
        "max(y) < 9",
        "y[y > 3] > 4; first false at element [1, 1], counted before the selection",
        "[True, False]; first false at element [1]",
    ]


def test_failed_expectations_past_the_room_are_counted(cpu):
    *listed, last = cpu.run({"expect": ["1 < 0"] * 99}).record["error"].splitlines()
    assert last == f"and {99 - len(listed)} more failed"


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("dot(x, x)", "write a @ b"),
        ("zeros(3)", "generate: full"),
        ("where(x > 0)", "argwhere(mask)"),
        ("topk(x[x < 0], 1)", "-inf for topk"),
        ("arange(3, dtype='float')", "NumPy's float is float64"),
        ("max(x[0], 0)", "maximum(a, b)"),
        ("max(x[0], axis=0)", "axis 0 is out of range"),
        ("x[i]", "at element [1]; the valid ones are -3 to 2"),
        ("bincount(i, minlength=4)", "at element [1]; the valid ones are 0 to 3, since minlength"),
        ("histogram(x, 4)", "give range="),
    ],
)
def test_advice(cpu, expression, advice):
    assert advice in cpu.refuse({"y": expression}, X)


@pytest.mark.parametrize("name", ["float", "int", "complex"])
def test_python_types_point_to_what_numpy_means(cpu, name):
    message = cpu.refuse({"y": "x"}, {"x": {"values": 1, "dtype": name}})
    assert f"NumPy's {name} is {np.dtype(name)}" in message


def test_what_is_advised_for_an_absent_function_equals_it(cpu):
    x = np.array([-0.5, 0.25, 0.75])
    names = ["tan", "arctan", "arcsin", "arccos", "sinh", "cosh", "exp2", "angle"]
    names += ["isinf", "nanmedian"]
    expected = {name: getattr(np, name)(x) for name in names} | {"linspace": np.linspace(1, 2, 5)}
    advised = {
        name: cpu.refuse({"y": f"{name}(1)"}, {}).split("; write ")[1].splitlines()[0]
        for name in expected
    }
    results = cpu.evaluate(advised | {"a": 1, "b": 2, "n": 5}, {"x": x})
    for name, values in expected.items():
        np.testing.assert_allclose(results[name], values, rtol=1e-14, err_msg=name)


def test_equal_indexing_gives_the_same_mask(cpu):
    datasets = {"t": np.arange(3), "i": np.array([2, 0])}
    assert cpu.evaluate({"y": "i[t[i] > 0] + i[t[i] > 0]"}, datasets)["y"].tolist() == [4]


@pytest.mark.parametrize(
    ("index", "warns"), [("0", True), ("1", True), ("2", False), (":1", False)]
)
def test_check_warns_of_numpy_s_histogram_pair(cpu, index, warns):
    cpu.write(cpu.job_for({"y": f"histogram(i, 4)[{index}]"}, X))
    result = cpu.command("check", "job.yaml", "--devices", "cpu")
    assert result.returncode == 0
    assert ("histogram gives only the counts" in result.stdout + result.stderr) == warns
