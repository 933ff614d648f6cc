#!/bin/bash
# usage: self-check PREFIX
# Starts the server that is installed in PREFIX, and scores an example through it on loopback.
set -euo pipefail
prefix=$1
expected="3 2, 2 1, 3 3, 1 3, 3 1, 3 0, "

# Its input ends with this script, and then so does the server.
coproc server { exec "$prefix/bin/rulecov-server" --listen=127.0.0.1:0 --exit-with-stdin; }
if ! read -r -t 60 -u "${server[0]:-}" _ _ address; then
  echo "self-check: the server did not start" >&2
  exit 1
fi

counts=$(timeout 60 "$prefix/bin/rulecov" score "$prefix/share/rulecov/examples/greenhouse" \
  --server="$address" --format=tsv | awk 'NR > 1 { printf "%s %s, ", $1, $2 }')
if [ "$counts" != "$expected" ]; then
  echo "self-check: the counts are ${counts%, } instead of ${expected%, }" >&2
  exit 1
fi
echo "self-check: the server starts and scores"
