#!/bin/bash
# usage: dist.sh BUILD NAME [CUDA_RUNTIME]
# Writes BUILD/NAME.tar.gz: BUILD/dist/gpubatch, its libraries and their licences, jobs and docs.
set -euo pipefail
shopt -s nullglob

build=$1
name=$2
cuda_runtime=${3:-}
stage=$build/dist/$name

# glibc must match the server's own loader, so it stays behind. The ordinary build is asked because
# its search path leads to the libraries as they lie here.
libraries() {
    ldd "$build/gpubatch" "$build/dist/loaded.so" |
        sed -nE 's/^.* => (.*) \(0x[0-9a-f]+\)$/\1/p' | sort -u |
        grep -vE '/(libc|libm|libmvec|libdl|libpthread|libresolv|librt|ld-linux[^/]*)\.so'
}

packaged_licences() {
    local package
    if command -v dpkg-query >/dev/null; then
        # dpkg may know the file under /lib or /usr/lib.
        package=$(dpkg-query --search "*${1#/usr}" 2>/dev/null) || return 0
        echo "/usr/share/doc/${package%%:*}/copyright"
    elif command -v rpm >/dev/null; then
        rpm --query --licensefiles --file "$1" | grep '^/' || true
    fi
}

# The layouts of NVIDIA's installer, of its wheels and of conda.
cuda_licences() {
    local root=${1%/targets/*}
    [[ $root != "$1" ]] || root=${1%/*/*}
    find "$root" -maxdepth 4 -type f \( -path "$root/EULA.txt" -o -path "$root/licenses/*" -o \
        -ipath '*cuda_runtime*/license*' \)
    local record package
    for record in "$root"/conda-meta/cuda-cudart-static_*.json; do
        package=$(sed -nE 's/.*"extracted_package_dir": "([^"]*)".*/\1/p' "$record")
        printf '%s\n' "$package"/info/licenses/*
    done
}

copy_licences() {
    local library file label=${1##*/}
    library=$(realpath "$1")
    label=${label%%.*}
    while read -r file; do
        [[ ! -f $file ]] || install -D -m 644 -t "$stage/licenses/$label" "$file"
    done < <(
        packaged_licences "$library"
        [[ $label != libcudart* ]] || cuda_licences "$library"
    )
    [[ -d $stage/licenses/$label ]] ||
        echo "warning: found no licence for $1; add it before you pass the archive on" >&2
}

# Debian's copyright files point to the long licences in place of quoting them.
copy_common_licences() {
    local file
    for file in /usr/share/common-licenses/*; do
        if grep -rqsE "$file([^-]|$)" "$stage/licenses"; then
            install -D -m 644 -t "$stage/licenses/common-licenses" "$file"
        fi
    done
}

rm -rf "$stage"
install -D -t "$stage/bin" "$build/dist/gpubatch"
while read -r library; do
    install -D -m 644 -t "$stage/lib" "$library"
    copy_licences "$library"
done < <(libraries)
[[ $cuda_runtime != *.a ]] || copy_licences "$cuda_runtime"
copy_common_licences

tar --create --exclude=jobs/out --exclude=__pycache__ jobs configs docs README.md LICEN[SC]E* |
    tar --extract --directory "$stage"
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner \
    --file "$build/$name.tar.gz" --directory "$build/dist" "$name"
echo "Wrote $build/$name.tar.gz"
