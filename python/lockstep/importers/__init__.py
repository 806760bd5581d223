"""Turns the models of other frameworks into case folders.

`lowering` takes torch-mlir's `torch` dialect to the text of a program, and `case_folder` writes
it beside its tensors.
"""
