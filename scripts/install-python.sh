#!/bin/bash
# usage: install-python.sh FOLDER REQUIREMENTS
# Makes FOLDER a virtual environment with those packages, unless it is one already.
set -euo pipefail

folder=$1
requirements=$2
installed=$folder/requirements.txt

# Builds in other folders share this one.
mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9

# An upgrade of the system's Python leaves the files in place and the packages out of reach.
if cmp -s "$requirements" "$installed" && "$folder/bin/python" -c 'import pytest' 2>/dev/null; then
    exit
fi

"$(dirname "$0")/packages.sh" install python
echo "Installing the Python test tools into $folder"
"$("$(dirname "$0")/find-python.sh" 3.11)" -m venv --clear "$folder"
"$folder/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    --requirement "$requirements"
cp "$requirements" "$installed"
