#!/bin/bash
# usage: deploy/bundle.sh BUILD PREFIX
# Installs the programs with the libraries they take from the active conda environment, so that
# PREFIX needs only glibc. BUILD is configured with -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib'.
set -euo pipefail
build=$1 prefix=$2

cmake --install "$build" --prefix "$prefix" --component programs --strip
mkdir -p "$prefix/lib"
ldd "$build"/bin/* | grep -o "$CONDA_PREFIX/[^ ]*" | sort -u | xargs cp -L -t "$prefix/lib"
"$STRIP" --strip-unneeded "$prefix"/lib/*
cp -L "$CONDA_PREFIX/ssl/cacert.pem" "$prefix/share"
