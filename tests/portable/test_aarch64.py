"""The source, built with Debian's cross compiler, under qemu with the 64 KiB pages of Grace."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from foreign import QUICK, QUICK_START_RESULTS, assert_released_digests, call
from released import observe
from support.runner import ROOT, Runner

TRIPLET = "aarch64-linux-gnu"
TOOLS = os.environ.get("TOOLS", "build/tools")
SYSROOT = ROOT / TOOLS / "aarch64"
WHEELS = SYSROOT / "cuda"
BUILD = ROOT / "build/aarch64"
# qemu maps only the start of the loader's last large page, and the loader puts thread-local storage
# in the rest if it fits.
LARGE_PAGES = ("-p", "65536", "-E", "GLIBC_TUNABLES=glibc.rtld.optional_static_tls=65536")
QEMU = ("qemu-aarch64", *LARGE_PAGES, "-L", SYSROOT)
UNIT_PROGRAMS = ["accumulator", "complex", "elementary", "loops", "random", "scalar"]


def libraries():
    """apt's names for the rows of the project's table that stand for a library."""
    rows = [line.split() for line in (ROOT / "scripts/packages.txt").read_text().splitlines()]
    names = [row[1] for row in rows if row and row[0] in ("build", "test")]
    return [*(name for name in names if name.endswith("-dev")), "libgomp1"]


def make(*targets):
    # The make that runs these tests exports its own settings.
    kept = ("PATH", "HOME", "CCACHE_BASEDIR", "CCACHE_NOHASHDIR")
    settings = [
        *("WERROR=1", "TOOLCHAIN=system", f"TOOLS={TOOLS}", f"BUILD={BUILD.relative_to(ROOT)}"),
        *(f"CC={TRIPLET}-gcc --sysroot={SYSROOT}", f"AR={TRIPLET}-ar"),
        f"DEBIAN_HDF5={SYSROOT}/usr/include/hdf5/serial",
        # The SIMD loops keep their -O3.
        *["CFLAGS=-O0 -g0"] * QUICK,
    ]
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment["CUDA_SEARCH"] = str(WHEELS / "nvidia/cu13")
    paths = [BUILD.relative_to(ROOT) / target for target in targets]
    call("make", f"-j{os.cpu_count()}", *settings, *paths, cwd=ROOT, env=environment)


@pytest.fixture(scope="module")
def arm_program():
    call(Path(__file__).with_name("unpack-arm64.sh"), SYSROOT, *libraries())
    if not WHEELS.exists():
        pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--only-binary=:all:"]
        cuda = [f"nvidia-cuda-{part}==13.0.*" for part in ("runtime", "nvrtc", "crt")]
        call(*pip, "--platform=manylinux2014_aarch64", "--target", WHEELS, *cuda)
    make("gpubatch", "gpubatch-sim")
    return BUILD / "gpubatch"


def arm_runner(backend, program, folder):
    # The simulator compiles device code with the g++ on PATH.
    (folder / "bin").mkdir()
    (folder / "bin/g++").symlink_to(shutil.which(f"{TRIPLET}-g++"))
    variables = {
        "PATH": f"{folder}/bin:{os.environ['PATH']}",
        "CC": f"{TRIPLET}-gcc",
        "GPUBATCH_CACHE": str(folder / "cache"),
        "GPUBATCH_NVRTC": "",
        "GPUSIM_DEVICES": "2",
    }
    return Runner(backend, program, folder, variables, launcher=QEMU)


@pytest.fixture
def arm(arm_program, tmp_path):
    return arm_runner("cpu", arm_program, tmp_path)


@pytest.mark.parametrize("family", observe.FAMILIES)
def test_released_bits(arm, family):
    assert_released_digests(arm, family)


def test_the_quick_start_runs_on_simulated_gpus(arm_program, tmp_path):
    job = Path(shutil.copy(ROOT / "jobs/quickstart.yaml", tmp_path))
    runner = arm_runner("sim", arm_program.with_name("gpubatch-sim"), tmp_path)
    assert runner.succeed(job)["results"] == QUICK_START_RESULTS


def test_the_simulator_survives_a_kernels_crash(arm_program, tmp_path):
    probe = arm_runner("sim", arm_program.with_name("gpubatch-probe"), tmp_path)
    assert "sim: kernel probe touched freed memory" in probe.command("kernel_on_freed").stderr


@pytest.mark.parametrize(("spelling", "status"), [("signed char", 0), ("char", 2)])
def test_a_kernel_cannot_take_int8_as_the_unsigned_plain_char(arm, spelling, status):
    parameters = f"const {spelling} *x, int *out, long long rows, long long first_row"
    arm.write(f"void k({parameters}) {{ for (long i = 0; i < rows; i++) out[i] = x[i]; }}", "k.c")
    arm.write(f'extern "C" __global__ void k({parameters}) {{}}', "k.cu")
    job = {
        "datasets": {"x": {"values": [-1, -2], "dtype": "int8"}},
        "kernels": {
            "k": {"cuda": "k.cu", "cpu": "k.c", "returns": {"dtype": "int32", "row_shape": []}}
        },
        "operations": {"total": "sum(k(x))"},
        "outputs": {"total": "print"},
    }
    result = arm.run(job)
    assert result.returncode == status, result.stderr
    assert "signed char" in result.stderr if status else result.record["results"] == {"total": -3}


@pytest.mark.parametrize(
    ("loops", "instructions"),
    [
        ("loops/float", ["fadd.4s", "fmul.2d", "fdiv.4s", "fsqrt.2d", "fmla.4s", "fmla.2d"]),
        ("loops/integer", ["add.16b", "mul.8h", "smax.4s", "sub.2d"]),
        ("loops/complex", ["fmul.4s", "fmul.2d"]),
        ("loops/cast", ["scvtf.4s", "fcvtzs.2d"]),
        ("loops/generate", ["fmla.4s", "fmla.2d"]),
        ("products/loops", ["fmla.4s", "fmla.2d", "mla.4s"]),
        ("reduce/columns", ["fadd.2d", "fsub.2d"]),
        ("fourier/float32", ["fadd.4s", "fmul.4s"]),
        ("fourier/float64", ["fadd.2d", "fmul.2d"]),
    ],
)
def test_the_loops_use_neon(arm_program, loops, instructions):
    code = call(f"{TRIPLET}-objdump", "-d", BUILD / f"obj/kernels/{loops}_simd_baseline.o")
    found = {".".join(pair) for pair in re.findall(r"\t(\w+)\tv\d+\.(\w+),", code)}
    assert set(instructions) <= found


@pytest.mark.slow
@pytest.mark.parametrize("name", UNIT_PROGRAMS)
def test_the_arithmetic_passes_its_unit_tests(arm_program, name):
    make(f"tests/unit/test_{name}")
    call(*QEMU, BUILD / f"tests/unit/test_{name}", cwd=ROOT)
