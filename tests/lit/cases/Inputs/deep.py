"""Prints a program whose regions nest 250 deep."""

print("//", "(" * 300)
print(f'func.func @main(%x: i32) -> i32 attributes {{note = "\\"{"[" * 300}"}} {{')
for level in range(250):
    print(f"%v{level} = scf.execute_region -> i32 {{")
print("%v250 = arith.addi %x, %x : i32")
for level in range(250, 0, -1):
    print(f"scf.yield %v{level} : i32 }}")
print("return %v0 : i32 }")
