#!/bin/bash
# usage: install-cuda.sh FOLDER [always]
# Puts CUDA's runtime, NVRTC, NVTX and their headers in FOLDER if there is a driver and no toolkit
# suits it. With `always`, it also does so where there is no driver and no toolkit at all.
set -euo pipefail
shopt -s nullglob

folder=$1
always=${2:-}
scripts=$(dirname "$0")
version_without_driver=13.0

from_conda() {
    "$scripts/conda.sh" || return
    # The runtime's headers include crt/, which comes with the compiler's.
    local packages=("cuda-version>=$oldest,<$below" cuda-cudart-dev cuda-cudart-static
        cuda-nvrtc-dev cuda-nvcc-dev_@SUBDIR@)
    echo "Installing CUDA $newest or the nearest below from conda-forge into $folder"
    local create=("$scripts/conda.sh" "$folder" "${packages[@]}")
    # NVTX only serves profilers, and the earliest versions of CUDA may lack the package.
    "${create[@]}" cuda-nvtx-dev &>/dev/null && return
    rm -rf "$folder"
    "${create[@]}" >/dev/null
}

from_wheels() {
    local range=">=$oldest,<$below" part
    local wheels=(nvidia-cuda-{runtime,nvrtc,crt}">=13,<$below" "nvidia-nvtx>=13,<$below")
    [[ $newest != 12.* ]] || wheels=(nvidia-cuda-{runtime,nvrtc,nvcc}-cu12"$range" "nvidia-nvtx-cu12$range")
    "$scripts/packages.sh" install pip || return
    echo "Installing CUDA $newest or the nearest below from NVIDIA's wheels into $folder"
    "$("$scripts/find-python.sh" 3.6)" -m venv "$folder/pip" || return
    "$folder/pip/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
        --only-binary :all: --target "$folder/wheels" "${wheels[@]}" || return
    # Each wheel for CUDA 12 has a tree of its own; merged, they look like any toolkit.
    for part in "$folder"/wheels/nvidia/*/{include,lib}; do
        cp -rlf "$part" "$folder" || return
    done
    mkdir "$folder/licenses" &&
        find "$folder/wheels" -path '*runtime*' -name License.txt -exec cp {} "$folder/licenses" \;
    rm -rf "$folder/pip" "$folder/wheels"
}

found() {
    [[ $("$scripts/find-cuda.sh" "$folder" "$oldest" "$newest") == suitable* ]]
}

read -r oldest newest <<<"$("$scripts/cuda-versions.sh")"
if [[ -z $newest ]] || ! printf '%s\n' "$oldest" "$newest" | sort -CV; then
    # There is no driver, or nothing can suit it, which the build will say.
    [[ $always && -z $("$scripts/find-cuda.sh" "$folder") ]] || exit 0
    oldest=12.0 newest=$version_without_driver
fi
found && exit
below=${newest%.*}.$((${newest#*.} + 1))

mkdir -p "$(dirname "$folder")"
rm -rf "$folder"
from_conda && found && exit
rm -rf "$folder"
from_wheels && found && exit
rm -rf "$folder"
cat >&2 <<END
Could not install CUDA's runtime and NVRTC, in a version from $oldest to $newest.
Install a toolkit and set CUDA_HOME to its folder, or add CUDA=no to work on the CPU alone.
END
exit 1
