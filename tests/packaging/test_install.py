"""Installs from a clone, from its packages and from its archive, and runs with the clone gone."""

import fcntl
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.runner import ROOT

pytestmark = pytest.mark.system

FOLDERS = ["configs", "docs", "jobs", "kernels", "mk", "packaging", "scripts", "src"]
PREFIX = "my tools/it's here"
CLONE = "the-clone"
# The make that runs these tests exports its own settings. dpkg wants the administrator's programs.
KEPT = ("HOME", "CC", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "MPICC")
ENVIRONMENT = {name: os.environ[name] for name in KEPT if name in os.environ} | {
    "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"
}


def attempt(*command, cwd=None, **variables):
    environment = ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def call(*command, **keywords):
    result = attempt(*command, **keywords)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def contents(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")}


def clone_sources(folder):
    """From a repository of the working tree, which may be ahead of the last commit."""
    origin = folder / "origin"
    call("git", "init", "--quiet", origin)
    git = ["git", f"--git-dir={origin}/.git", f"--work-tree={ROOT}"]
    call(*git, "add", "Makefile", "README.md", *FOLDERS, cwd=ROOT)
    call(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Test")
    call("git", "clone", "--quiet", origin.as_uri(), folder / CLONE)
    shutil.rmtree(origin)
    return folder / CLONE


def lend_toolkit(clone):
    """Makes the machine's CUDA look like one that `make run` downloaded into the clone."""
    own = Path(os.environ.get("TOOLS", "build/tools"), "cuda")
    _, _, headers, runtime, nvrtc = call("scripts/find-cuda.sh", own, cwd=ROOT).split()
    toolkit = clone / "build/tools/cuda"
    (toolkit / "lib").mkdir(parents=True)
    (toolkit / "include").symlink_to(ROOT / headers)
    for library in [ROOT / runtime, *(ROOT / nvrtc).glob("libnvrtc*.so.*")]:
        (toolkit / "lib" / library.name).symlink_to(library)


def lend_objects(clone, build):
    """A cold build takes minutes. Only the code that is told where the toolkit lies is compiled."""
    for source in (build / "obj").rglob("*.o"):
        name = source.relative_to(build / "obj")
        code = clone / name.with_suffix(".c")
        if name.parts[0] != "tests" and not (
            code.exists() and "GPUBATCH_CUDA_LIBRARY_DIR" in code.read_text()
        ):
            (clone / "build/obj" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, clone / "build/obj" / name)


def make_everything(folder, build):
    clone = clone_sources(folder)
    lend_toolkit(clone)
    lend_objects(clone, build)

    def make(*arguments):
        # Settings, unlike --assume-old, reach the second make that some targets start.
        call("make", "-j2", "FLAGS_FILE=", *arguments, cwd=clone, CUDA_SEARCH="")

    make("install", f"PREFIX={folder / PREFIX}")
    # Packing NVRTC's 100 MB takes long, and is the same step as installing it. tests/portable has
    # the archive that conda's toolchain builds.
    for target in ("deb", "dist"):
        make(target, "TOOLCHAIN=system", "CARRY_NVRTC=no", "DPKG_DEB_COMPRESSOR_LEVEL=0")
    for package in [*clone.glob("build/*.deb"), *clone.glob("build/*.tar.gz")]:
        shutil.move(package, folder)
    clone.rename(folder / "spare")


@pytest.fixture(scope="session")
def made(program, kernel_cache):
    """One folder for all of pytest's workers. What was the clone is in `spare`."""
    folder = kernel_cache.parent / "installations"
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "spare").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make_everything(folder, program.parent)
    return folder


def check_installation(root, data, work):
    """`root` holds bin/ and share/, and `data` the examples."""
    for name in ("quickstart.yaml", "collatz.yaml", "collatz.c", "collatz.cu"):
        shutil.copy(data / "jobs" / name, work)
    names = ["gpubatch", *["gpubatch-mpi"] * (ROOT / "src/machine/ranks/mpi.c").exists()]
    for name in names:
        program = root / "bin" / name
        config = data / "configs/cpu-only.yaml"
        run = [program, "run", "--json", "--config", config]
        record = json.loads(call(*run, "quickstart.yaml", cwd=work, HOME=work))
        assert record["results"] == {"outliers": 2779}  # as the README says
        # No search path and no compiled-in folder leads back. Only a debugger needs the sources.
        call("objcopy", "--strip-debug", program, work / "stripped")
        assert CLONE.encode() not in (work / "stripped").read_bytes()
        assert call("man", "--where", name, PATH=f"{root}/bin:/usr/bin").startswith(str(root))
        assert (root / "share/bash-completion/completions" / name).is_file()
    call(root / "bin/gpubatch", "check", "collatz.yaml", "--devices", "cpu", cwd=work, HOME=work)
    assert "libmpi" not in call("ldd", root / "bin/gpubatch")
    assert contents(data / "schemas") == {"job.schema.json", "config.schema.json"}
    assert contents(data / "docs") == contents(ROOT / "docs")


def test_installed_from_a_clone(made, tmp_path):
    prefix = made / PREFIX
    check_installation(prefix, prefix / "share/gpubatch", tmp_path)


def test_the_downloaded_nvrtc_is_installed_too(made, tmp_path):
    (tmp_path / "job.yaml").write_text(
        "{datasets: {x: {values: [1, 2]}}, operations: {y: x + 1}, outputs: {y: print}}"
    )
    check = [made / PREFIX / "bin/gpubatch", "check", "job.yaml", "--keep-kernels", "kept"]
    result = attempt(*check, cwd=tmp_path, HOME=tmp_path, LD_DEBUG="libs")
    assert result.returncode == 0, result.stderr
    assert list((tmp_path / "kept").glob("*.ptx"))
    loaded = re.findall(r"calling init: (.*/libnvrtc.*)", result.stderr)
    assert len(loaded) == 2
    assert {Path(path).resolve().parent for path in loaded} == {made / PREFIX / "lib/gpubatch"}


def test_unpacked_from_the_archive(made, tmp_path):
    (archive,) = made.glob("*.tar.gz")
    root = tmp_path / "un packed"
    root.mkdir()
    call("tar", "--extract", "--strip-components=1", "--file", archive, "--directory", root)
    check_installation(root, root, tmp_path)
    assert f"libyaml-0.so.2 => {root}/" in call("ldd", root / "bin/gpubatch")
    assert not list(root.glob("lib/libmpi*"))
    for library in root.glob("lib/*"):
        assert (root / "licenses" / library.name.partition(".")[0]).is_dir(), library


def test_installed_from_the_packages(made, tmp_path):
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    # The root has no libraries: the next test shows that the machine's satisfy the packages.
    dpkg = ["dpkg", f"--root={root}", "--log=/dev/null", "--force-depends", "--force-not-root"]
    call(*dpkg, "--install", *made.glob("*.deb"))
    assert call(*dpkg, "--verify") == ""
    check_installation(root / "usr", root / "usr/share/gpubatch", tmp_path)
    call(*dpkg, "--purge", "gpubatch", "gpubatch-mpi")
    assert not (root / "usr").exists()


def test_the_package_depends_on_what_the_program_loads(made, program, tmp_path):
    (package,) = made.glob("gpubatch_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends").strip()
    (tmp_path / "control").write_text("Source: none\n")
    call("dpkg-checkbuilddeps", "-I", "-d", depends, tmp_path / "control")
    needed = re.findall(r"NEEDED +(\S+)", call("objdump", "--private-headers", program))
    names = {relation.split()[0] for relation in depends.split(", ")}
    files = {Path(path).name for path in call("dpkg-query", "--listfiles", *names).splitlines()}
    assert {name for name in needed if "cudart" not in name} <= files
    assert any(name.startswith("libhdf5_serial.so.") for name in files)
    assert "mpi" not in depends
    assert "nvidia" not in depends + call("dpkg-deb", "--field", package, "Recommends")


@pytest.fixture
def make(made):
    def run(*arguments):
        command = ["make", "FLAGS_FILE=", "CARRY_NVRTC=no", *arguments]
        with open(made / "spare.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return attempt(*command, cwd=made / "spare", CUDA_SEARCH="")

    return run


def test_uninstall_removes_exactly_what_install_made(make, tmp_path):
    root = tmp_path / "a stage"
    prefix = root / "opt/a prefix"
    (prefix / "bin").mkdir(parents=True)
    (prefix / "share/man").mkdir(parents=True)
    (prefix / "share/other").write_text("not ours")
    before = contents(root)
    place = [f"DESTDIR={root}", "PREFIX=/opt/a prefix/"]

    assert make("install", *place).returncode == 0
    page = (prefix / "share/man/man1/gpubatch.1").read_text()
    assert "/opt/a prefix/share/gpubatch" in page
    assert "a stage" not in page
    # An upgrade drops what the new version lacks.
    assert make("install", "MPI=no", *place).returncode == 0
    assert contents(prefix / "bin") == {"gpubatch"}
    (prefix / "share/gpubatch/jobs/mine.yaml").write_text("not ours")

    assert make("uninstall", *place).returncode == 0
    kept = {f"opt/a prefix/share/gpubatch{path}" for path in ("", "/jobs", "/jobs/mine.yaml")}
    assert contents(root) == before | kept
    assert "Nothing is installed" in make("uninstall", *place).stderr


def test_a_new_prefix_is_readable_by_all_and_goes_whole(make, tmp_path):
    place = f"PREFIX={tmp_path}/new/prefix"
    mask = os.umask(0o077)
    try:
        assert make("install", place).returncode == 0
    finally:
        os.umask(mask)
    modes = {path.stat().st_mode & 0o777 for path in tmp_path.rglob("*")}
    assert modes == {0o644, 0o755}
    assert make("uninstall", place).returncode == 0
    assert contents(tmp_path) == set()


def test_no_archive_is_written_that_needs_a_newer_glibc(make, made):
    """Since 2.34, every program that the system's compiler links needs that version."""
    result = make("archive", "DIST_NAME=too-new", "OLDEST_GLIBC=2.28", "MPI=no")
    assert result.returncode != 0
    assert re.search(r"bin/gpubatch needs GLIBC_2\.\d+, but must run on glibc 2.28", result.stderr)
    assert re.search(r"lib/libgomp.so.1 needs GLIBC_", result.stderr)
    assert not (made / "spare/build/too-new.tar.gz").exists()


def test_a_relative_prefix_is_refused(make, tmp_path):
    result = make("install", f"DESTDIR={tmp_path}", "PREFIX=~/.local")
    assert result.returncode != 0
    assert "PREFIX must be a whole path" in result.stderr
    assert contents(tmp_path) == set()
