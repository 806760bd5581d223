#!/bin/sh
# mlir-opt with a pass `mine`, which does what the upstream pass $MINE does.
for word; do
  shift
  set -- "$@" "$(printf '%s\n' "$word" | sed "/^--pass-pipeline/s/mine/$MINE/")"
done
exec mlir-opt "$@"
