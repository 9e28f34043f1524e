"""What the installer of CUDA asks of conda and pip, which are stand-ins here."""

import pytest
from standins import Machine, make_toolkit


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def offer_conda(machine, version):
    offered = make_toolkit(machine.folder / "offered", version, layout="conda")
    machine.program("micromamba", f'cp -r "{offered}" own')


def offer_wheels(machine, version):
    offered = machine.folder / "wheels"
    for part in ("cuda_runtime", "cuda_nvrtc"):
        make_toolkit(offered / "nvidia" / part, version, layout="wheels", static=False)
    machine.program("pip", f'cp -r "{offered}" own/wheels')
    machine.program(
        "python3", '[ "$2" != venv ] || { mkdir -p "$3/bin"; cp bin/pip "$3/bin/python"; }'
    )


def test_driver_without_toolkit_gets_one_from_conda_once(machine):
    machine.driver("12.2")
    machine.toolkit("too-new", "13.0")
    offer_conda(machine, "12.2")
    for _ in range(2):
        assert machine.script("install-cuda.sh", "own").returncode == 0
    (call,) = machine.calls("micromamba")
    assert "cuda-version>=12.0,<12.3" in call.split()
    assert "cuda-nvtx-dev" in call.split()


def test_conda_serves_without_nvtx(machine):
    machine.driver("12.0")
    offered = make_toolkit(machine.folder / "offered", "12.0", layout="conda")
    machine.program("micromamba", f'case "$*" in *nvtx-dev*) exit 1 ;; esac; cp -r "{offered}" own')
    assert machine.script("install-cuda.sh", "own").returncode == 0
    assert len(machine.calls("micromamba")) == 2


@pytest.mark.parametrize(
    ("driver", "wheel"),
    [("12.2", "nvidia-cuda-nvrtc-cu12>=12.0,<12.3"), ("13.0", "nvidia-cuda-nvrtc>=13,<13.1")],
)
def test_wheels_serve_when_conda_fails(machine, driver, wheel):
    machine.driver(driver)
    machine.program("conda", "exit 1")
    offer_wheels(machine, driver)
    assert machine.script("install-cuda.sh", "own").returncode == 0
    assert {wheel, wheel.replace("cuda-nvrtc", "nvtx")} <= set(machine.calls("pip")[0].split())
    assert machine.script("find-cuda.sh", "own").stdout.startswith(f"suitable {driver} own/")


def test_failed_install_stops_the_run_and_leaves_nothing(machine):
    machine.driver("12.2")
    machine.program("micromamba", "mkdir own; exit 1")
    machine.program("python3", '[ "$2" != venv ]')
    result = machine.script("install-cuda.sh", "own")
    assert result.returncode == 1
    assert "CUDA=no" in result.stderr
    assert not (machine.folder / "own").exists()


@pytest.mark.parametrize("driver", [None, "11.4"])
def test_without_a_usable_driver_only_the_tests_install_cuda(machine, driver):
    if driver:
        machine.driver(driver)
    offer_conda(machine, "13.0")
    assert machine.script("install-cuda.sh", "own").returncode == 0
    assert machine.calls("micromamba") == []
    assert machine.script("install-cuda.sh", "own", "always").returncode == 0
    assert len(machine.calls("micromamba")) == 1
