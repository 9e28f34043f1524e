#!/bin/bash
# usage: licences.sh FOLDER LIBRARY...
# Copies the licences of libraries that travel with the program into FOLDER.
set -euo pipefail
shopt -s nullglob

folder=$1
shift

# Lines of "PACKAGE: FILE". dpkg reads its whole database for each call, and may know a file under
# /lib or /usr/lib.
list_owners() {
    realpath "$@" | sed -E 'p; s,^/usr/,/,' | xargs -d '\n' dpkg-query --search 2>/dev/null || true
}

packaged_licences() {
    local package
    if command -v dpkg-query >/dev/null; then
        package=$(grep -F -e ": $1" -e ": ${1#/usr}" <<<"$owners") || return 0
        echo "/usr/share/doc/${package%%:*}/copyright"
    elif command -v rpm >/dev/null; then
        rpm --query --licensefiles --file "$1" | grep '^/' || true
    fi
}

# conda keeps a package's licences in its cache, and names the place in the package's record.
licences_of_record() {
    local package
    package=$(sed -nE 's/.*"extracted_package_dir": "([^"]*)".*/\1/p' "$1")
    [[ ! -d $package/info/licenses ]] || find "$package/info/licenses" -type f
}

# Some packages install their licences instead, in share/licenses.
conda_licences() {
    local root=${1%/lib/*} record
    [[ -d $root/conda-meta ]] || return 0
    grep -lF "\"${1#"$root"/}\"" "$root"/conda-meta/*.json | while read -r record; do
        licences_of_record "$record"
        sed -nE 's,^ *"(share/licenses/[^"]*)".*,\1,p' "$record" | while read -r file; do
            echo "$root/$file"
        done
    done
}

# The layouts of NVIDIA's installer, of its wheels and of conda.
cuda_licences() {
    local root=${1%/targets/*}
    [[ $root != "$1" ]] || root=${1%/*/*}
    find "$root" -maxdepth 4 -type f \( -path "$root/EULA.txt" -o -path "$root/licenses/*" -o \
        -ipath '*cuda_runtime*/license*' \)
    local record
    for record in "$root"/conda-meta/cuda-cudart-static_*.json; do
        licences_of_record "$record"
    done
}

copy_licences() {
    local library file label=${1##*/}
    library=$(realpath "$1")
    label=${label%%.*}
    while read -r file; do
        [[ ! -f $file ]] || install -D -m 644 -t "$folder/$label" "$file"
    done < <(
        packaged_licences "$library"
        conda_licences "$library"
        [[ $label != libcudart* && $label != libnvrtc* ]] || cuda_licences "$library"
    )
    [[ -d $folder/$label ]] ||
        echo "warning: found no licence for $1; add it before you pass this copy on" >&2
}

# Debian's copyright files point to the long licences in place of quoting them.
copy_common_licences() {
    local file
    for file in /usr/share/common-licenses/*; do
        if grep -rqsE "$file([^-]|$)" "$folder"; then
            install -D -m 644 -t "$folder/common-licenses" "$file"
        fi
    done
}

owners=$(list_owners "$@")
for library; do
    copy_licences "$library"
done
copy_common_licences
