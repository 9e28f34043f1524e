"""The real Makefile on a tiny stand-in product."""

import os
import platform
import shutil
import subprocess

import pytest
from standins import ROOT

SOURCES = {
    "kernels/text.cuh": '"quoted" \\ ??/ \u00b5\n',
    "kernels/deep/width_simd.c": """
        #define NAME(suffix) JOIN(suffix)
        #define JOIN(suffix) width##suffix
        const int NAME(SIMD_SUFFIX) = 1;
    """,
    "src/value.h": "#define VALUE 1\n",
    "src/device/cuda/absent.c": "#error built without a toolkit\n",
    "src/cli/main.c": """
        #include "kernels/embedded.h"
        #include "value.h"
        #include <stdio.h>
        extern const int width_baseline;
        #ifdef __x86_64__
        extern const int width_avx2, width_avx512;
        #else
        const int width_avx2 = 1, width_avx512 = 1;
        #endif
        int main(void) {
            volatile float tiny = 1e-40f;
            printf("%d %d %d\\n", VALUE, width_baseline + width_avx2 + width_avx512, tiny * 2 > 0);
            for (size_t i = 0; i < embedded_file_count; i++)
                printf("%s:%s", embedded_files[i].name, embedded_files[i].text);
        }
    """,
}


@pytest.fixture
def tree(tmp_path):
    tree = tmp_path / "a checkout"
    for name, text in SOURCES.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text, encoding="utf-8")
    for name in ("Makefile", "kernels/embedded.h"):
        shutil.copy(ROOT / name, tree / name)
    for name in ("mk", "scripts"):
        shutil.copytree(ROOT / name, tree / name)
    return tree


def make(tree, *arguments):
    # The make that runs these tests exports its own settings.
    kept = ("PATH", "CC", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    command = ["make", "CUDA=no", "CCACHE=", *arguments]
    return subprocess.check_output(command, cwd=tree, env=environment, text=True)


def run(tree):
    return subprocess.check_output([tree / "build/gpubatch"], encoding="utf-8")


def test_rebuilds_what_changed_and_nothing_else(tree):
    make(tree)
    assert run(tree).startswith("1 3 1\n")
    assert f"kernels/text.cuh:{SOURCES['kernels/text.cuh']}" in run(tree)
    assert "build/" not in make(tree)

    (tree / "src/value.h").write_text("#define VALUE 2\n")
    assert make(tree).count(" CC ") == 1
    assert run(tree).startswith("2 ")

    (tree / "kernels/text.cuh").unlink()
    make(tree)
    assert "text.cuh" not in run(tree)

    assert make(tree, "CFLAGS=-O1").count(" CC ") == (5 if platform.machine() == "x86_64" else 3)


def test_users_flags_cannot_loosen_the_arithmetic(tree):
    commands = make(tree, "V=1", "CFLAGS=-Ofast -ffp-contract=fast", "LDFLAGS=-ffast-math")
    compiles = [line for line in commands.splitlines() if " -c " in line]
    assert compiles
    assert all(line.rpartition("-ffp-contract=")[2].startswith("off") for line in compiles)
    assert run(tree).startswith("1 3 1\n")
