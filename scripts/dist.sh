#!/bin/bash
# usage: dist.sh STAGE ARCHIVE PROGRAM [MPI_PROGRAM]
# Writes ARCHIVE, a .tar.gz of the folder STAGE as stage.sh lays it out. If OLDEST_GLIBC is set, it
# fails unless all files run on that version.
set -euo pipefail
umask 022

stage=$1 archive=$2
shift 2
scripts=$(dirname "$0")

rm -rf "$stage" "$archive"
"$scripts/stage.sh" "$stage" archive "$@"
strip --strip-debug "$stage"/bin/*
[[ -z ${OLDEST_GLIBC:-} ]] || "$scripts/check-glibc.sh" "$OLDEST_GLIBC" "$stage"
tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner \
    --file "$archive" --directory "$(dirname "$stage")" "$(basename "$stage")"
echo "Wrote $archive, for glibc ${OLDEST_GLIBC:-as new as that of this machine} or later"
