"""Which CUDA versions suit a driver, which toolkit is chosen, and what the build says of it."""

import os
import subprocess

import pytest
from standins import LAYOUTS, Machine, make_toolkit


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def find(machine, *versions):
    result = machine.script("find-cuda.sh", "own", *versions)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


@pytest.mark.parametrize(
    ("driver", "capabilities", "expected"),
    [
        ("12.2", ["8.0"], "12.0 12.2"),
        ("13.0", ["9.0", "7.5"], "12.0 13.0"),
        ("13.0", ["9.0", "7.0"], "12.0 12.9"),
        ("12.4", ["7.0"], "12.0 12.4"),
        ("13.0", ["12.0", "8.6"], "12.8 13.0"),
        ("11.4", ["'Field is not valid'"], "12.0 11.4"),
    ],
)
def test_versions_follow_driver_and_gpus(machine, driver, capabilities, expected):
    machine.driver(driver, capabilities)
    assert machine.script("cuda-versions.sh").stdout.strip() == expected


@pytest.mark.parametrize("smi", [None, "echo 'NVIDIA-SMI has failed'; exit 9"])
def test_no_driver_gives_no_versions(machine, smi):
    if smi:
        machine.program("nvidia-smi", smi)
    result = machine.script("cuda-versions.sh")
    assert (result.returncode, result.stdout) == (0, "")


def test_driver_library_answers_without_nvidia_smi(machine, tmp_path):
    source = tmp_path / "driver.c"
    source.write_text("int cuDriverGetVersion(int *version) { *version = 12020; return 0; }")
    subprocess.run(["cc", "-shared", source, "-o", tmp_path / "libcuda.so.1"], check=True)
    machine.program("cc", f'PATH="{os.environ["PATH"]}"; exec cc "$@"')
    machine.environment["LD_LIBRARY_PATH"] = str(tmp_path)
    assert machine.script("cuda-versions.sh").stdout == "12.0 12.2\n"


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_understood(machine, layout):
    root = machine.toolkit("cuda", "12.4", layout=layout)
    include, lib = (str(root / folder) for folder in LAYOUTS[layout])
    assert find(machine) == ["suitable", "12.4", include, f"{lib}/libcudart_static.a", lib]


def test_shared_runtime_serves_where_there_is_no_static_one(machine):
    root = machine.toolkit("cuda", "12.2", static=False)
    assert find(machine)[3] == f"{root}/lib64/libcudart.so.12"


@pytest.mark.parametrize(
    "part",
    [
        "include/nvrtc.h",
        "include/crt/host_defines.h",
        "lib64/libnvrtc.so.13",
        "lib64/libcudart_static.a",
    ],
)
def test_incomplete_toolkit_is_passed_over(machine, part):
    (machine.toolkit("partial", "13.0") / part).unlink()
    assert find(machine) == []
    machine.toolkit("whole", "12.6")
    assert find(machine)[:2] == ["suitable", "12.6"]


@pytest.mark.parametrize(
    ("installed", "versions", "expected"),
    [
        (["11.8"], [], []),
        (["13.0", "12.4"], [], ["suitable", "13.0"]),
        (["13.0", "12.4"], ["12.0", "12.2"], ["suitable", "12.4"]),
        (["13.0"], ["12.0", "12.2"], ["unsuitable", "13.0"]),
        (["12.4", "12.10"], ["12.8", "13.0"], ["suitable", "12.10"]),
    ],
)
def test_first_suitable_toolkit_wins(machine, installed, versions, expected):
    for version in installed:
        machine.toolkit(f"cuda-{version}", version)
    assert find(machine, *versions)[:2] == expected


def test_usual_places_start_with_cuda_home_then_nvcc_then_own_install(machine, tmp_path):
    del machine.environment["CUDA_SEARCH"]
    make_toolkit(tmp_path / "own", "12.1")
    assert find(machine)[1] == "12.1"

    nvcc = make_toolkit(tmp_path / "linked", "12.2") / "bin/nvcc"
    nvcc.parent.mkdir()
    nvcc.touch(0o755)
    (machine.bin / "nvcc").symlink_to(nvcc)
    assert find(machine)[1] == "12.2"

    machine.environment["CUDA_HOME"] = str(make_toolkit(tmp_path / "home", "12.3"))
    assert find(machine)[1] == "12.3"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["none", "", "12.0", "12.2"], "'make run' installs one"),
        (["unsuitable", "13.0", "12.0", "12.2"], "from 12.0 to 12.x; found: 13.0"),
        (["unsuitable", "12.4", "12.0", "11.4"], "up to 11.4, and 12.0 is needed"),
    ],
)
def test_unused_gpu_gets_a_warning(machine, arguments, advice):
    warning = machine.script("cuda-notice.sh", *arguments).stderr
    assert "WARNING" in warning
    assert advice in warning


def test_gpu_without_driver_gets_a_warning(machine, tmp_path):
    quiet = machine.script("cuda-notice.sh", "none", "")
    assert ("CPU only" in quiet.stdout, quiet.stderr) == (True, "")

    card = tmp_path / "pci/0000:01:00.0"
    card.mkdir(parents=True)
    (card / "vendor").write_text("0x10de\n")
    (card / "class").write_text("0x030200\n")
    assert "No NVIDIA driver" in machine.script("cuda-notice.sh", "suitable", "13.0").stderr


def test_suitable_toolkit_gets_no_notice(machine):
    result = machine.script("cuda-notice.sh", "suitable", "12.4", "12.0", "12.2")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
