"""A made-up machine for the set-up scripts: stand-in programs on PATH and toolkits in folders."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# All that the scripts and the Makefile may find of the real machine. No installer is among them.
REAL_PROGRAMS = [
    *("bash", "sh", "cat", "cmp", "cp", "dirname", "env", "find", "grep", "ln", "mkdir", "mktemp"),
    *("realpath", "rm", "sed", "sort", "tail", "timeout", "tr", "uname"),
]

# The folders of the headers and of the libraries.
LAYOUTS = {
    "nvidia": ("include", "lib64"),
    "conda": ("targets/x86_64-linux/include", "targets/x86_64-linux/lib"),
    "debian": ("include", "lib/x86_64-linux-gnu"),
    "wheels": ("include", "lib"),
}


def make_toolkit(root, version, layout="nvidia", static=True):
    major, minor = map(int, version.split("."))
    include, lib = (root / folder for folder in LAYOUTS[layout])
    (include / "crt").mkdir(parents=True)
    lib.mkdir(parents=True)
    number = major * 1000 + minor * 10
    (include / "cuda_runtime_api.h").write_text(f"#define CUDART_VERSION  {number}\n")
    (include / "nvrtc.h").touch()
    (include / "crt/host_defines.h").touch()
    (lib / f"libnvrtc.so.{major}").touch()
    (lib / ("libcudart_static.a" if static else f"libcudart.so.{major}")).touch()
    return root


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "bin"
        self.bin.mkdir()
        for name in REAL_PROGRAMS:
            self.allow(name)
        self.program("uname", "echo x86_64")
        self.environment = {
            "PATH": str(self.bin),
            "HOME": str(folder),
            "CUDA_SEARCH": "",
            "PCI_DEVICES": str(folder / "pci"),
        }

    def allow(self, name):
        (self.bin / name).symlink_to(shutil.which(name))

    def program(self, name, body=""):
        """Adds a shell script that notes its arguments and runs `body`."""
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f'#!/bin/sh\necho "$*" >>"$HOME/{name}.calls"\n{body}\n')
        path.chmod(0o755)

    def calls(self, name):
        path = self.folder / f"{name}.calls"
        return path.read_text().splitlines() if path.exists() else []

    def driver(self, version, capabilities=("9.0",)):
        self.program(
            "nvidia-smi",
            f"if [ $# = 0 ]; then echo '| Driver Version: 1.2.3   CUDA Version: {version}  |'\n"
            f"else printf '%s\\n' {' '.join(capabilities)}; fi",
        )

    def toolkit(self, name, version, **options):
        """Adds a toolkit at the end of the search."""
        root = make_toolkit(self.folder / name, version, **options)
        self.environment["CUDA_SEARCH"] += f":{root}"
        return root

    def run(self, *command):
        return subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def script(self, name, *arguments):
        return self.run(ROOT / "scripts" / name, *arguments)
