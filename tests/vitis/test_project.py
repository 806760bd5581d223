"""The files that the vendor's tools read. Mocks take the tools' places."""

import json
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from commands import LOCKSTEP, ROOT, run
from projects import ELEMENTS, HERE, TARGETS, Project, layers_case, write_board

MOCKS = [f"VPP={sys.executable} {HERE}/vendor/vpp.py", f"VIVADO=tclsh {HERE}/vendor/vivado.tcl"]


def settings(project, number=0):
    """The values in a connectivity file, by key."""
    found = {}
    text = (project.folder / project.binaries[number]["connectivity"]).read_text()
    for key, value in re.findall(r"(?m)^(\w+)=(.*)$", text):
        found.setdefault(key, []).append(value)
    return found


def links(project, number=0):
    file = project.folder / f"build/hw/{project.binaries[number]['kernel']}.xclbin"
    return json.loads(file.read_text())


@pytest.mark.parametrize("target", TARGETS)
def test_make_links_every_unit_and_a_host_on_xrt(target, tmp_path):
    project = Project(ELEMENTS, target, tmp_path, "--io", "stream")
    project.make(*MOCKS)
    units = sorted(line.split(":")[0] for line in settings(project)["nk"])
    assert sorted(Path(name).stem for name in links(project)["inputs"]) == units
    assert links(project)["platform"].startswith("xilinx_u55c")
    assert len(settings(project)["stream_connect"]) == len(units) - 1 == 8
    assert len({line.split(":")[1] for line in settings(project)["sp"]}) == 8
    assert "libxrt_coreutil" in run("ldd", tmp_path / "build/hw/host")
    assert "output_1: i1 of shape (5, 3)" in run(tmp_path / "build/hw/host", "--help")


def test_movers_copy_their_tensors(tmp_path):
    project = Project(ROOT / "tests/hardware/programs/mixed.mlir", "hls", tmp_path, "--io=stream")
    sizes = {each["name"]: each["bytes"] for each in project.manifest["inputs"]}
    sizes |= {each["name"]: each["bytes"] for each in project.manifest["outputs"]}
    ports = zip(project.binaries[0]["movers"], project.manifest["ports"], strict=True)
    includes = calls = ""
    for mover, port in ports:
        includes += f'#include "vitis/{mover}.cpp"\n'
        calls += f"check({mover}, {sizes[port['tensor']]}, {port['data_bits']}); "
    (tmp_path / "movers.h").write_text(f"{includes}#define CALLS {calls}\n")
    flags = ["-std=c++14", "-I.", "-Ibench/include", "-fsanitize=address"]
    run("g++", *flags, HERE / "check_movers.cc", "-o", "check", folder=tmp_path)
    assert run(tmp_path / "check").count("copied") == 4


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("board", "channel", "dies"), [("u280", "HBM[{}]", ["core:SLR0"]), ("kv260", "HP{}", None)]
)
def test_ports_are_on_the_channels_that_the_estimate_assumes(
    target, board, channel, dies, tmp_path
):
    project = Project(ELEMENTS, target, tmp_path, "--board", board)
    ports = project.manifest["ports"]
    assert settings(project)["sp"] == [
        f"core.{port['name']}:{channel.format(port['channel'])}" for port in ports
    ]
    assert settings(project).get("slr") == dies
    assert settings(project)["defaultFreqHz"] == [f"{project.manifest['clock_mhz']}000000"]


def test_a_kernel_on_several_dies_is_tied_to_none(tmp_path):
    board = tmp_path / "small.toml"
    text = (ROOT / "hw/boards/u55c.toml").read_text()
    board.write_text(re.sub(r"\{ dsp = \d+", "{ dsp = 100", text))
    project = Project(ROOT / "examples/digits", "rtl", tmp_path, "--board", board, "--dsp", 128)
    assert "slr" not in settings(project)
    assert "#   SLR1: " in (tmp_path / project.binaries[0]["connectivity"]).read_text()


def test_a_saved_form_keeps_its_channels_and_its_time_out(tmp_path):
    passes = ["convert-dataflow-to-func", "generate-connectivity=num-hbm-port=1"]
    passes += ["generate-runtime-host-func=timeout-in-ms=77"]
    source, form = ROOT / "tests/lit/streams/Inputs/two-kernels.mlir", tmp_path / "form.mlir"
    run(f"{LOCKSTEP}-opt", source, *(f"--streamtensor-{name}" for name in passes), "-o", form)
    project = Project(form, "rtl", tmp_path / "project")
    assert [binary["timeout_ms"] for binary in project.binaries] == [77, 77]
    assert {line.split(":")[1] for line in settings(project, 1)["sp"]} == {"HBM[0]"}


@pytest.mark.parametrize("flag", ["--io=memory", "--io=stream"])
def test_the_packaged_rtl_is_what_its_description_says(flag, tmp_path):
    project = Project(layers_case(tmp_path / "case"), "rtl", tmp_path / "project", flag, "--dsp=4")
    project.make(*MOCKS, "binaries")
    for binary, listed in zip(project.binaries, project.manifest["kernels"], strict=True):
        kernel = binary["kernel"]
        sources = project.folder / f"build/work-hw/{kernel}.package/sources"
        files = [*sources.glob("*.v"), *sources.glob("*.sv")]
        run("verilator", "--lint-only", "-Wall", "--top-module", kernel, *files)
        roms = re.findall(r'\.File\("(.*?)"\)', "".join(file.read_text() for file in files))
        assert roms and all((sources / rom).is_file() for rom in roms)

        top = (sources / f"{kernel}.v").read_text()
        data = re.findall(r"put +wire \[(\d+):0\] (\w+)_[rwt]data\b", top)
        widths = {bus: int(high) + 1 for high, bus in data}
        description = ElementTree.parse(project.folder / f"vitis/{kernel}.xml")
        buses = {port.get("name"): port for port in description.iter("port")}
        assert {name: int(port.get("dataWidth")) for name, port in buses.items()} == widths
        assert all(bits >= 32 for name, bits in widths.items() if name.startswith("m_axi_"))
        assert [
            (arg.get("port"), int(arg.get("offset"), 16)) for arg in description.iter("arg")
        ] == [(port["prefix"], port.get("base_register", 0)) for port in listed["ports"]]
        commands = (project.folder / f"build/work-hw/{kernel}.xo").read_text()
        assert re.findall(r"-busif (\w+) -clock ap_clk", commands) == list(buses)


@pytest.mark.parametrize("target", TARGETS)
def test_names_stay_text(target, tmp_path):
    name = r"$(error x) */ \"<a&b> [exit] \n#error \\"
    board = write_board(tmp_path / "board.toml", "u55c", name=f'"{name}"', kind='"DDR"')
    program = tmp_path / "program.mlir"
    text = ELEMENTS.read_text().replace("@main", f'@"{name}"')
    program.write_text(text.replace('"decrement"', f'"{name}"'))
    project = Project(program, target, tmp_path / "project", "--board", board)
    project.make(*MOCKS)
    assert settings(project)["sp"][0].endswith(":DDR[0]")
    for description in project.folder.glob("vitis/*.xml"):
        ElementTree.parse(description)


def test_a_board_with_no_platform(tmp_path):
    project = Project(ELEMENTS, "rtl", tmp_path, "--board", ROOT / "tests/lit/rtl/Inputs/slow.toml")
    assert "names no platform; run make PLATFORM=" in project.make(*MOCKS, "binaries", exits=2)
    project.make(*MOCKS, "binaries", "PLATFORM=my boards/one.xpfm")
    assert links(project)["platform"] == "my boards/one.xpfm"


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("platform", '"$(error x)"', "needs only letters"),
        ("host", '"mips"', "needs x86 or aarch64"),
    ],
)
def test_bad_board_keys(key, value, cause, tmp_path):
    board = write_board(tmp_path / "board.toml", "kv260", **{key: value})
    output = run(LOCKSTEP, "estimate", ELEMENTS, "--board", board, exits=2)
    assert re.search(rf"board.toml:\d+:\d+: .*'vitis.{key}' {cause}", output)


@pytest.mark.parametrize("target", TARGETS)
def test_on_chip_ports_make_no_project(target, tmp_path):
    project = Project(ELEMENTS, target, tmp_path, "--memory", "on-chip")
    assert "--memory external" in project.manifest["vitis"]["unavailable"]
    assert project.manifest["vitis"]["unavailable"] in project.make(exits=2)
