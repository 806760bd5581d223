lockstep_room(sim . lockstep_ir)
