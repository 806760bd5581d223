lockstep_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Shared)
lockstep_tablegen(cpu/Passes.td Passes.h.inc -gen-pass-decls -name Cpu)
lockstep_tablegen(hardware/TensorPasses.td TensorPasses.h.inc -gen-pass-decls -name Tensor)
lockstep_tablegen(hardware/StreamPasses.td StreamPasses.h.inc -gen-pass-decls -name Stream)

lockstep_room(compiler . lockstep_ir)
