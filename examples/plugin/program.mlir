// Each row's mean, and the square of it.
func.func @main(%rows: tensor<6x4xi8>) -> (tensor<6xi32>, tensor<6xi32>) {
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  %empty = tensor.empty() : tensor<6xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<6xi32>) -> tensor<6xi32>
  %sums = linalg.reduce ins(%rows : tensor<6x4xi8>) outs(%zeros : tensor<6xi32>) dimensions = [1]
    (%value: i8, %sum: i32) {
      %wide = arith.extsi %value : i8 to i32
      %next = arith.addi %sum, %wide : i32
      linalg.yield %next : i32
    }
  %means = linalg.map ins(%sums : tensor<6xi32>) outs(%empty : tensor<6xi32>)
    (%sum: i32, %unused: i32) {
      %mean = arith.divsi %sum, %four : i32
      linalg.yield %mean : i32
    }
  %squares = arith.muli %means, %means : tensor<6xi32>
  return %means, %squares : tensor<6xi32>, tensor<6xi32>
}
