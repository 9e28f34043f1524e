#!/bin/bash
# usage: check-glibc.sh VERSION FOLDER
# Fails, naming the files, if a program or library in FOLDER needs a glibc newer than VERSION.
set -euo pipefail

oldest=$1 folder=$2
status=0

# A need that is no number, such as GLIBC_ABI_DT_RELR, sorts after all numbers and so counts as new.
newest_need() {
    LC_ALL=C readelf --version-info --wide "$1" |
        sed -nE 's/.* Name: GLIBC_(\S+) +Flags: .* Version: .*/\1/p' | sort -V | tail -n 1
}

while IFS= read -rd '' file; do
    cmp -s -n 4 "$file" <(printf '\177ELF') || continue
    need=$(newest_need "$file")
    if ! printf '%s\n' "$need" "$oldest" | sort -CV; then
        echo "$file needs GLIBC_$need, but must run on glibc $oldest" >&2
        status=1
    fi
done < <(find "$folder" -type f -print0)
exit $status
