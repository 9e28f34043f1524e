"""The JSON Schemas of jobs and configs take what the program takes, and know all its keys."""

import json
import re

import jsonschema
import numpy as np
import pytest
import yaml
from support.runner import ROOT

pytestmark = pytest.mark.slow

SCHEMAS = {
    kind: json.loads((ROOT / "packaging" / "schemas" / f"{kind}.schema.json").read_text())
    for kind in ("job", "config")
}
VALIDATORS = {kind: jsonschema.Draft7Validator(schema) for kind, schema in SCHEMAS.items()}
DEFINITIONS = SCHEMAS["job"]["definitions"]


class Loader(yaml.SafeLoader):
    """As editors do, reads YAML 1.2: `off` and dates are text, and `1e9` is a number."""


Loader.yaml_implicit_resolvers = {
    first: [rule for rule in rules if not rule[0].endswith((":bool", ":timestamp"))]
    for first, rules in Loader.yaml_implicit_resolvers.items()
}
Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(true|false)$"), "tf")
Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[0-9.]+e[-+]?[0-9]+$"), "0123456789"
)

PARAMS = "params: {n: 4, kind: normal, type: float32, mode: full, wanted: true}\n"
KERNEL = "cuda: k.cu, cpu: k.c, returns: {dtype: int32}"

# Each is a job with a gap, then fillings that are valid and fillings that are not. The mistakes are
# of form: a schema cannot follow expressions, names or files.
TOP = (
    "outputs: {x: print}\ndatasets: {x: {values: 1}}\n" + PARAMS + "@",
    """
    version: 1 | name: night-$n | name: 7 | description: any text | kernels: | operations:
    validate: off | validate: auto | validate: 2.5% | validate: $mode | expect: x > 0
    expect: [x > 0, true] | expect: | operations: {y: x + 1, z: 2.5, _b: true}
    sweep: {n: [1, 2]} | sweep: {kind: [a, b], wanted: [true]} | sweep: {n: {range: [0, 3]}}
    sweep: {n: {range: [0, 6, 2]}} | sweep: {kind: {glob: "*.npy"}}
    sweep: {n: {range: [3, 0], step: -1}} | sweep:
    """,
    """
    version: 2 | name: "" | name: [a] | description: [a] | output: {} | validate: ful
    validate: false | validate: 5 | expect: {a: b} | expect: [[x > 0]] | expect: [1]
    operations: [x] | operations: {y: } | operations: {y: [1]} | operations: {2y: x}
    operations: {a-b: x} | sweep: [n] | sweep: {n: 3} | sweep: {n: []} | sweep: {n: [[1]]}
    sweep: {n: {range: 3}} | sweep: {n: {range: [0, 1, 2, 3]}} | sweep: {n: {}}
    sweep: {n: {range: [0, 2], glob: "*.npy"}} | sweep: {kind: {glob: ""}}
    sweep: {n: {range: [0, 4, 2], step: 2}} | sweep: {n: {range: [0, 1.5]}} | sweep: {n: {step: 1}}
    """,
)
WHOLE = (
    "@",
    "expect: [true] | {params: {a: 1, b: text, c: false}, expect: a > 0}",
    "{} | [1] | name: idle | {params: {a: [1]}, expect: true} | {params: {a: }, expect: true}",
)
DATASET = (
    PARAMS + "outputs: {x: out/x.npy}\ndatasets:\n  x: @",
    """
    a.npy | "*.npy" | [a.npy, a.npy] | {path: [a.npy], stack: true} | {path: a.npy, stack: wanted}
    {path: a.npy, format: npy} | {path: a.npz, format: npz, key: a}
    {path: a.bin, dtype: ">i2", shape: [-1, n], offset: 8} | {path: a.bin, dtype: bfloat16}
    {path: a.bin, format: raw, dtype: $type, shape: -1} | {path: a.csv, columns: [a, -1]}
    {path: a.csv, format: csv, columns: b, missing: [x, -1, null], delimiter: ",", decimal: "."}
    {path: a.csv, skip_rows: 0, skip_footer: 1, empty_rows: skip, date_order: dmy, header: true}
    {path: a.csv, format: csv, encoding: LATIN1}
    {path: a.csv, comments: false, dtype: int8} | {values: 2} | {values: []}
    {values: [[1, n], [nan, 1 + 2j]], dtype: complex64} | {generate: full, shape: [], value: true}
    {generate: arange, shape: 1e2, start: 0.5, step: n} | {generate: bits, shape: [2], seed: n}
    {generate: uniform, shape: "(n, 2)", seed: 1, low: -1, high: 1, dtype: $type}
    {generate: normal, shape: [2 * n, 0], seed: 0, mean: 1, std: 0}
    {generate: integers, shape: [2], seed: 1, low: -1, high: 1e2, dtype: int8}
    {generate: $kind, shape: [2], seed: 1}
    """,
    """
    3 | "" | [] | [1, 2] | {} | {path: []} | {path: a.npy, values: 1} | {path: a.npy, stack: 1}
    {path: a.npy, format: numpy} | {path: a.npy, format: npy, key: a} | {path: a.npz, key: [a]}
    {path: a.npz, format: npz, offset: 0} | {path: a.bin, format: raw, dtype: int8, header: true}
    {path: a.csv, format: csv, shape: [2]} | {path: a.bin, dtype: ">i3"} | {path: a.csv, header: 0}
    {path: a.bin, dtype: int8, offset: -1} | {path: a.bin, dtype: int8, shape: [-2]}
    {path: a.csv, columns: []} | {path: a.csv, columns: 1.5} | {path: a.csv, decimal: ";"}
    {path: a.csv, empty_rows: drop} | {path: a.csv, date_order: ymd} | {path: a.csv, skip_rows: -1}
    {path: a.csv, encoding: ""} | {path: a.npy, format: npy, encoding: UTF-8}
    {values: } | {values: [{a: 1}]} | {values: 1, dtype: float16} | {values: 1, dtype: float}
    {values: 1, shape: [1]} | {generate: norml, shape: [2], seed: 1} | {generate: full, shape: [2]}
    {generate: full, value: 1} | {generate: arange, shape: [2], seed: 1}
    {generate: arange, shape: [-1]} | {generate: arange, shape: [2.5]} | {generate: bits, shape: 2}
    {generate: arange, shape: [1, 1, 1, 1, 1, 1, 1, 1, 1]} | {generate: bits, shape: 2, seed: -1}
    {generate: bits, shape: 2, seed: 1, dtype: int32} | {generate: integers, shape: 2, seed: 1}
    {generate: normal, shape: 2, seed: 1, std: -1} | {generate: normal, shape: 2, seed: 1, low: 0}
    {generate: uniform, shape: 2, seed: 1, dtype: int32}
    {generate: integers, shape: 2, seed: 1, high: 2.5}
    """,
)
OUTPUT = (
    PARAMS + "datasets: {x: {values: [1, 2]}}\noutputs:\n  x: @",
    """
    print | out/x-$n.npy | {print: true} | {path: x.bin, print: wanted, dtype: float16}
    {path: x.safetensors, key: k} | {path: x.csv, columns: [x]} | {path: x.csv, columns: {t: x}}
    """,
    """
    prnt | 3 | true | [x.npy] | {} | {dtype: int8} | {print: true, key: k} | {print: 1}
    {print: true, columns: [x]} | {path: x.npy, dtype: half} | {path: x.csv, columns: x}
    {path: x.csv, columns: []} | {path: x.csv, columns: {}} | {path: x.npy, format: npy}
    """,
)
KERNELS = (
    PARAMS + "expect: true\nkernels:\n  k: @",
    """
    {KERNEL} | {KERNEL, threads_per_row: n, block: 1024, whole: [2], tolerance: {rtol: 1e-6}}
    {cuda: k.cu, cpu: k.c, returns: {dtype: $type, row_shape: [2, n]}, tolerance: {atol: 0}}
    """.replace("KERNEL", KERNEL),
    """
    k.cu | {cuda: k.cu, cpu: k.c} | {cpu: k.c, returns: {dtype: int32}} | {KERNEL, block: 1025}
    {KERNEL, threads_per_row: 0} | {KERNEL, whole: 2} | {KERNEL, whole: [0]} | {KERNEL, whole: [33]}
    {KERNEL, tolerance: {}} | {KERNEL, tolerance: 1e-6} | {KERNEL, tolerance: {rtol: -1}}
    {cuda: k.cu, cpu: k.c, returns: int32} | {cuda: k.cu, cpu: k.c, returns: {dtype: float16}}
    {cuda: k.cu, cpu: k.c, returns: {row_shape: []}}
    """.replace("KERNEL", KERNEL),
)
CONFIG = (
    "@",
    """
    {} | # empty | devices: auto | devices: [gpu] | devices: cpu | devices: 3 | devices: 0, 0,cpu
    devices: [0, cpu] | chunk_size: 64MiB | chunk_size: 4096 | host_memory: 1.5 gb | threads: 1024
    device_memory: 2G | chunk_size: 1e6 | streams: 32 | threads: "8" | checkpoint: 0.5
    gpu_timeout: 0 | price_per_hour: 2.49 | logs: /var/log/gpubatch
    """,
    """
    [1] | device: cpu | devices: all | devices: [] | devices: [gpu, cpu] | devices: -1 | devices:
    devices: 0,,1 | chunk_size: 0 | chunk_size: big | host_memory: 4GiBs | device_memory: [1]
    threads: 0 | threads: 1025 | threads: 2.5 | threads: many | streams: 33 | checkpoint: -1
    checkpoint: 30s | gpu_timeout: true | price_per_hour: $2 | logs: "" | validate: full
    """,
)


@pytest.fixture
def complaint(cpu):
    """What the program has against a job or a config, or None."""
    np.save(cpu.folder / "a.npy", np.arange(4))
    np.savez(cpu.folder / "a.npz", a=np.arange(4))
    cpu.write("\0" * 32, "a.bin")
    cpu.write("a,b\n1,2\n3,4\n", "a.csv")
    cpu.write('extern "C" __global__ void k() {}\n', "k.cu")
    cpu.write("void k(void) {}\n", "k.c")

    def ask(kind, text):
        path = cpu.write(text + "\n", f"{kind}.yaml")
        if kind == "job":
            result = cpu.command("check", path.name, "--devices", "cpu")
        else:
            # With --help the config is read, but its GPUs need not exist.
            result = cpu.command("check", "--config", path.name, "--help")
        assert result.returncode in (0, 2), result.stderr
        return result.stderr if result.returncode else None

    return ask


@pytest.mark.parametrize("kind", SCHEMAS)
def test_is_a_schema_that_takes_the_examples(kind):
    jsonschema.Draft7Validator.check_schema(SCHEMAS[kind])
    examples = sorted((ROOT / f"{kind}s").rglob("*.yaml"))
    assert examples
    for path in examples:
        errors = VALIDATORS[kind].iter_errors(yaml.load(path.read_text(), Loader))
        assert [error.message for error in errors] == [], path


@pytest.mark.parametrize(
    "corpus",
    [TOP, WHOLE, DATASET, OUTPUT, KERNELS, CONFIG],
    ids=["top", "whole", "dataset", "output", "kernel", "config"],
)
def test_schema_and_program_agree(complaint, corpus):
    frame, good, bad = corpus
    kind = "config" if corpus is CONFIG else "job"
    wrong = []
    for valid, fillings in ((True, good), (False, bad)):
        for filling in re.split(r" \| |\n *", fillings.strip()):
            text = frame.replace("@", filling)
            if VALIDATORS[kind].is_valid(yaml.load(text, Loader)) != valid:
                wrong.append(f"the schema, on {filling}")
            told = complaint(kind, text)
            if (told is None) != valid:
                wrong.append(f"the program, on {filling}: {told}")
    assert not wrong, "\n".join(wrong)


def listed(message, what):
    return set(re.search(rf"; the {what} are (.*)", message)[1].replace(" and ", ", ").split(", "))


def test_schemas_have_the_keys_that_the_program_lists(complaint):
    """A new kind of mapping needs a new key in one of these, so it cannot pass unseen either."""
    kernel = DEFINITIONS["kernel"]["properties"]
    mappings = {
        "@": SCHEMAS["job"],
        "datasets: {x: {path: a.npy, @}}": DEFINITIONS["file"],
        "datasets: {x: {values: 1, @}}": DEFINITIONS["values"],
        "outputs: {x: {@}}": DEFINITIONS["outputSettings"],
        "kernels: {k: {@}}": DEFINITIONS["kernel"],
        "kernels: {k: {cuda: k.cu, cpu: k.c, returns: {@}}}": kernel["returns"],
        f"kernels: {{k: {{{KERNEL}, tolerance: {{@}}}}}}": kernel["tolerance"],
        "{params: {n: 1}, sweep: {n: {@}}}": {
            "properties": DEFINITIONS["range"]["properties"] | DEFINITIONS["glob"]["properties"]
        },
    }
    for name in listed(complaint("job", "datasets: {x: {generate: zzzzzzzz}}"), "generators"):
        assert {"$ref": f"#/definitions/{name}"} in DEFINITIONS["dataset"]["anyOf"]
        mappings[f"datasets: {{x: {{generate: {name}, @}}}}"] = DEFINITIONS[name]
    for frame, schema in mappings.items():
        told = complaint("job", frame.replace("@", "zzzzzzzz: 1"))
        assert listed(told, "keys") == set(schema["properties"]), frame
    told = complaint("config", "zzzzzzzz: 1")
    assert listed(told, "keys") == set(SCHEMAS["config"]["properties"])


def test_schema_has_the_formats_that_the_program_lists(complaint):
    told = complaint("job", "datasets: {x: {path: a.npy, format: zzzzzzzz}}")
    formats = DEFINITIONS["file"]["properties"]["format"]["anyOf"][0]["enum"]
    assert listed(told, "formats") == set(formats)
