"""The test cache spares the compiler's work, and never answers for a changed program.

Every test here starts with an empty cache, and calls a library's NVRTC interface itself.
"""

import ctypes
import os
import shutil

import pytest

# Python cannot load a library that was built with a sanitizer.
pytestmark = pytest.mark.slow

SOURCE = """
#include "kernels/outer.h"
extern "C" __global__ void probe(int *out) { *out = answer() + OFFSET; }
"""
HEADERS = {
    "kernels/outer.h": '#define INNER "kernels/inner.h"\n#include INNER\n',
    "kernels/inner.h": """
        static __device__ __forceinline__ int base() { return 40; }
        static __device__ __forceinline__ int answer() { return base() + 2; }
    """,
    "kernels/unrelated.h": "// one\n",
}
OPTIONS = ["--gpu-architecture=sm_90", "-DOFFSET=0"]


def strings(texts):
    return (ctypes.c_char_p * len(texts))(*(text.encode() for text in texts))


class Compiler:
    def __init__(self, library, cache):
        self.library, self.cache = ctypes.CDLL(str(library)), cache

    def compile(self, source=SOURCE, headers=HEADERS, options=OPTIONS):
        """Returns the PTX and the log, or None if the program does not compile."""
        program = ctypes.c_void_p()
        included = len(headers), strings(headers.values()), strings(headers)
        create = self.library.nvrtcCreateProgram
        assert create(ctypes.byref(program), source.encode(), b"probe.cu", *included) == 0
        failed = self.library.nvrtcCompileProgram(program, len(options), strings(options))
        result = None if failed else (self.fetch(program, "PTX"), self.fetch(program, "ProgramLog"))
        self.library.nvrtcDestroyProgram(ctypes.byref(program))
        return result

    def fetch(self, program, part):
        size = ctypes.c_size_t()
        assert self.library[f"nvrtcGet{part}Size"](program, ctypes.byref(size)) == 0
        text = ctypes.create_string_buffer(size.value)
        assert self.library[f"nvrtcGet{part}"](program, text) == 0
        return text.value

    def entries(self):
        """Compiling again would replace an entry's file, and so change its inode."""
        return {path: path.stat().st_ino for path in self.cache.iterdir()}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    (tmp_path / "cold").mkdir()
    monkeypatch.setenv("GPUBATCH_TEST_CACHE", str(tmp_path / "cold"))
    return tmp_path / "cold"


@pytest.fixture(params=["libnvrtc-sim.so", "libnvrtc-cached.so"])
def compiler(request, simulator, cache):
    return Compiler(simulator.with_name(request.param), cache)


def test_the_same_program_is_compiled_once(compiler):
    first = compiler.compile()
    entries = compiler.entries()
    assert first[0]
    assert len(entries) == 1
    assert compiler.compile() == first
    assert compiler.compile(headers=HEADERS | {"kernels/unrelated.h": "// two\n"}) == first
    assert compiler.entries() == entries


def test_whatever_goes_into_a_kernel_is_in_its_key(compiler):
    edited = {"kernels/inner.h": HEADERS["kernels/inner.h"].replace("40", "41")}
    results = [
        compiler.compile(),
        compiler.compile(source=SOURCE.replace("+ OFFSET", "* 3")),
        compiler.compile(headers=HEADERS | edited),
        compiler.compile(options=[OPTIONS[0], "-DOFFSET=5"]),
        compiler.compile(options=["--gpu-architecture=sm_80", OPTIONS[1]]),
    ]
    assert len({ptx for ptx, _ in results}) == len(compiler.entries()) == len(results)


def test_a_mistake_is_never_hidden(compiler):
    assert compiler.compile()
    broken = {"kernels/inner.h": HEADERS["kernels/inner.h"].replace("40", "forty")}
    unused = SOURCE + "static __device__ __forceinline__ int unused() { return forty; }"
    for _ in range(2):
        assert compiler.compile(headers=HEADERS | broken) is None
        assert compiler.compile(source=unused) is None


def test_a_damaged_entry_is_compiled_again(compiler):
    first = compiler.compile()
    [entry] = compiler.entries()
    whole = entry.read_bytes()
    for damaged in (whole[:-9], whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:]):
        entry.write_bytes(damaged)
        assert compiler.compile() == first
        assert entry.read_bytes() != damaged


def test_another_host_compiler_gets_entries_of_its_own(probe, cache, tmp_path, monkeypatch):
    arguments = ["kernel", 'extern "C" __global__ void probe(int *out) { *out = 7; }', *[1] * 6]
    assert probe(*arguments).stdout.startswith("7 ")
    wrapper = tmp_path / "g++"
    wrapper.write_text(
        f'#!/bin/sh\n[ "$1" != -v ] || echo patched\nexec {shutil.which("g++")} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert probe(*arguments).stdout.startswith("7 ")
    assert len(list(cache.iterdir())) == 2
