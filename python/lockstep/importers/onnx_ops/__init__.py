"""Takes an ONNX graph apart, node by node, into steps of static shape.

`converter` decides what becomes of each node. A step is a node that torch-mlir is known to lower
rightly, or a few linalg ops from `linalg`. The other modules hold the rules for families of ops,
and `assembly` makes the program.
"""
