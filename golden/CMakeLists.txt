lockstep_room(golden . lockstep_interp lockstep_compiler lockstep_sim)
