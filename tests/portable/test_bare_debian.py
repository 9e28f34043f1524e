"""An ordinary user builds in a Debian that has only make and micromamba, and packs the archive."""

import json
import os
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from foreign import QUICK, QUICK_START_RESULTS, assert_released_digests, call
from released import observe
from safetensors.numpy import save_file
from support.runner import ROOT, Runner

USER = 1234
HOME = "/home/user"
CHECKOUT = f"{HOME}/gpubatch"
SETTINGS = ["WERROR=1", *["CFLAGS=-O0 -g0", "SIMD_OPTIMIZE="] * QUICK]
# How this machine reaches its package registries.
NETWORK_FILES = ["/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs/ca-certificates.crt"]
NETWORK_FILES += ["/etc/pip.conf", "/etc/conda/.condarc"]
NETWORK_VARIABLES = re.compile(r"(?i:.*_proxy)|PIP_(CERT|.*INDEX_URL)|SSL_CERT_FILE|.*_CA_BUNDLE")
# The mounts belong to a namespace of their own, so they end with the command.
ENTER = 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" && exec "$@"'


def launcher(root):
    """Precedes a command that is to run in `root`, as the ordinary user."""
    chroot = [shutil.which("chroot", path="/usr/sbin:/usr/bin"), f"--userspec={USER}:{USER}", root]
    return ("unshare", "--mount", "sh", "-c", ENTER, root, *chroot)


def inside(root, path):
    return root / path.lstrip("/")


def as_user(root, *command):
    variables = [f"{n}={v}" for n, v in os.environ.items() if NETWORK_VARIABLES.fullmatch(n)]
    variables += [f"HOME={HOME}", f"PATH={HOME}/bin:/usr/local/bin:/usr/bin:/bin"]
    return call(*launcher(root), "env", "-i", f"--chdir={CHECKOUT}", *variables, *command)


def copy_checkout(folder):
    listing = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The bare Debian after `make run`, whose output is in run.txt."""
    assert os.getuid() == 0, "debootstrap and chroot need root"
    micromamba = shutil.which("micromamba")
    assert micromamba, "put micromamba on PATH"
    root = tmp_path_factory.mktemp("debian")
    root.chmod(0o755)
    debootstrap = shutil.which("debootstrap", path="/usr/sbin:/usr/bin")
    call(debootstrap, "--variant=minbase", "--include=make", "bookworm", root)
    shutil.copy(micromamba, root / "usr/local/bin")
    for file in filter(os.path.exists, NETWORK_FILES):
        inside(root, file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, inside(root, file))
    copy_checkout(inside(root, CHECKOUT))
    if QUICK:
        # With a driver, `make run` gets CUDA, and `make dist` can use the same objects.
        driver = inside(root, f"{HOME}/bin/nvidia-smi")
        driver.parent.mkdir()
        driver.write_text("#!/bin/sh\necho 'CUDA Version: 13.0'\n")
        driver.chmod(0o755)
    call("chown", "-R", f"{USER}:{USER}", inside(root, HOME))
    (root / "run.txt").write_text(as_user(root, "make", *SETTINGS, "run", "ARGS=--json"))
    yield root
    shutil.rmtree(root)


def test_make_run_needs_no_root(root):
    record = json.loads((root / "run.txt").read_text().splitlines()[-1])
    assert record["results"] == QUICK_START_RESULTS
    assert not (root / "usr/bin/cc").exists()


def test_a_twin_compiles_without_make_and_without_a_compiler_on_the_path(root):
    options = ("--json", "--devices", "cpu", "--set", "n=10")
    output = as_user(root, "build/gpubatch", "run", "jobs/collatz.yaml", *options)
    assert json.loads(output)["results"] == {"longest": 19, "start": 9}


def test_the_build_keeps_glibcs_iconv_when_conda_brings_another(root):
    as_user(root, "scripts/conda.sh", "build/tools/conda", "libiconv")
    inside(root, f"{CHECKOUT}/src/format/encoding.c").touch()
    assert "encoding.o" in as_user(root, "make", *SETTINGS)
    assert " iconv_open@GLIBC" in call("nm", "-D", inside(root, f"{CHECKOUT}/build/gpubatch"))


def test_text_beyond_ascii_is_read_with_the_json_c_of_debian_13(root):
    as_user(root, "scripts/conda.sh", f"{HOME}/json", "json-c=0.18")
    save_file({"größe": np.arange(4)}, inside(root, f"{HOME}/x.safetensors"))
    inside(root, f"{HOME}/x.safetensors").chmod(0o644)
    job = "{datasets: {x: {path: x.safetensors, key: größe}}, outputs: {x: print}, description: é}"
    inside(root, f"{HOME}/job.yaml").write_text(job, encoding="utf-8")
    program = (f"LD_PRELOAD={HOME}/json/lib/libjson-c.so.5", "build/gpubatch")
    options = ("--json", "--logs", f"{HOME}/logs")
    record = json.loads(as_user(root, *program, "run", f"{HOME}/job.yaml", *options))
    assert record["results"] == {"x": [0, 1, 2, 3]}
    as_user(root, *program, "report", "--strict", *options)


@pytest.mark.slow
def test_make_test_needs_no_root(root):
    sample = "formats or test_user_kernels or test_runtime or test_makefile or test_packages"
    output = as_user(root, "make", *SETTINGS, "test", f"ARGS=-k '{sample}'")
    assert int(re.match(r"(\d+) passed, 0 failed", output.splitlines()[-1])[1]) > 100
    assert "the simulator is not built" not in output


def write_and_read_hdf5(runner, place):
    """`place` is the runner's folder as the program sees it."""
    x = np.arange(1000.0)
    with h5py.File(runner.folder / "in.h5", "w") as file:
        file.create_dataset("x", data=x, chunks=(100,), compression="gzip")
    job = {
        "datasets": {"x": {"path": "in.h5", "key": "x"}},
        "operations": {"y": "x * 2"},
        "outputs": {"y": "out.h5"},
    }
    runner.write(job)
    runner.succeed(Path(place, "job.yaml"), "--logs", Path(place, "logs"))
    with h5py.File(runner.folder / "out.h5") as file:
        assert np.array_equal(file["y"], x * 2)


def test_an_installed_copy_needs_nothing_from_the_checkout(root, tmp_path):
    """It runs outside the root, where the checkout's path leads nowhere."""
    as_user(root, "make", *SETTINGS, "install", f"PREFIX={HOME}/.local", "CARRY_NVRTC=no")
    prefix = inside(root, f"{HOME}/.local")
    program = prefix / "bin/gpubatch"
    assert HOME not in call("readelf", "--dynamic", program)
    assert f"libyaml-0.so.2 => {prefix}/" in call("ldd", program)
    write_and_read_hdf5(Runner("cpu", program, tmp_path), tmp_path)


@pytest.fixture(scope="module")
def old_system(root, tmp_path_factory):
    """A root that holds only glibc 2.28 and, in /gpubatch, the archive."""
    as_user(root, "make", *SETTINGS, "dist", *["CARRY_NVRTC=no"] * QUICK)
    checkout = inside(root, CHECKOUT)
    (archive,) = checkout.glob("build/*.tar.gz")
    system = tmp_path_factory.mktemp("glibc")
    (glibc,) = checkout.glob("build/tools/conda/*/sysroot/lib64")
    shutil.copytree(glibc, system / "lib64")
    (system / "lib").symlink_to("lib64")
    for name in ("dev", "proc", "data", "gpubatch"):
        (system / name).mkdir()
    call("tar", "--extract", "--strip-components=1", "--file", archive, "-C", system / "gpubatch")
    if QUICK:  # spares the packing of 110 MiB
        for library in checkout.glob("build/tools/cuda/targets/*/lib/libnvrtc*.so.*"):
            shutil.copy(library, system / "gpubatch/lib", follow_symlinks=False)
    call("chown", "-R", f"{USER}:{USER}", system)
    assert "release version 2.28" in call(*launcher(system), "/lib64/libc.so.6")
    yield system
    shutil.rmtree(system)


@pytest.fixture
def old(old_system):
    program = Path("/gpubatch/bin/gpubatch")
    variables = {"GPUBATCH_CACHE": "/data/cache"}
    return Runner("cpu", program, old_system / "data", variables, launcher=launcher(old_system))


def test_the_archive_runs_the_quick_start_on_glibc_2_28(old):
    record = old.succeed(Path("/gpubatch/jobs/quickstart.yaml"), "--logs", "/data/logs")
    assert record["results"] == QUICK_START_RESULTS


def test_the_archive_reads_and_writes_hdf5_on_glibc_2_28(old):
    write_and_read_hdf5(old, "/data")


def test_the_archive_replays_a_record_that_is_not_ascii(old):
    """conda's json-c may be 0.18, whose strict mode refuses such text."""
    old.write("description: Größe\noperations: {n: 2}\noutputs: {n: print}", "size.yaml")
    old.succeed(Path("/data/size.yaml"), "--logs", "/data/size")
    (record,) = old.folder.glob("size/*/run.json")
    replayed = old.command("replay", "/data" / record.relative_to(old.folder))
    assert replayed.returncode == 0, replayed.stderr


def test_the_archive_compiles_for_gpus_on_glibc_2_28(old):
    result = old.command("check", "/gpubatch/jobs/quickstart.yaml", "--keep-kernels", "/data/kept")
    assert result.returncode == 0, result.stderr
    assert list(old.folder.glob("kept/*.ptx"))


def test_the_archive_has_the_licence_of_each_library(old_system):
    archive = old_system / "gpubatch"
    names = {library.name.partition(".")[0] for library in archive.glob("lib/*")}
    assert "libhdf5" in names
    missing = {name for name in names if not (archive / "licenses" / name).is_dir()}
    assert {name for name in missing if not name.startswith("libnvrtc")} == set()


@pytest.mark.slow
@pytest.mark.parametrize("level", ["baseline", "avx2", "widest"])
@pytest.mark.parametrize("family", observe.FAMILIES)
def test_the_archive_gives_the_released_bits(old_system, tmp_path, family, level):
    """Another compiler built it. It runs outside its root, where twins find a compiler."""
    variables = {"GPUBATCH_SIMD": level, "GPUBATCH_CACHE": str(tmp_path / "cache")}
    program = old_system / "gpubatch/bin/gpubatch"
    assert_released_digests(Runner("cpu", program, tmp_path, variables), family)
