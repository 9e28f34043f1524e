#!/bin/bash
# usage: cuda-notice.sh suitable|unsuitable|none|off TOOLKIT_VERSION [OLDEST NEWEST]
# Says when the program will not use a GPU, and loudly if the machine has one.
set -euo pipefail

state=$1 version=$2 oldest=${3:-} newest=${4:-}

warn() {
    local rule
    rule=$(printf '%080d' 0 | tr 0 '*')
    printf '%s\n' "$rule" "WARNING: gpubatch will NOT use this machine's GPU." "$@" "$rule" >&2
}

# 0x10de is NVIDIA; class 0x03 is a display or 3D controller.
has_gpu() {
    local device
    for device in "${PCI_DEVICES:-/sys/bus/pci/devices}"/*; do
        grep -qsx 0x10de "$device/vendor" && grep -qs ^0x03 "$device/class" && return
    done
    return 1
}

if [[ $state == off ]]; then
    echo "CUDA=no: building for the CPU only."
elif [[ -z $newest ]] && has_gpu; then
    warn "No NVIDIA driver answers. Install one (Debian: nvidia-driver), reboot, then 'make run'."
elif [[ -z $newest ]]; then
    [[ $state != none ]] || echo "No CUDA toolkit and no NVIDIA driver: building for the CPU only."
elif ! printf '%s\n' "$oldest" "$newest" | sort -CV; then
    warn "The driver supports CUDA up to $newest, and $oldest is needed. Update it, then 'make run'."
elif [[ $state != suitable ]]; then
    warn "Driver and GPU need a CUDA toolkit from $oldest to ${newest%.*}.x; found: ${version:-none}." \
        "'make run' installs one inside the build folder, or set CUDA_HOME to one."
fi
