// a, rounded toward zero to an integer, in each lane, after Latency cycles with enable_i high. The
// result is right as a signed or an unsigned number if a fits that, and otherwise unspecified.
module lockstep_float_to_integer #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int IntegerBits  = 32,  // at least 2
  parameter int Lanes        = 1,
  parameter int Latency      = 4   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  output logic [Lanes*IntegerBits-1:0]                   result_o
);
  localparam int Steps       = 3;
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int Bias        = (1 << (ExponentBits - 1)) - 1;
  localparam int AmountBits  = $clog2(IntegerBits);
  localparam int PlannedBits = 2 + AmountBits + FractionBits;
  localparam int ShiftedBits = 1 + IntegerBits;

  function automatic logic [PlannedBits-1:0] plan(input logic [Bits-1:0] a);
    logic                    sign;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    {sign, exponent, fraction} = a;
    plan = {
      sign, exponent < ExponentBits'(Bias), AmountBits'(exponent) - AmountBits'(Bias), fraction
    };
  endfunction

  function automatic logic [ShiftedBits-1:0] shift(input logic [PlannedBits-1:0] state);
    logic                    sign, under_one;
    logic [AmountBits-1:0]   amount;
    logic [FractionBits-1:0] fraction, unused_fraction;
    logic [IntegerBits-1:0]  magnitude;
    {sign, under_one, amount, fraction} = state;
    {magnitude, unused_fraction} = {IntegerBits'(1), fraction} << amount;
    shift = {sign, magnitude & {IntegerBits{!under_one}}};
  endfunction

  function automatic logic [IntegerBits-1:0] negate(input logic [ShiftedBits-1:0] state);
    negate = (state[IntegerBits-1:0] ^ {IntegerBits{state[IntegerBits]}}) +
             IntegerBits'(state[IntegerBits]);
  endfunction

  logic [Lanes*PlannedBits-1:0] planned_d, planned_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      planned_d[i*PlannedBits+:PlannedBits] = plan(a_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * PlannedBits), .Latency(Latency), .Steps(Steps), .Step(0))
      u_planned (.clk_i, .enable_i, .data_i(planned_d), .data_o(planned_q));

  logic [Lanes*ShiftedBits-1:0] shifted_d, shifted_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      shifted_d[i*ShiftedBits+:ShiftedBits] = shift(planned_q[i*PlannedBits+:PlannedBits]);
  lockstep_cut #(.Width(Lanes * ShiftedBits), .Latency(Latency), .Steps(Steps), .Step(1))
      u_shifted (.clk_i, .enable_i, .data_i(shifted_d), .data_o(shifted_q));

  logic [Lanes*IntegerBits-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      result_d[i*IntegerBits+:IntegerBits] = negate(shifted_q[i*ShiftedBits+:ShiftedBits]);
  lockstep_cut #(.Width(Lanes * IntegerBits), .Latency(Latency), .Steps(Steps), .Step(2))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
