include "compiler/PassBase.td"

defvar targetOption = Option<"target", "target", "std::string", "", "The path">;

def RunSchedule : LockstepPass<"run-schedule", ["mlir::transform::TransformDialect"]> {
  let summary = "Run the transform script of a file on the program";
  let description = [{
    Runs its `@__transform_main`, unless the file is for other targets. Exact if that only holds
    `transform.lockstep.schedule`, and otherwise taken to reorder.
  }];
  let options = [targetOption, Option<"file", "file", "std::string", "", "The schedule">];
}

def PlaceSchedules : LockstepPass<"place-schedules"> {
  let summary = "Give the ops the choices that `transform.lockstep.schedule` has recorded for them";
  let description = [{
    Expects the entry's generics as the target will plan them. Refuses a choice for an op that is not
    there. Exact.
  }];
  let options = [targetOption];
}
