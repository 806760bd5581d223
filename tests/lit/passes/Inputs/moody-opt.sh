#!/bin/sh
# mlir-opt with one more pass, which outlasts any test's timeout.
case "$*" in *'(sleep)'*) sleep 60 ;; esac
mlir-opt "$@"
