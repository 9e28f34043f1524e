#!/bin/bash
# usage: run.sh BUILD TARGET SECONDS [LIBFUZZER_OPTION...]
# Fuzzes in a scratch folder. The corpus grows in BUILD/corpus, from one run to the next; an input
# that fails goes to findings/, where the tests replay it.
set -euo pipefail

here=$(realpath "$(dirname "$0")") build=$(realpath "$1") target=$2 seconds=$3
shift 3
corpus=$build/corpus/$target findings=$here/findings/$target
mkdir -p "$corpus" "$findings"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# clang 14's sanitizers crash at start-up under the wider address randomisation of new kernels.
launcher=(nice)
if setarch -R true 2>/dev/null; then
    launcher+=(setarch -R)
fi

# No input this small has a right to a large allocation.
FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 "${launcher[@]}" "$build/fuzzer" \
    -max_total_time="$seconds" -max_len=4096 -malloc_limit_mb=256 -timeout=30 \
    -report_slow_units=60 -entropic_scale_per_exec_time=1 \
    -dict="$here/dictionaries/$target.dict" -artifact_prefix="$findings/" -print_final_stats=1 \
    "$@" "$corpus" "$here/seeds/$target" "$findings"
