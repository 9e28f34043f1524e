"""Whom packages.sh asks for what is missing. apt-get, sudo and conda are stand-ins here."""

import pytest
from standins import ROOT, Machine

CONDA_BUILD = {"gcc=14", "sysroot_linux-64=2.28", "yaml", "hdf5=1.14.*=nompi*"}
ROOT_USER, ORDINARY_USER = 0, 1000


@pytest.fixture
def machine(tmp_path):
    """An ordinary user's machine that lacks only libyaml's header."""
    machine = Machine(tmp_path)
    machine.program("ar")
    machine.program("cc", '[ -f "$HOME/installed" ] || ! grep -q yaml')
    machine.program("id", f"echo {ORDINARY_USER}")
    return machine


def offer_apt(machine, user):
    machine.program("apt-get", 'case "$*" in *install*) : >"$HOME/installed"; esac')
    machine.program("id", f"echo {user}")


def offer_conda(machine, client="micromamba"):
    """Its compiler finds cmocka only once that is installed, and all other headers at once."""
    machine.program("conda-cc", '[ -f "$HOME/cmocka" ] || ! grep -q cmocka')
    machine.program(
        client,
        'mkdir -p "$4/bin" "$4/conda-meta"; cp bin/conda-cc "$4/bin/cc"\n'
        'case "$*" in *cmocka*) : >"$HOME/cmocka"; esac\n'
        'case "$*" in *gxx*) cp bin/ar "$4/bin/g++"; cp bin/ar "$4/bin/ccache"; esac\n'
        'case "$*" in *python=*) cp bin/ar "$4/bin/python3"; esac',
    )


def install(machine, *groups):
    return machine.script("packages.sh", "install", *groups)


def builds_with_conda(machine):
    return (machine.folder / "build/tools/toolchain/bin/cc").exists()


def test_every_row_has_all_columns_and_conda_has_all_that_run_and_test_need():
    lines = (ROOT / "scripts/packages.txt").read_text().splitlines()
    script = (ROOT / "scripts/look-for.sh").read_text()
    for group, *names, test, _ in ((f"{x} .").split()[:6] for x in lines if x[0] != "#"):
        assert f"\nhas_{test}() " in script
        assert "-" not in names or group not in ("build", "python", "test")


def test_check_names_packages_and_installs_nothing(machine):
    offer_apt(machine, ROOT_USER)
    offer_conda(machine)
    result = machine.script("packages.sh", "check", "build")
    assert result.returncode == 1
    assert "apt-get install libyaml-dev\n" in result.stderr
    assert machine.calls("apt-get") == machine.calls("micromamba") == []


@pytest.mark.parametrize("user", [ROOT_USER, ORDINARY_USER])
def test_apt_is_asked_once_for_what_is_missing(machine, user):
    offer_apt(machine, user)
    offer_conda(machine)
    machine.program("sudo", '[ "$1" != -n ] || shift; [ "$1" = true ] || exec "$@"')
    for _ in range(2):
        assert install(machine, "build").returncode == 0
    update, installation = machine.calls("apt-get")
    assert update.endswith("update")
    assert installation.endswith("--no-install-recommends libyaml-dev")
    assert bool(machine.calls("sudo")) == (user != ROOT_USER)
    assert machine.calls("micromamba") == []


@pytest.mark.parametrize("has_apt", [False, True])
def test_with_no_installer_the_packages_are_named_for_all_three(machine, has_apt):
    if has_apt:
        offer_apt(machine, ORDINARY_USER)
    result = install(machine, "build")
    assert result.returncode == 1
    reason, apt, dnf, conda = result.stderr.splitlines()
    assert "micromamba, mamba or conda on PATH" in reason
    assert apt.endswith("apt-get install libyaml-dev")
    assert dnf.endswith("dnf install libyaml-devel")
    assert {word.strip("'") for word in conda.split()} >= CONDA_BUILD


@pytest.mark.parametrize("client", ["micromamba", "mamba", "conda"])
@pytest.mark.parametrize("lacks", ["root", "apt"])
def test_conda_serves_without_root_or_apt(machine, client, lacks):
    offer_apt(machine, ORDINARY_USER if lacks == "root" else ROOT_USER)
    if lacks == "apt":
        (machine.bin / "apt-get").unlink()
    offer_conda(machine, client)
    for _ in range(2):
        assert install(machine, "build").returncode == 0
    (call,) = machine.calls(client)
    assert call.startswith(f"create --yes --prefix {machine.folder}/build/tools/conda ")
    assert "--override-channels --channel conda-forge" in call
    assert set(call.split()) >= CONDA_BUILD
    assert builds_with_conda(machine)
    assert machine.calls("apt-get") == []


@pytest.mark.parametrize("has_conda", [False, True])
def test_sudo_asks_for_a_password_only_if_there_is_no_conda(machine, has_conda):
    offer_apt(machine, ORDINARY_USER)
    machine.program("sudo", '[ "$1" != -n ] && exec "$@"')
    if has_conda:
        offer_conda(machine)
    assert install(machine, "build").returncode == 0
    assert builds_with_conda(machine) == has_conda
    assert bool(machine.calls("apt-get")) != has_conda


def test_the_tests_packages_join_the_same_environment_with_its_versions_held(machine):
    offer_conda(machine)
    assert install(machine, "build").returncode == 0
    offer_apt(machine, ROOT_USER)
    assert install(machine, "test").returncode == 0
    action, *words = machine.calls("micromamba")[1].split()
    assert action == "install"
    assert set(words) >= CONDA_BUILD | {"cmocka", "gxx=14"}
    assert machine.calls("apt-get") == []


def test_conda_serves_where_apts_python_is_too_old(machine):
    offer_apt(machine, ROOT_USER)
    offer_conda(machine)
    machine.program("python3", 'case "$2" in *"(3, 11)"*) exit 1; esac')
    assert install(machine, "pip").returncode == 0
    assert machine.calls("apt-get") == []
    assert install(machine, "python").returncode == 0
    assert "python=3.13" in machine.calls("micromamba")[0].split()


def test_a_newer_python_beside_the_systems_counts(machine):
    machine.program("python3", "exit 1")
    machine.program("python3.12")
    assert machine.script("find-python.sh", "3.11").stdout == "python3.12\n"


def test_asking_for_conda_once_leaves_the_ordinary_build_alone(machine):
    offer_apt(machine, ROOT_USER)
    offer_conda(machine)
    machine.environment["TOOLCHAIN"] = "conda"
    assert install(machine, "build").returncode == 0
    assert len(machine.calls("micromamba")) == 1
    assert not builds_with_conda(machine)
    assert machine.calls("apt-get") == []


def test_asking_for_the_system_never_calls_conda(machine):
    offer_conda(machine)
    machine.environment["TOOLCHAIN"] = "system"
    assert install(machine, "build").returncode == 1
    assert machine.calls("micromamba") == []


def test_a_failure_of_conda_is_not_remembered_as_a_choice(machine):
    machine.program("micromamba", 'mkdir -p "$4/bin"; cp bin/cc "$4/bin"; exit 1')
    result = install(machine, "build")
    assert result.returncode == 1
    assert "could not be installed from conda-forge" in result.stderr
    assert not builds_with_conda(machine)


def test_conda_is_refused_a_path_with_a_space(machine):
    offer_conda(machine)
    machine.environment["TOOLS"] = "my tools"
    assert "name a folder without spaces in TOOLS" in install(machine, "build").stderr
    assert machine.calls("micromamba") == []


@pytest.mark.parametrize(("release", "serves"), [(5, False), (7, True)])
def test_a_libhdf5_that_is_too_old_counts_as_missing(machine, release, serves):
    """RHEL 8 and Ubuntu 20.04 have one."""
    for name in ("cc", "as"):
        (machine.bin / name).unlink(missing_ok=True)
        machine.allow(name)
    header = f"#define H5_VERSION_GE(major, minor, release) (minor == 10 && release <= {release})\n"
    (machine.folder / "hdf5.h").write_text(header)
    machine.environment["CPPFLAGS"] = "-I."
    result = machine.script("packages.sh", "check", "build")
    assert ("libhdf5-dev" not in result.stderr) == serves
