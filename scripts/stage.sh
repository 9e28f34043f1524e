#!/bin/bash
# usage: stage.sh FOLDER archive|PREFIX PROGRAM [MPI_PROGRAM]
# Lays out in FOLDER all that users get: as the archive holds it, or as it will lie in PREFIX.
# CUDA_RUNTIME is the runtime that was linked. NVRTC, of CUDA_VERSION, is copied from NVRTC_FOLDER
# if that is set. If BUILD_WITH_LIBRARIES names the build folder, the other libraries are copied too.
set -euo pipefail
shopt -s nullglob
umask 022

stage=$1 prefix=$2 program=$3 mpi_program=${4:-}
scripts=$(dirname "$0")
if [[ $prefix == archive ]]; then
    libraries=$stage/lib data=$stage data_in_manual=ARCHIVE
else
    libraries=$stage/lib/gpubatch data=$stage/share/gpubatch
    data_in_manual=${prefix%/}/share/gpubatch
fi
pages=$stage/share/man/man1
completions=$stage/share/bash-completion/completions

# glibc must match the server's own loader, and libmpi its launcher, so both stay behind. The
# ordinary build is asked because its search path leads to the libraries as they lie here.
list_libraries() {
    ldd "$BUILD_WITH_LIBRARIES"/{gpubatch,gpubatch-loaded.so} |
        sed -nE 's/^.* => (.*) \(0x[0-9a-f]+\)$/\1/p' |
        grep -vE '/(lib(c|m|mvec|dl|pthread|resolv|rt|util|cudart)|ld-linux[^/]*)\.so' |
        xargs -d '\n' realpath --no-symlinks | sort -u
}

add_libraries() {
    local files
    mapfile -t files < <(list_libraries)
    install -D -m 644 -t "$libraries" "${files[@]}"
    # conda's libstdc++ is nine tenths debugging information.
    strip --strip-debug "$libraries"/*
    "$scripts/licences.sh" "$data/licenses" "${files[@]}"
}

add_cuda() {
    [[ $CUDA_RUNTIME == *.a ]] || install -D -m 644 -t "$libraries" "$CUDA_RUNTIME"
    "$scripts/licences.sh" "$data/licenses" "$CUDA_RUNTIME"
    [[ ${NVRTC_FOLDER:-} ]] || return 0
    local nvrtc=$NVRTC_FOLDER/libnvrtc.so.${CUDA_VERSION%.*}
    install -D -m 644 -t "$libraries" "$nvrtc" "$NVRTC_FOLDER/libnvrtc-builtins.so.$CUDA_VERSION"
    "$scripts/licences.sh" "$data/licenses" "$nvrtc"
}

# They keep their places, so that the manual's links hold.
add_manual_and_examples() {
    mkdir -p "$data"
    tar --create --dereference --mode=u=rwX,go=rX --exclude={out,logs,__pycache__,'.*'} \
        jobs configs docs README.md LICEN[SC]E* |
        tar --extract --no-same-owner --directory "$data"
    install -D -m 644 -t "$data/schemas" packaging/schemas/*.json
}

install -D "$program" "$stage/bin/gpubatch"
[[ -z ${BUILD_WITH_LIBRARIES:-} ]] || add_libraries
[[ -z ${CUDA_RUNTIME:-} ]] || add_cuda
add_manual_and_examples
mkdir -p "$pages"
"$scripts/man-page.sh" "$stage/bin/gpubatch" "$data_in_manual" >"$pages/gpubatch.1"
install -D -m 644 packaging/completion.bash "$completions/gpubatch"
if [[ $mpi_program ]]; then
    install "$mpi_program" "$stage/bin/gpubatch-mpi"
    ln -s gpubatch.1 "$pages/gpubatch-mpi.1"
    ln -s gpubatch "$completions/gpubatch-mpi"
fi
