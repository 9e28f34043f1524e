#!/bin/bash
# Prints the oldest and the newest CUDA version that suit this machine's driver and GPUs, as in
# "12.0 12.4". Without a driver it prints nothing.
set -euo pipefail

# nvidia-smi can hang on a faulty GPU.
ask_smi() {
    timeout 30 nvidia-smi "$@" 2>/dev/null || true
}

version_from_smi() {
    ask_smi | sed -nE 's/.*CUDA (UMD )?Version *: *([0-9]+\.[0-9]+).*/\2/p' | tail -n 1
}

# Containers often have the driver's library and not its programs.
version_from_library() {
    local folder
    folder=$(mktemp -d)
    cc -x c - -o "$folder/ask" -ldl 2>/dev/null <<'END' && "$folder/ask"
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    int (*get_version)(int *) = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    if (get_version && get_version(&version) == 0 && version)
        printf("%d.%d\n", version / 1000, version % 1000 / 10);
}
END
    rm -rf "$folder"
}

newest=$(version_from_smi)
[[ $newest ]] || newest=$(version_from_library)
[[ $newest ]] || exit 0

# Capabilities are in tenths, in ascending order, so the newest GPU sets `oldest` last.
oldest=12.0
while read -r capability; do
    if ((capability < 75 && ${newest%.*} > 12)); then
        newest=12.9 # CUDA 13 does not compile for Maxwell, Pascal or Volta
    elif ((capability >= 100)); then
        oldest=12.8 # the first to compile for Blackwell
    fi
done < <(ask_smi --query-gpu=compute_cap --format=csv,noheader |
    sed -nE 's/^([0-9]+)\.([0-9])$/\1\2/p' | sort -n)

echo "$oldest $newest"
