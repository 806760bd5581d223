// Whether a and b stand in one of the Relations, in each lane, after Latency cycles with enable_i
// high. Zeros of either sign are equal, and a NaN is unordered with everything.
module lockstep_float_compare #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Relations    = 1,  // a sum of 1 for less, 2 equal, 4 greater and 8 unordered
  parameter int Lanes        = 1,
  parameter int Latency      = 1   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  output logic [Lanes-1:0]                               result_o
);
  localparam int Bits = 1 + ExponentBits + FractionBits;

  function automatic logic is_nan(input logic [Bits-2:0] magnitude);
    is_nan = &magnitude[Bits-2:FractionBits] && magnitude[FractionBits-1:0] != '0;
  endfunction

  function automatic logic compare(input logic [Bits-1:0] a, b);
    logic less;
    less = a[Bits-1] != b[Bits-1] ? a[Bits-1] : (a[Bits-2:0] < b[Bits-2:0]) != a[Bits-1];
    if (is_nan(a[Bits-2:0]) || is_nan(b[Bits-2:0])) compare = Relations[3];
    else if (a == b || (a[Bits-2:0] | b[Bits-2:0]) == '0) compare = Relations[1];
    else compare = less ? Relations[0] : Relations[2];
  endfunction

  logic [Lanes-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++) result_d[i] = compare(a_i[i*Bits+:Bits], b_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes), .Latency(Latency))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
