#!/bin/bash
# usage: find-python.sh OLDEST
# Prints the first Python on PATH that is of version OLDEST or later and can make a virtual
# environment. RHEL and Ubuntu keep an old python3, and give newer ones their version as a name.
set -euo pipefail

for python in python3 python3.{14..11}; do
    if "$python" -c "import ensurepip, sys; assert sys.version_info >= (${1/./, })" 2>/dev/null; then
        echo "$python"
        exit
    fi
done
exit 1
