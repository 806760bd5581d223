include "compiler/PassBase.td"

def MapIntrinsics : LockstepPass<"map-intrinsics"> {
  let summary = "Compute linalg ops with the intrinsics whose meanings fit them";
  let description = [{
    Expects `linalg.generic`. For a CPU an op becomes loops that call a function that computes the
    meaning; for hardware, an op with the instruction's tile. Refuses a program in which none of
    the files' intrinsics is used. Exact on integers. On floats it reorders. See docs/intrinsics.md.
  }];
  let options = [
    ListOption<"files", "files", "std::string", "Files of declarations">,
    Option<"target", "target", "std::string", "\"interp\"", "The path; interp takes every declaration">,
    ListOption<"builtIns", "built-ins", "std::string", "Families of built-in instructions">,
    Option<"sparesWeights", "spare-weights", "bool", "false",
           "Give no built-in a product with constant weights, which a kernel does better">
  ];
}
