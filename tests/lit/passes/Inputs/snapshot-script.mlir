func.func @main(%x: i32) -> i32 {
  return %x : i32
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_registered_pass "snapshot-op-locations" with options = {"filename" = "written"}
      to %function : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}
