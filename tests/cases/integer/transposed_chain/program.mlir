// The second product reads the first in another order than it was written. The sums wrap.
func.func @main(%a: tensor<6x10xi16>, %b: tensor<10x8xi16>, %c: tensor<6x5xi16>) -> tensor<8x5xi16> {
  %zero = arith.constant 0 : i16
  %first_empty = tensor.empty() : tensor<6x8xi16>
  %first_start = linalg.fill ins(%zero : i16) outs(%first_empty : tensor<6x8xi16>) -> tensor<6x8xi16>
  %first = linalg.matmul ins(%a, %b : tensor<6x10xi16>, tensor<10x8xi16>) outs(%first_start : tensor<6x8xi16>) -> tensor<6x8xi16>
  %turned_empty = tensor.empty() : tensor<8x6xi16>
  %turned = linalg.transpose ins(%first : tensor<6x8xi16>) outs(%turned_empty : tensor<8x6xi16>) permutation = [1, 0]
  %second_empty = tensor.empty() : tensor<8x5xi16>
  %second_start = linalg.fill ins(%zero : i16) outs(%second_empty : tensor<8x5xi16>) -> tensor<8x5xi16>
  %second = linalg.matmul ins(%turned, %c : tensor<8x6xi16>, tensor<6x5xi16>) outs(%second_start : tensor<8x5xi16>) -> tensor<8x5xi16>
  return %second : tensor<8x5xi16>
}
