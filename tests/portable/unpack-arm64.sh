#!/bin/bash
# usage: unpack-arm64.sh FOLDER PACKAGE...
# Unpacks the arm64 builds of Debian's packages, and of all that they depend on, in FOLDER. apt works
# on a state of its own, so this needs no root and the machine gains no architecture.
set -euo pipefail

folder=$(realpath -m "$1")
shift
[[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || exit 0

state=$folder/apt
rm -rf "$folder"
mkdir -p "$state"/{lists,archives}/partial "$folder/usr/lib"
ln -s usr/lib "$folder/lib"
touch "$state/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
    -o APT::Sandbox::User=root -o "Dir::State=$state" -o "Dir::State::status=$state/status"
    -o "Dir::Cache=$state")

# One unreachable source fails the update, though the others may have all that is needed.
"${apt[@]}" update || true
"${apt[@]}" install --download-only --no-install-recommends "$@"
for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$folder"
done
rm -rf "$state"

# An absolute link would lead out to this machine's own files.
find "$folder" -type l -lname '/*' | while IFS= read -r link; do
    ln -sfn "$folder$(readlink "$link")" "$link"
done
echo "$*" >"$folder/packages"
