// The lesser or the greater of a and b in each lane, after Latency cycles with enable_i high.
// -0 is less than +0.
module lockstep_float_extremum #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Greater      = 0,
  parameter int SkipsNan     = 0,  // whether a number wins over a NaN
  parameter int Lanes        = 1,
  parameter int Latency      = 1   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Bits = 1 + ExponentBits + FractionBits;

  function automatic logic is_nan(input logic [Bits-2:0] magnitude);
    is_nan = &magnitude[Bits-2:FractionBits] && magnitude[FractionBits-1:0] != '0;
  endfunction

  function automatic logic [Bits-1:0] choose(input logic [Bits-1:0] a, b);
    logic less;
    less = a[Bits-1] != b[Bits-1] ? a[Bits-1] : (a[Bits-2:0] < b[Bits-2:0]) != a[Bits-1];
    if (is_nan(a[Bits-2:0])) choose = SkipsNan != 0 ? b : a;
    else if (is_nan(b[Bits-2:0])) choose = SkipsNan != 0 ? a : b;
    else choose = less == (Greater != 0) ? b : a;
  endfunction

  logic [Lanes*Bits-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      result_d[i*Bits+:Bits] = choose(a_i[i*Bits+:Bits], b_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * Bits), .Latency(Latency))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
