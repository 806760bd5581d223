// IEEE 754 a / b in each lane, after Latency cycles with enable_i high. It is restoring division,
// with a step for each bit of the quotient.
module lockstep_float_divide #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 16  // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Precision  = FractionBits + 1;
  localparam int Digits     = Precision + 2;  // the first may be zero, and the last is the guard
  // Planning and shifting a wide quotient are together deeper than two digits.
  localparam int PlanSteps  = Precision > 32 ? 2 : 1;
  localparam int Steps      = 2 + Digits + 3 + PlanSteps;
  localparam int ScaleBits  = ExponentBits + 2;
  localparam int Bias       = (1 << (ExponentBits - 1)) - 1;
  localparam int HeadBits   = 3 + ScaleBits;
  localparam int NormalBits = HeadBits + Precision;
  localparam int StateBits  = HeadBits + Digits + 2 * Precision + 1;
  localparam int FinalBits  = HeadBits + Digits + 1;

  function automatic logic [StateBits-1:0] start(input logic [NormalBits-1:0] a, b);
    logic                 a_nan, a_infinite, a_sign, b_nan, b_infinite, b_sign, b_zero, nan;
    logic [ScaleBits-1:0] a_scale, b_scale;
    logic [Precision-1:0] dividend, divisor;
    {a_nan, a_infinite, a_sign, a_scale, dividend} = a;
    {b_nan, b_infinite, b_sign, b_scale, divisor}  = b;
    b_zero = !divisor[Precision-1];
    nan    = a_nan || b_nan || a_infinite && b_infinite || b_zero && !dividend[Precision-1];
    start = {
      nan, a_infinite || b_zero, a_sign ^ b_sign, a_scale - b_scale + ScaleBits'(Bias),
      {Digits{1'b0}}, 1'b0, dividend & {Precision{!b_infinite}}, divisor
    };
  endfunction

  function automatic logic [StateBits-1:0] digit(input logic [StateBits-1:0] state);
    logic [HeadBits-1:0]  head;
    logic [Digits-2:0]    quotient;
    logic [Precision:0]   remainder;
    logic [Precision-1:0] divisor, difference;
    logic                 borrow, unused_zero, unused_top;
    {head, unused_zero, quotient, remainder, divisor} = state;
    {borrow, unused_top, difference} = {1'b0, remainder} - {2'b00, divisor};
    digit = {
      head, quotient, !borrow, borrow ? remainder[Precision-1:0] : difference, 1'b0, divisor
    };
  endfunction

  function automatic logic [FinalBits-1:0] finish(input logic [StateBits-1:0] state);
    logic [FinalBits-2:0] number;
    logic [Precision:0]   remainder;
    logic [Precision-1:0] unused_divisor;
    {number, remainder, unused_divisor} = state;
    finish = {number, remainder != '0};
  endfunction

  logic [Lanes*NormalBits-1:0] a_q, b_q;
  lockstep_float_normalize #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_a (.clk_i, .enable_i, .a_i(a_i), .normal_o(a_q));
  lockstep_float_normalize #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_b (.clk_i, .enable_i, .a_i(b_i), .normal_o(b_q));

  for (genvar n = 0; n <= Digits; n++) begin : g_digit
    logic [Lanes*StateBits-1:0] state;
    if (n == 0) begin : g_start
      always_comb
        for (int i = 0; i < Lanes; i++)
          state[i*StateBits+:StateBits] =
              start(a_q[i*NormalBits+:NormalBits], b_q[i*NormalBits+:NormalBits]);
    end else begin : g_next
      logic [Lanes*StateBits-1:0] state_d;
      always_comb
        for (int i = 0; i < Lanes; i++)
          state_d[i*StateBits+:StateBits] = digit(g_digit[n-1].state[i*StateBits+:StateBits]);
      lockstep_cut #(.Width(Lanes * StateBits), .Latency(Latency), .Steps(Steps), .Step(n + 1))
          u_state (.clk_i, .enable_i, .data_i(state_d), .data_o(state));
    end
  end

  logic [Lanes*FinalBits-1:0] unrounded;
  always_comb
    for (int i = 0; i < Lanes; i++)
      unrounded[i*FinalBits+:FinalBits] = finish(g_digit[Digits].state[i*StateBits+:StateBits]);

  lockstep_float_round #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(Digits + 1), .MostZeros(1), .CanUnderflow(1), .PlanSteps(PlanSteps),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(unrounded), .result_o);
endmodule
