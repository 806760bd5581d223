import gc
import os
import shutil

import numpy as np
import pytest
from mlir_programs import program, sum_text, weighted

import lockstep


def test_a_missing_program_is_named():
    with pytest.raises(lockstep.InputError) as caught:
        lockstep.load("no/such/case")
    assert caught.value.location == "no/such/case"


def test_text_or_a_model_in_place_of_a_path_gets_a_hint():
    with pytest.raises(lockstep.InputError, match="Module.parse"):
        lockstep.check(sum_text() * 100)
    with pytest.raises(TypeError, match="from_torch"):
        lockstep.check(object())


def test_load_gives_the_place_of_a_mistake(tmp_path):
    file = tmp_path / "bad.mlir"
    file.write_text(sum_text().replace("%a, %b :", "%a, %c :"))
    with pytest.raises(lockstep.InputError) as caught:
        lockstep.load(file)
    assert (caught.value.kind, caught.value.location) == ("bad-input", f"{file}:2:25")
    assert "undeclared" in caught.value.diagnostics[0].message


def test_a_created_program_owns_its_folder():
    created = program("")
    folder = created.path
    assert folder.exists()
    del created
    gc.collect()
    assert not folder.exists()


def test_signature_and_tensors(root):
    digits = lockstep.load(root / "examples/digits")
    (given,), (expected,) = digits.inputs, digits.expected
    np.testing.assert_array_equal(given, np.load(digits.path / "input_0.npy"))
    np.testing.assert_array_equal(expected, np.load(digits.path / "output_0.npy"))
    assert [each.shape for each in digits.signature.inputs] == [given.shape]
    assert program(sum_text("?x")).inputs == [None, None]
    assert str(program(sum_text("?x")).signature.outputs[0]) == "tensor<?xf32>"


def test_saving_replaces_a_case_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    saved = weighted().save(tmp_path)
    assert lockstep.check(saved.save(tmp_path), paths="interp").verdict == "agree"
    program(sum_text()).save(tmp_path)
    assert sorted(os.listdir(tmp_path)) == ["notes.txt", "program.mlir"]


def test_saving_spares_files_of_no_case(tmp_path):
    (tmp_path / "weights.safetensors").write_text("mine")
    for case in (weighted(), program(sum_text())):
        with pytest.raises(lockstep.InputError, match="no case"):
            case.save(tmp_path)
    assert os.listdir(tmp_path) == ["weights.safetensors"]
    assert (tmp_path / "weights.safetensors").read_text() == "mine"


def test_saving_follows_no_link_out_of_a_case(tmp_path):
    case = program(sum_text()).save(tmp_path / "case")
    (tmp_path / "other").write_text("private")
    (case.path / "input_0.bin").symlink_to(tmp_path / "other")
    with pytest.raises(lockstep.InputError, match="leads out"):
        case.save(tmp_path / "copy")


def test_any_file_name_works(tmp_path, root, monkeypatch):
    name = os.fsdecode(b"--odd [a,b] \xff")
    shutil.copytree(root / "examples/digits", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert lockstep.check(name, paths="interp", sets=0)
