import gc

import pytest

import lockstep


def test_a_missing_program_is_named():
    with pytest.raises(lockstep.InputError) as caught:
        lockstep.load("no/such/case")
    assert caught.value.location == "no/such/case"


def test_a_created_program_owns_its_folder():
    program = lockstep.Program.create(lambda folder: (folder / "program.mlir").write_text(""))
    folder = program.path
    assert folder.exists()
    del program
    gc.collect()
    assert not folder.exists()
