#!/bin/bash
# usage: conda.sh [FOLDER PACKAGE...]
# Installs packages from conda-forge in the environment FOLDER, which it makes if need be, through
# the first client on PATH. With no arguments, its status only says whether there is a client.
set -euo pipefail

client=$(command -v micromamba || command -v mamba || command -v conda)
(($#)) || exit 0

folder=$(realpath -m "$1")
shift
action=install
[[ -d $folder/conda-meta ]] || action=create
case $(uname -m) in
x86_64) subdir=linux-64 ;;
*) subdir=linux-$(uname -m) ;;
esac
mkdir -p "$(dirname "$folder")"
# The solver must choose libraries that run wherever the archive does, not only on this machine.
CONDA_OVERRIDE_GLIBC=2.28 "$client" "$action" --yes --prefix "$folder" --override-channels \
    --channel conda-forge "${@//@SUBDIR@/$subdir}"
