lockstep_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Shared)
lockstep_tablegen(cpu/Passes.td Passes.h.inc -gen-pass-decls -name Cpu)
lockstep_tablegen(hardware/Passes.td Passes.h.inc -gen-pass-decls -name Hardware)

lockstep_room(compiler . lockstep_ir)
