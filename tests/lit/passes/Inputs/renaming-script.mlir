// The script changes the name of the pass that it is about to apply.
func.func @main(%x: i32) -> i32 {
  return %x : i32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %self = transform.structured.match ops{["transform.apply_registered_pass"]} in %root : (!transform.any_op) -> !transform.any_op
    %name = transform.param.constant "snapshot-op-locations" -> !transform.any_param
    transform.annotate %self "pass_name" = %name : !transform.any_op, !transform.any_param
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_registered_pass "cse" with options = {"filename" = "written"}
      to %function : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
