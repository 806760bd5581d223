import numpy as np
import pytest

import lockstep


@pytest.fixture
def products(root):
    return root / "tests/lit/trials/Inputs/products.mlir"


@pytest.fixture
def fmulx(root):
    return root / "tests/lit/trials/Inputs/fmulx.mlir"


def test_a_report_lists_uses_and_warnings(products, fmulx):
    report = lockstep.check(products, paths=["interp", "aarch64"], intrinsics=fmulx, sets=1)
    mapped, compiled = report.intrinsics
    assert report and (mapped.path, mapped.implementation, mapped.samples) == ("interp", None, None)
    assert (compiled.name, compiled.calls, compiled.built_in) == ("mul4", 4, False)
    assert compiled.implementation == "llvm.aarch64.neon.fmulx.v4f32" and compiled.samples > 100
    assert "mul4(0, inf) gives 2" in report.warnings[0]


def test_compile_warns_and_keeps_the_assembly(products, fmulx):
    with pytest.warns(UserWarning, match="special values"):
        multiply = lockstep.compile(
            products, "aarch64", intrinsics=[fmulx], features=["+dotprod", "-sve"], keep=True
        )
    assert multiply.report.intrinsics[0].name == "mul4"
    assert multiply.manifest["options"]["features"] == "+dotprod,-sve"
    assert any("fmulx" in file.read_text() for file in multiply.folder.rglob("*.s"))
    assert (multiply(np.zeros(16, np.float32), np.full(16, np.inf, np.float32)) == 2).all()


def test_a_wrong_implementation_is_blamed(products, fmulx, tmp_path):
    wrong = tmp_path / "wrong.mlir"
    wrong.write_text(fmulx.read_text().replace("neon.fmulx", "neon.fmax"))
    report = lockstep.check(products, paths="aarch64", intrinsics=wrong, output=tmp_path / "found")
    assert not report and report.blame.intrinsic == "mul4"
    with pytest.raises(lockstep.RunError, match="'mul4' differs from its meaning") as error:
        lockstep.compile(products, "aarch64", intrinsics=wrong)
    assert error.value.kind == "disagree"
