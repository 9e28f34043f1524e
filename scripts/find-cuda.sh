#!/bin/bash
# usage: find-cuda.sh OWN_INSTALL [OLDEST NEWEST]
# Prints the first CUDA toolkit that suits the versions from cuda-versions.sh, or else the first of
# any version from 12.0 up, or nothing:
#     suitable|unsuitable VERSION INCLUDE_FOLDER RUNTIME_LIBRARY NVRTC_FOLDER
# CUDA_SEARCH, a list of folders with colons between, replaces the usual places.
set -euo pipefail
shopt -s nullglob

own_install=$1
oldest=${2:-12.0}
newest=${3:-}
machine=$(uname -m)

newest_first() {
    printf '%s\n' "$@" | sort -rV
}

places() {
    if [[ ${CUDA_SEARCH+set} ]]; then
        tr : '\n' <<<"$CUDA_SEARCH"
        echo "$own_install"
        return
    fi
    printf '%s\n' "${CUDA_HOME:-}" "${CUDA_PATH:-}"
    local nvcc
    if nvcc=$(command -v nvcc); then
        dirname "$(dirname "$(realpath "$nvcc")")"
    fi
    printf '%s\n' "$own_install" "${CONDA_PREFIX:-}" /usr/local/cuda
    newest_first /usr/local/cuda-*
    printf '%s\n' /opt/cuda /usr
    newest_first /opt/cuda-* /opt/nvidia/hpc_sdk/Linux_*/*/cuda
    cat "${HOME:-}/.conda/environments.txt" 2>/dev/null || true
}

# usage: first_file PATTERN FOLDER...
first_file() {
    local pattern=$1 folder
    shift
    for folder; do
        compgen -G "$folder/$pattern" | sort | sed -n 1p | grep . && return
    done
    return 1
}

# Prints a toolkit's last four fields, or fails if a part is missing.
describe() {
    local root=$1 header runtime nvrtc number
    # NVIDIA's own name for 64-bit Arm servers is sbsa.
    local targets=("$root/targets/$machine-linux" "$root/targets/${machine/aarch64/sbsa}-linux")
    local libraries=("${targets[@]/%//lib}" "$root"/{lib64,"lib/$machine-linux-gnu",lib})

    header=$(first_file cuda_runtime_api.h "${targets[@]/%//include}" "$root/include") || return
    [[ -f ${header%/*}/nvrtc.h && -f ${header%/*}/crt/host_defines.h ]] || return
    number=$(sed -nE 's/^#define CUDART_VERSION +([0-9]+).*/\1/p' "$header")
    ((${number:-0} >= 12000)) || return

    local major=$((number / 1000))
    # NVIDIA's wheels for CUDA 12 have only the shared runtime.
    runtime=$(first_file libcudart_static.a "${libraries[@]}") ||
        runtime=$(first_file "libcudart.so.$major" "${libraries[@]}") || return
    nvrtc=$(first_file "libnvrtc.so.$major" "${libraries[@]}") || return
    echo "$major.$((number % 1000 / 10)) ${header%/*} $runtime ${nvrtc%/*}"
}

# A driver runs machine code from every minor version of its own major one.
suits() {
    printf '%s\n' "$oldest" "$1" | sort -CV || return
    [[ -z $newest ]] || ((${1%.*} <= ${newest%.*}))
}

fallback=
while read -r root; do
    # make cannot carry a path with a space.
    [[ -d $root && $root != *[[:space:]]* ]] || continue
    toolkit=$(describe "${root%/}") || continue
    if suits "${toolkit%% *}"; then
        echo "suitable $toolkit"
        exit
    fi
    fallback=${fallback:-$toolkit}
done <<<"$(places)"
[[ -z $fallback ]] || echo "unsuitable $fallback"
