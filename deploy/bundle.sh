#!/bin/bash
# usage: deploy/bundle.sh BUILD PREFIX
# Installs the programs with the libraries they take from the active conda environment, so that
# PREFIX needs only Debian 12's glibc. BUILD is configured with
# -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib'.
set -euo pipefail
here=$(dirname "$0") build=$1 prefix=$2

cmake --install "$build" --prefix "$prefix" --component programs --strip
mkdir -p "$prefix/lib"
ldd "$build"/bin/{rulecov,rulecov-server} | grep -o "$CONDA_PREFIX/[^ ]*" | sort -u |
  xargs cp -L -t "$prefix/lib"
"$STRIP" --strip-unneeded "$prefix"/lib/*.so*
cp -L "$CONDA_PREFIX/ssl/cacert.pem" "$prefix/share"
install -D "$here/self-check.sh" "$prefix/libexec/self-check"
python3 "$here/symbol_versions.py" "$prefix"
