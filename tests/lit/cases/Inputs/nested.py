"""nested.py FOLDER writes programs that nest too deeply in several ways, and one that does not."""

import sys
from pathlib import Path


def function(body="", attributes="", location=""):
    head = f"func.func @main(%a: index) -> index {attributes}"
    return f"{head} {{\n{body}\nreturn %a : index }} {location}"


def applying(expression):
    return function(f"%b = affine.apply affine_map<(d0) -> ({expression})>(%a)")


def aliases(first, around):
    return f"#a0 = {first}\n" + "".join(f"#a{n + 1} = {around % n}\n" for n in range(100_000))


programs = {
    "negations": applying("- " * 100_000 + "d0"),
    "terms": applying(" +\t".join(f"d0 mod {n + 2}" for n in range(100_000))),
    "attributes": aliases("[]", "[#a%d]") + function(attributes="attributes {x = #a100000}"),
    "locations": aliases("loc(unknown)", 'loc("n"(#a%d))') + function(location="loc(#a100000)"),
    "regions": function("scf.execute_region {\n" * 300 + "scf.yield }\n" * 300),
    "allowed": applying("- " * 1000 + "d0"),
}
folder = Path(sys.argv[1])
folder.mkdir()
for name, text in programs.items():
    (folder / f"{name}.mlir").write_text(text)

settings = {
    "keys": "\n" + "a." * 100_000 + "a = 1",
    "pipeline": f"pipeline = '{'builtin.module(' * 500}cse{')' * 500}'",
}
for name, text in settings.items():
    (folder / name).mkdir()
    (folder / name / "program.mlir").write_text(function())
    (folder / name / "case.toml").write_text(text)
