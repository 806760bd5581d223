"""Turns the models of other frameworks into case folders.

Each importer brings its model to torch-mlir's `torch` dialect. `lowering` takes that to the text of a program, and
`case_folder` writes it beside its tensors.
"""
