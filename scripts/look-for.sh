#!/bin/bash
# usage: look-for.sh KIND [NAME]
# Succeeds if this machine has what the last two columns of packages.txt describe. It looks for the
# files themselves, so a copy from anywhere (CPPFLAGS, a module, another distribution) counts.
set -euo pipefail

read -ra compiler <<<"${CC:-cc}"
read -ra preprocessor_flags <<<"${CPPFLAGS:-}"
read -ra mpi_compiler <<<"${MPICC:-mpicc}"
debian_hdf5=/usr/include/hdf5/serial

has_compiler() {
    command -v "${compiler[0]}"
}

has_program() {
    PATH=$PATH:/usr/sbin command -v "$1"
}

has_file() {
    [[ -f $1 ]]
}

has_font() {
    [[ $(find /usr/share/fonts -name "$1") ]]
}

has_mpi_header() {
    "${mpi_compiler[@]}" -E -x c - <<<"#include <$1>"
}

# usage: has_header NAME [MORE_TEXT]
has_header() {
    if has_compiler; then
        "${compiler[@]}" "${preprocessor_flags[@]}" -idirafter "$debian_hdf5" -E -x c - \
            <<<"#include <$1>${2:-}"
    else
        [[ ${TOOLCHAIN:-} != conda ]] && [[ -f /usr/include/$1 || -f $debian_hdf5/$1 ]]
    fi
}

has_hdf5() {
    has_header hdf5.h $'\n'"#if !H5_VERSION_GE($1)"$'\n#error too old\n#endif'
}

has_clang_header() {
    clang-tidy --checks='-*,misc-unused-parameters' /dev/null -- -x c -include "$1"
}

has_clang_links() {
    clang "$1" -x c - -o /dev/null <<<"int main(void) {}"
}

has_python() {
    "$(dirname "$0")/find-python.sh" "$1"
}

"has_$1" "${2:-}"
