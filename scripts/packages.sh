#!/bin/bash
# usage: packages.sh check|install GROUP...
# Names, or installs, the Debian packages that the groups need. It looks for the files themselves,
# so a copy from anywhere else (CPPFLAGS, a module, another distribution) counts.
set -euo pipefail

read -ra compiler <<<"${CC:-cc}"
read -ra preprocessor_flags <<<"${CPPFLAGS:-}"
read -ra mpi_compiler <<<"${MPICC:-mpicc}"
debian_hdf5=/usr/include/hdf5/serial

# group, package, how to look for it
needs() {
    cat <<'END'
build   gcc             compiler
build   binutils        program ar
build   libc6-dev       header stdio.h
build   libyaml-dev     header yaml.h
build   libjson-c-dev   header json-c/json.h
build   libunistring-dev header unistr.h
build   libxxhash-dev   header xxhash.h
build   libzip-dev      header zip.h
build   libdeflate-dev  header libdeflate.h
build   zlib1g-dev      header zlib.h
build   libhdf5-dev     header hdf5.h
python  python3-venv    python ensurepip
test    g++             program g++
test    ccache          program ccache
test    libcmocka-dev   header cmocka.h
test    libgmp-dev      header gmp.h
test    libmpfr-dev     header mpfr.h
test    libmpc-dev      header mpc.h
system  chromium        program chromium
system  chromium-driver program chromedriver
system  fonts-dejavu-core file /usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
system  openssh-server  program sshd
system  openssh-client  program ssh
system  rsync           program rsync
system  slurm-wlm       program slurmctld
system  munge           program munged
system  cron            program crontab
system  systemd         program systemd-analyze
system  man-db          program man
system  bash-completion file /usr/share/bash-completion/bash_completion
system  git             program git
mpi     libopenmpi-dev  mpi_header mpi.h
mpi     openmpi-bin     program mpirun
deb     dpkg-dev        program dpkg-shlibdeps
remote  openssh-client  program ssh
remote  rsync           program rsync
lint    clang-format    program clang-format
lint    clang-tidy      program clang-tidy
lint    libomp-dev      clang_header omp.h
lint    shellcheck      program shellcheck
ci      clang           program clang
fuzz    clang           program clang
fuzz    libclang-rt-dev clang_links -fsanitize=fuzzer-no-link,address
fuzz    libomp-dev      clang_links -fopenmp
END
}

has_compiler() {
    command -v "${compiler[0]}"
}

has_program() {
    PATH=$PATH:/usr/sbin command -v "$1"
}

has_file() {
    [[ -f $1 ]]
}

has_mpi_header() {
    "${mpi_compiler[@]}" -E -x c - <<<"#include <$1>"
}

has_header() {
    if has_compiler; then
        "${compiler[@]}" "${preprocessor_flags[@]}" -idirafter "$debian_hdf5" -E -x c - \
            <<<"#include <$1>"
    else
        [[ -f /usr/include/$1 || -f $debian_hdf5/$1 ]]
    fi
}

has_clang_header() {
    clang-tidy --checks='-*,misc-unused-parameters' /dev/null -- -x c -include "$1"
}

has_clang_links() {
    clang "$1" -x c - -o /dev/null <<<"int main(void) {}"
}

has_python() {
    python3 -c "import $1"
}

missing_packages() {
    local group package test argument
    while read -r group package test argument; do
        if [[ " $* " == *" $group "* ]] && ! "has_$test" "$argument" >/dev/null 2>&1; then
            printf '%s ' "$package"
        fi
    done < <(needs)
}

give_up() {
    printf '%s\n' "Missing packages (Debian's names): ${missing[*]}" "$@" >&2
    exit 1
}

install_missing() {
    command -v apt-get >/dev/null || give_up "Install their equivalents: this system has no apt-get."
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    if [[ $(id -u) != 0 ]]; then
        command -v sudo >/dev/null ||
            give_up "Have an administrator run: apt-get install ${missing[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    # A new machine often runs its own upgrades at first, which hold the lock.
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
        "${missing[@]}" >/dev/null || give_up "apt-get could not install them."
}

action=${1:-}
if [[ $action != check && $action != install ]]; then
    echo "usage: $0 check|install GROUP..." >&2
    exit 2
fi
shift

read -ra missing <<<"$(missing_packages "$@")"
((${#missing[@]})) || exit 0
if [[ $action == check ]]; then
    give_up "Run 'make run', which installs them, or: sudo apt-get install ${missing[*]}"
fi
install_missing
read -ra missing <<<"$(missing_packages "$@")"
((${#missing[@]} == 0)) || give_up "They are installed, yet not found. Check CC, CPPFLAGS and PATH."
