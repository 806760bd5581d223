// The float nearest to the integer a, in each lane, after Latency cycles with enable_i high.
module lockstep_float_from_integer #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int IntegerBits  = 32,  // at least 2
  parameter int Signed       = 1,
  parameter int Lanes        = 1,
  parameter int Latency      = 4   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*IntegerBits-1:0]                   a_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Steps      = 5;
  localparam int Scale      = (1 << (ExponentBits - 1)) - 1 + IntegerBits - 1;
  localparam int ScaleBits  = $clog2(Scale + 1) + 2;
  localparam int NumberBits = 3 + ScaleBits + IntegerBits;

  function automatic logic [NumberBits-1:0] unpack(input logic [IntegerBits-1:0] a);
    logic negative;
    negative = Signed != 0 && a[IntegerBits-1];
    unpack = {
      2'b00, negative, ScaleBits'(Scale), (a ^ {IntegerBits{negative}}) + IntegerBits'(negative)
    };
  endfunction

  logic [Lanes*NumberBits-1:0] number_d, number_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      number_d[i*NumberBits+:NumberBits] = unpack(a_i[i*IntegerBits+:IntegerBits]);
  lockstep_cut #(.Width(Lanes * NumberBits), .Latency(Latency), .Steps(Steps), .Step(0))
      u_number (.clk_i, .enable_i, .data_i(number_d), .data_o(number_q));

  lockstep_float_round #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(IntegerBits), .MostZeros(IntegerBits - 1), .CanUnderflow(0),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(number_q), .result_o);
endmodule
