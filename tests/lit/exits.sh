#!/bin/sh
# Usage: exits.sh CODE COMMAND...
expected=$1
shift
"$@" 2>&1
found=$?
if [ "$found" -ne "$expected" ]; then
  echo "expected exit code $expected, found $found" >&2
  exit 1
fi
