"""The HTML report, as headless Chromium draws it."""

import html
import json
import re
import subprocess

import pytest

import lockstep

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
PROGRAM = f"""func.func @main(%x: tensor<6x40xi32>, %y: tensor<6x40xi32>) -> tensor<6x40xi32> {{
  %z = arith.addi %x, %y : tensor<6x40xi32> loc("{HOSTILE}")
  return %z : tensor<6x40xi32>
}}"""
PROBE = """<script>addEventListener("error", (event) => (window.failure = event.message))</script>
<script type="module">
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);
const answer = JSON.stringify(window.failure ?? (() => { %s })());
document.body.replaceChildren(document.createElement("output"));
document.body.firstChild.textContent = answer;
</script>"""


def ask(page, question):
    """Gives what a function with that body returns once the page is drawn, or the page's error."""
    probed = page.with_name("probed.html")
    probed.write_text(page.read_text() + PROBE % question)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={page.parent}/browser"]
    command = ["chromium", *flags, "--dump-dom", probed.as_uri()]
    drawn = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(html.unescape(re.search("<output>(.*)</output>", drawn)[1]))


def test_a_finding_shows_its_pass_its_ir_and_its_error(tmp_path):
    (tmp_path / "p.mlir").write_text(PROGRAM)
    (tmp_path / "after.mlir").write_text(PROGRAM.replace("addi", "ori"))
    page = tmp_path / "report.html"
    x = [[1 if (row, column) == (2, 7) else 2 for column in range(40)] for row in range(6)]
    report = lockstep.check(
        tmp_path / "p.mlir",
        [x, [[1] * 40] * 6],
        against=tmp_path / "after.mlir",
        report=page,
        output=tmp_path / "found",
    )
    assert "drawings" not in report
    seen = ask(
        page,
        """const [canvas] = all("canvas");
        const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data;
        const hot = [...pixels.keys()].filter((at) => at % 4 == 3 && pixels[at]);
        return [texts("h1 b"), texts(".gone"), texts(".new"), hot.map((at) => at >> 2),
                all("img").length, texts(".blame p")];""",
    )
    verdict, [gone], [new], hot, images, lines = seen
    assert (verdict, hot, images) == (["disagree"], [2 * 40 + 7], 0)
    assert "arith.addi" in gone
    assert "arith.ori" in new
    assert any(HOSTILE in line for line in lines)


def test_hardware_shows_its_graph_its_timeline_and_its_resources(root, tmp_path):
    page = tmp_path / "report.html"
    estimate = lockstep.estimate(root / "examples/digits", dsp=32, report=page).estimate
    tasks, depths, rows, resources, found, chosen = ask(
        page,
        """const seen = [texts(".task title"), texts(".graph .stream + text"),
                         all(".timeline .row").length, texts(".resources tr:nth-child(2) td")];
        const [search] = all("input");
        search.value = "MATMUL";
        search.oninput();
        return [...seen, texts(".timeline .row title"), texts(".chosen title")];""",
    )
    assert tasks == [task.name for task in estimate.tasks]
    assert sorted(map(int, depths)) == sorted(fifo.depth for fifo in estimate.fifos)
    assert rows == len(tasks)
    assert resources[:3] == ["DSPs", str(estimate.resources.dsp), "8,304"]
    assert found == [name for name in tasks if "matmul" in name]
    assert chosen == ["matmul"]


def test_a_sweep_is_plotted_with_its_front(root, tmp_path):
    page = tmp_path / "report.html"
    vary = {"dsp": [8, 32], "memory": ["external", "on-chip"]}
    points = lockstep.sweep(root / "examples/digits", vary, report=page).points
    drawn, front = ask(page, 'return [all("circle").length, texts("circle.busy title")];')
    assert drawn == 4
    expected = [f"{point.cycles:,} cycles" for point in points if "dsp" in point.fronts]
    assert sorted(re.search(r"[\d,]+ cycles", each)[0] for each in front) == sorted(expected)


def test_a_refusal_is_shown_and_no_other_file_is_replaced(tmp_path):
    program, page = tmp_path / "p.mlir", tmp_path / "report.html"
    program.write_text("func.func @")
    for _ in range(2):
        with pytest.raises(lockstep.InputError, match=r"p\.mlir:1"):
            lockstep.check(program, report=page)
    assert "p.mlir:1" in ask(page, 'return texts("p.bad")[0];')
    with pytest.raises(lockstep.InputError, match="no report"):
        lockstep.check(program, report=program)
    assert program.read_text() == "func.func @"
