// Whether a is of one of the Classes, in each lane, after Latency cycles with enable_i high.
module lockstep_float_classify #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Classes      = 8,  // a sum of 1 for zero or subnormal, 2 normal, 4 infinite, 8 NaN
  parameter int Lanes        = 1,
  parameter int Latency      = 1   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  output logic [Lanes-1:0]                               result_o
);
  localparam int Bits = 1 + ExponentBits + FractionBits;

  function automatic logic classify(input logic [Bits-1:0] a);
    logic                    unused_sign;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    {unused_sign, exponent, fraction} = a;
    if (&exponent) classify = fraction == '0 ? Classes[2] : Classes[3];
    else classify = exponent == '0 ? Classes[0] : Classes[1];
  endfunction

  logic [Lanes-1:0] result_d;
  always_comb for (int i = 0; i < Lanes; i++) result_d[i] = classify(a_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes), .Latency(Latency))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
