#!/bin/bash
# usage: deb.sh BUILD VERSION MAINTAINER PROGRAM [MPI_PROGRAM]
# Writes BUILD/gpubatch_*.deb and, apart from it so that it needs no MPI, BUILD/gpubatch-mpi_*.deb.
set -euo pipefail
umask 022

build=$(realpath "$1") version=$2 maintainer=$3
shift 3
architecture=$(dpkg --print-architecture)
work=$(mktemp --directory)
trap 'rm -rf "$work"' EXIT

# usage: dependencies FILE...
dependencies() {
    dpkg-shlibdeps -O --warnings=0 -xgpubatch -ldebian/gpubatch/usr/lib/gpubatch "$@" |
        sed 's/^shlibs:Depends=//'
}

# None is more than suggested: apt must not install a driver on a machine without a GPU. NVIDIA's
# repository and Debian name NVRTC differently.
gpu_suggestions() {
    [[ ${CUDA_VERSION:-} ]] || return 0
    printf ', nvidia-driver | cuda-drivers'
    [[ ${NVRTC_FOLDER:-} ]] ||
        printf ', cuda-nvrtc-%s | libnvrtc%s' "${CUDA_VERSION/./-}" "${CUDA_VERSION%.*}"
}

# usage: pack NAME <FIELDS
pack() {
    local root=debian/$1 file=$build/${1}_${version}_$architecture.deb
    strip "$root/usr/bin/$1"
    cat >"$root/DEBIAN/control" <(printf '%s\n' "Package: $1" "Version: $version" \
        "Architecture: $architecture" "Maintainer: $maintainer" "Section: science" \
        "Priority: optional" "Installed-Size: $(du -sk --apparent-size "$root" | cut -f 1)") -
    (cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)
    dpkg-deb --root-owner-group --build "$root" "$file" >/dev/null
    echo "Wrote $file"
}

pack_program() {
    local depends
    # dpkg-shlibdeps wants each file in some package's folder.
    mkdir -p debian/loaded/DEBIAN
    cp "$build/gpubatch-loaded.so" debian/loaded/loaded.so
    depends=$(dependencies debian/gpubatch/usr/bin/gpubatch debian/loaded/loaded.so)
    # The compiler is for the CPU twins of users' kernels.
    pack gpubatch <<END
Depends: $depends
Recommends: gcc, libc6-dev
Suggests: bash-completion, gpubatch-mpi$(gpu_suggestions)
Description: batch runner for array jobs on GPUs, checked against the CPU
 gpubatch runs jobs, written in YAML with NumPy's expressions, on all the GPUs
 of a server and on data of any size. Results have the same bits on any number
 of GPUs and on the CPU, so it also serves a machine that has no GPU.
END
}

pack_mpi_program() {
    local root=debian/gpubatch-mpi file depends
    mkdir -p "$root"/{DEBIAN,usr/bin,usr/share/man/man1,usr/share/bash-completion/completions}
    for file in bin share/bash-completion/completions; do
        mv "debian/gpubatch/usr/$file/gpubatch-mpi" "$root/usr/$file"
    done
    rm debian/gpubatch/usr/share/man/man1/gpubatch-mpi.1
    ln -s gpubatch.1.gz "$root/usr/share/man/man1/gpubatch-mpi.1.gz"
    depends=$(dependencies "$root/usr/bin/gpubatch-mpi")
    pack gpubatch-mpi <<END
Depends: gpubatch (= $version), openmpi-bin, $depends
Description: batch runner for array jobs on GPUs, built with Open MPI
 Under mpirun, this build of gpubatch spreads a job over several machines and
 their GPUs, with the same results.
END
}

mkdir -p "$work/debian/gpubatch/DEBIAN"
"$(dirname "$0")/stage.sh" "$work/debian/gpubatch/usr" /usr "$@"
cd "$work"
gzip -9n debian/gpubatch/usr/share/man/man1/gpubatch.1
# dpkg-shlibdeps expects a source package. A shared CUDA runtime is the package's own.
echo "Source: gpubatch" >debian/control
[[ -z ${CUDA_VERSION:-} ]] || echo "libcudart ${CUDA_VERSION%.*} gpubatch" >debian/shlibs.local
(($# == 1)) || pack_mpi_program
pack_program
