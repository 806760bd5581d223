"""Breaks each of the vendor's rules in a compiled folder, and expects its message and its place."""

import re
import shutil

import pytest
from commands import LOCKSTEP, ROOT, run
from projects import HERE, Project

PROGRAM = ROOT / "tests/hardware/programs/mixed.mlir"
SOURCE, LINKS = "vitis/sample.cpp", "vitis/sample.cfg"
KERNEL, ITS_LINKS = "kernels/kernel_main.cpp", "vitis/kernel_main.cfg"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = Project(PROGRAM, "hls", tmp_path_factory.mktemp("rules")).folder
    shutil.copy(HERE / "sample/sample.cpp.in", folder / SOURCE)
    shutil.copy(HERE / "sample/sample.cfg", folder / LINKS)
    return folder


def expect(whole, tmp_path, name, pattern, replacement, rule, cause):
    """The message is at the `@` in the replacement, or else at the text after an `@` in `cause`."""
    folder = shutil.copytree(whole, tmp_path / "edited")
    text, count = re.subn(pattern, replacement, (folder / name).read_text(), count=1)
    assert count == 1, f"{name} no longer has '{pattern}'"
    cause, _, anchor = cause.partition(" @")
    line = text.count("\n", 0, text.index(anchor or "@")) + 1
    (folder / name).write_text(text.replace("@", ""))
    output = run(LOCKSTEP, "check", PROGRAM, "--compiled", folder, exits=2)
    assert f"{folder / name}:{line}: " in output
    assert cause in output and f"[{rule}]" in output


def test_the_unbroken_folder_passes(whole):
    assert "agree, exactly" in run(LOCKSTEP, "check", PROGRAM, "--compiled", whole)


# fmt: off
BREAKS = [
    (SOURCE, r"  skim\(spare", r"@if (true) \g<0>", "dataflow_c1", "this starts with 'if'"),
    (SOURCE, r"  skim\(spare\);", "@for (;;) { skim(spare); }", "dataflow_c1", "starts with 'for'"),
    (SOURCE, r"  skim\(spare\);", "@return;", "dataflow_c1", "this starts with 'return'"),
    (SOURCE, r"  skim\(spare\);", "@out.write(0);", "dataflow_c1", "this starts with 'out'"),
    (SOURCE, r"  skim\(spare\)", "@peek(spare)", "dataflow_c1", "and 'peek' is not"),
    (SOURCE, r"  skim\(spare\)", "@skim(spare + 1)", "dataflow_c1", "an expression for 'source'"),
    (SOURCE, "  tile block;", "@static tile block;", "dataflow_c1", "'block' is static"),
    (SOURCE, "  tile block;", "@tile block = {};", "dataflow_c1", "'block' gets a value"),
    (SOURCE, "#pragma HLS DATAFLOW", "", "dataflow_c1", 'outside any dataflow region @words("'),
    (SOURCE, r"  skim\(spare\)", "@load(spare, words)", "dataflow_c2", "may have one writer"),
    (SOURCE, r"  skim\(spare\)", "@fill(words, block)", "dataflow_c2", "may have one reader"),
    (SOURCE, r"  load\(source, words\);", "", "dataflow_c2", "'words' has no writer @words(\""),
    (SOURCE, r"  drain<1>.*", "", "dataflow_c2", "'block' has no reader @tile block;"),
    (SOURCE, r"  skim\(spare\)", "@skim(source)", "dataflow_c2", "argument 'source' may have one"),
    (SOURCE, "bundle=second", "bundle=first", "dataflow_c2", "bundle 'first' may @skim(spare)"),
    (SOURCE, r"(  fill\(.*\n)(  drain.*\n)", r"@\2\1", "dataflow_c3",
     "reads 'block' before 'fill'"),
    (SOURCE, "#define ROWS", r"@ap_int<0> none;\n\g<0>", "width_c1", "1 to 1024 bits, and has 0"),
    (SOURCE, "ap_uint<256>", "@ap_uint<1025>", "width_c1", "1 to 1024 bits, and has 1025"),
    (SOURCE, "typedef ap_uint<256>", "#define AP_INT_MAX_W 2048\n@typedef ap_uint<2048>",
     "width_c1", "define AP_INT_MAX_W before"),
    (SOURCE, "^", "@#define AP_INT_MAX_W 4097\n", "width_c1", "may be at most 4096"),
    (SOURCE, "(?s)^(.*)<256>", r"#define AP_INT_MAX_W 2048\n\1<2048>", "width_c2",
     "'source' has 2048 @void transpose"),
    (SOURCE, "ap_uint<256>", "hls::vector<float, 3>", "width_c2",
     "'source' has 96 @void transpose"),
    (SOURCE, "factor=8", "@factor=9", "partition_c1", "factor 9 is more than the 8 elements"),
    (SOURCE, "dim=2", "@dim=0", "partition_c1", "the 4 elements in dimension 1 of 'block'"),
    (SOURCE, "dim=2", "@dim=3", "partition_c1", "dim=3 is no dimension of 'block', which has 2"),
    (SOURCE, "factor=8", "@", "partition_c1", "needs a factor"),
    (SOURCE, "type=cyclic", "@complete", "partition_c1", "takes no factor"),
    (SOURCE, "type=cyclic", "@type=round", "partition_c1", "and not 'round'"),
    (SOURCE, "variable=block", "@variable=source", "partition_c1", "'source' is an AXI master"),
    (SOURCE, "variable=words", "@variable=wurds", "directive_c1", "'wurds', which is not declared"),
    (SOURCE, "port=target", "@port=goal", "directive_c1", "'store' has no argument 'goal'"),
    (SOURCE, "depth=4", "@depth=0", "directive_c2", "needs depth to be at least 1"),
    (SOURCE, "II = 1", "@II = -1", "directive_c2", "needs II to be at least 1"),
    (SOURCE, "factor=8", "@factor=0", "directive_c2", "needs factor to be at least 1"),
    (LINKS, "nk=store", "@nk=load", "link_c1", "no source defines an extern \"C\" kernel 'load'"),
    (LINKS, "transpose:1", "@transpose:2", "link_c1", "makes 2 compute units, and names 1"),
    (LINKS, "slr=front", "@slr=back", "link_c1", "no 'nk' line makes a compute unit 'back'"),
    (LINKS, "front.spare", "@front.other", "link_c1", "has no m_axi port 'other'"),
    (LINKS, "store_1.in", "@store_1.target", "link_c1", "has no axis port 'target'"),
    (LINKS, "front.spare", "@front.source", "link_c2", "'front.source' is connected twice"),
    (LINKS, "sp=front.spare.*", "", "link_c2", "no 'sp' line connects 'front.spare' @nk=trans"),
    (LINKS, "stream_connect.*", "", "link_c2", "line connects 'front.out' @nk=transpose"),
    (LINKS, "front.out:store_1.in", "@store_1.in:front.out", "link_c3", "is never written"),
    (LINKS, ":store_1.in", "@:front.out", "link_c3", "cannot feed its own stream"),
    # The same in what the emitter wrote.
    (KERNEL, r"  task_sum\(.*\n", r"\g<0>@\g<0>", "dataflow_c2",
     "and has 'task_sum' and 'task_sum'"),
    (KERNEL, r"(  task_\w+_fill\([^;]*;\n)(  task_\w+_drain\([^;]*;\n)", r"@\2\1", "dataflow_c3",
     "only a stream may lead back"),
    (KERNEL, r"cyclic factor=\d+", "@cyclic factor=999", "partition_c1", "factor 999 is more than"),
    (KERNEL, r"(?m)^(extern .*<int32_t), \d+", r"@\1, 64", "width_c2", "has 2048"),
    (ITS_LINKS, "core.read", "@core.raed", "link_c1", "'kernel_main' has no m_axi port 'raed"),
]
# fmt: on


@pytest.mark.parametrize("broken", BREAKS, ids=[f"{row[3]}-{n}" for n, row in enumerate(BREAKS)])
def test_a_broken_rule(whole, tmp_path, broken):
    expect(whole, tmp_path, *broken)


@pytest.mark.parametrize("remains", [None, "", "nk=kernel_main:1:core\n"])
def test_a_kernel_needs_its_connectivity(whole, tmp_path, remains):
    folder = shutil.copytree(whole, tmp_path / "edited")
    (folder / ITS_LINKS).unlink()
    if remains is not None:
        (folder / ITS_LINKS).write_text(remains)
    output = run(LOCKSTEP, "check", PROGRAM, "--compiled", folder, exits=2)
    assert "'nk' line for 'kernel_main'" in output and "[link_c2]" in output
