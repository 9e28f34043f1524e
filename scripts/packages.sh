#!/bin/bash
# usage: packages.sh check|install GROUP...
# Names, or installs, what the groups of packages.txt need and this machine lacks.
# TOOLCHAIN and TOOLS are those of mk/toolchain.mk.
set -euo pipefail

scripts=$(dirname "$0")
toolchain=${TOOLCHAIN:-auto}
tools=$(realpath -m "${TOOLS:-build/tools}")

# usage: rows_of GROUP...
rows_of() {
    local IFS='|'
    grep -E "^($*) " "$scripts/packages.txt"
}

# Sets `missing` to the rows that this machine lacks, and exits if there is none.
find_missing() {
    local row kind name
    missing=$(rows_of "${groups[@]}" | while read -r row; do
        read -r _ _ _ _ kind name <<<"$row"
        TOOLCHAIN=$toolchain "$scripts/look-for.sh" "$kind" "$name" &>/dev/null </dev/null ||
            echo "$row"
    done)
    [[ $missing ]] || exit 0
}

# usage: set_names apt|dnf|conda ROWS
# Sets `names` to that manager's names for the rows, each once.
set_names() {
    local -A column
    read -rd '' -a names < <(
        while read -r _ 'column[apt]' 'column[dnf]' 'column[conda]' _; do
            echo "${column[$1]}"
        done <<<"$2" | tr , '\n' | grep -vx -- - | sort -u
    ) || true
}

conda_has_missing() {
    ! grep -qE '^(\S+ +){3}- ' <<<"$missing"
}

give_up() {
    {
        echo "Packages are missing. $1"
        set_names apt "$missing"
        echo "  with apt:   sudo apt-get install ${names[*]}"
        set_names dnf "$missing"
        ((${#names[@]} == 0)) || echo "  with dnf:   sudo dnf install ${names[*]}"
        if conda_has_missing; then
            # conda's libraries need conda's compiler, so the list is whole.
            set_names conda "$(rows_of build)"$'\n'"$missing"
            echo "  with conda: conda install --channel conda-forge $(
                printf "'%s' " "${names[@]}" | sed -E "s/'([^*' ]*)'/\1/g; s/ $//"
            )"
        fi
    } | sed "s/@SUBDIR@/linux-$(uname -m | sed s/x86_64/64/)/" >&2
    exit 1
}

can_use_conda() {
    [[ $toolchain != system ]] && conda_has_missing && "$scripts/conda.sh"
}

# sudo may ask for a password only if conda cannot serve: on a cluster, the user has no right to it.
can_use_apt() {
    [[ $toolchain != conda ]] && command -v apt-get >/dev/null || return
    [[ $(id -u) != 0 ]] || return 0
    command -v sudo >/dev/null && { sudo -n true 2>/dev/null || ! can_use_conda; }
}

install_with_apt() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [[ $(id -u) == 0 ]] || as_root=(sudo "${as_root[@]}")
    set_names apt "$missing"
    echo "Installing ${names[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get -qq update || true
    # A new machine often runs its own upgrades at first, which hold the lock.
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --no-install-recommends \
        "${names[@]}" >/dev/null || give_up "apt-get could not install them. $without_root"
}

enter_conda() {
    toolchain=conda
    export CC=$tools/conda/bin/cc PATH=$tools/conda/bin:$PATH
}

# The group `build` is always named, so that its versions hold when other packages are added.
install_with_conda() {
    [[ $tools != *[[:space:]]* ]] ||
        give_up "conda's compiler cannot work in '$tools': name a folder without spaces in TOOLS."
    enter_conda
    missing=$(find_missing && echo "$missing")
    [[ $missing ]] || return 0
    set_names conda "$(rows_of build)"$'\n'"$missing"
    echo "Installing from conda-forge into $tools/conda"
    "$scripts/conda.sh" "$tools/conda" "${names[@]}" >/dev/null ||
        give_up "They could not be installed from conda-forge."
}

action=${1:-}
if [[ $action != check && $action != install ]]; then
    echo "usage: $0 check|install GROUP..." >&2
    exit 2
fi
groups=("${@:2}")
without_root="With micromamba, mamba or conda on PATH, 'make run' and 'make test' need no root."

[[ $toolchain != auto || ! -e $tools/toolchain ]] || toolchain=conda
[[ $toolchain != conda ]] || enter_conda
find_missing
[[ $action == install ]] || give_up "Run 'make run', which installs them, or install them yourself:"
if can_use_apt; then
    install_with_apt
    find_missing
    can_use_conda || give_up "apt's are too old, or CC, CPPFLAGS or PATH hides them. $without_root"
elif [[ $toolchain == conda ]] && ! "$scripts/conda.sh"; then
    give_up "This build takes them from conda-forge: put micromamba, mamba or conda on PATH."
elif ! can_use_conda; then
    give_up "Installing them takes apt and root. $without_root"
fi
install_with_conda
# From now on this checkout builds with conda's compiler, unless that was asked for this once.
[[ ${TOOLCHAIN:-auto} != auto ]] || ln -sfn conda "$tools/toolchain"
find_missing
give_up "They are installed, yet not found. If the checkout has moved, run 'make distclean'."
