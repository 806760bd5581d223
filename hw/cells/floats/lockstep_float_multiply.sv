// IEEE 754 a * b in each lane, after Latency cycles with enable_i high.
module lockstep_float_multiply #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 3   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Steps       = 8;
  localparam int Precision   = FractionBits + 1;
  localparam int ScaleBits   = ExponentBits + 2;
  localparam int ProductBits = 3 + ScaleBits + 2 * Precision;

  logic [Lanes*ProductBits-1:0] product_q;
  lockstep_float_product #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_product (.clk_i, .enable_i, .a_i, .b_i, .product_o(product_q));

  // More zeros take two subnormal factors, whose product never moves left.
  lockstep_float_round #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(2 * Precision), .MostZeros(Precision), .CanUnderflow(1),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(product_q), .result_o);
endmodule
