// The first two steps of a cell that needs normal operands. A lane of normal_o is {nan, infinite,
// sign, scale, significand}: the scale is a signed biased exponent of ExponentBits + 2 bits, and
// the significand has its top bit set unless it is zero.
module lockstep_float_normalize #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 2,  // these two are the whole cell's
  parameter int Steps        = 2
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  output logic [Lanes*(6+ExponentBits+FractionBits)-1:0] normal_o
);
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int ScaleBits   = ExponentBits + 2;
  localparam int CountBits   = $clog2(FractionBits);
  localparam int CountedBits = CountBits + Bits;
  localparam int NormalBits  = 4 + ScaleBits + FractionBits;

  function automatic logic [NormalBits-1:0] shift(input logic [CountedBits-1:0] state);
    logic [CountBits-1:0]    zeros;
    logic                    sign;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    {zeros, sign, exponent, fraction} = state;
    if (exponent == '0) shift = {2'b00, sign, -(ScaleBits'(zeros)), fraction << zeros, 1'b0};
    else shift = {&exponent && fraction != '0, &exponent, sign, 2'b00, exponent, 1'b1, fraction};
  endfunction

  logic [Lanes*CountedBits-1:0] counted_q;
  lockstep_float_count_zeros #(
    .Width(Bits), .Counted(FractionBits), .CountBits(CountBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps), .Step(0)
  ) u_count (.clk_i, .enable_i, .data_i(a_i), .data_o(counted_q));

  logic [Lanes*NormalBits-1:0] normal_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      normal_d[i*NormalBits+:NormalBits] = shift(counted_q[i*CountedBits+:CountedBits]);
  lockstep_cut #(.Width(Lanes * NormalBits), .Latency(Latency), .Steps(Steps), .Step(1))
      u_normal (.clk_i, .enable_i, .data_i(normal_d), .data_o(normal_o));
endmodule
