#!/bin/bash
# Prints a C file that holds the given files' text, as kernels/embedded.h declares it.
set -euo pipefail

echo '#include "kernels/embedded.h"'
index=0
for file in "$@"; do
    # Octal escapes carry any byte, and no trigraph can form among them.
    echo "static const char text_$((index++))[] = \"\""
    od -An -v -to1 "$file" | sed 's/ /\\/g; s/.*/"&"/'
    echo ';'
done

echo 'const struct embedded_file embedded_files[] = {'
index=0
for file in "$@"; do
    echo "{\"$file\", text_$((index++))},"
done
echo '};'
echo "const size_t embedded_file_count = $#;"
