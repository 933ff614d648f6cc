#!/usr/bin/env bash
# usage: cmake/deploy-tools.sh [BUILD]
# Installs what the deploy tests run: Debian's packages, and conda-forge's in BUILD/deploy-tools,
# where the tests look first.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
tools=$(realpath -m "${1:-build}")/deploy-tools
list=$here/../tests/deploy/tools.yml

"$here/debian-packages.sh" deploy
cmp -s "$list" "$tools/installed.yml" && exit 0
if ! command -v micromamba >/dev/null; then
  echo "$0 needs micromamba on the PATH, to install from conda-forge" >&2
  exit 1
fi

echo "Installing the deploy tests' programs from conda-forge in $tools"
rm -rf "$tools"
micromamba create --quiet --yes --no-rc --prefix "$tools/env" --file "$list"
# Links, so that the environment's Python and OpenSSL hide nobody else's.
mkdir "$tools/bin" "$tools/python"
ln -sr "$tools"/env/bin/{etcd,grpcurl,helm,kube-apiserver,kubectl} "$tools/bin"
# PyYAML works without its compiled part, and so in whichever interpreter CMake picks.
yaml=$("$tools/env/bin/python" -I -c 'import yaml; print(yaml.__path__[0])')
ln -sr "$yaml" "$tools/python"
cp "$list" "$tools/installed.yml"
