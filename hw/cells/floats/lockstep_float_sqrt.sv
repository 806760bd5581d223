// The IEEE 754 square root in each lane, after Latency cycles with enable_i high. It is the
// restoring method, with a step for each bit of the root.
module lockstep_float_sqrt #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 16  // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Precision  = FractionBits + 1;
  localparam int Digits     = Precision + 1;  // the last is the guard
  localparam int Steps      = 2 + Digits + 4;
  localparam int ScaleBits  = ExponentBits + 2;
  localparam int Bias       = (1 << (ExponentBits - 1)) - 1;
  localparam int HeadBits   = 3 + ScaleBits;
  localparam int NormalBits = HeadBits + Precision;
  localparam int StateBits  = HeadBits + 3 * Digits + 1;
  localparam int FinalBits  = HeadBits + Digits + 1;

  function automatic logic [StateBits-1:0] start(input logic [NormalBits-1:0] a);
    logic                 nan, infinite, sign;
    logic [ScaleBits-1:0] scale;
    logic [Precision-1:0] significand;
    {nan, infinite, sign, scale, significand} = a;
    scale = scale + ScaleBits'(Bias);
    // An odd power of two leaves a factor of 2 under the root.
    start = {
      nan || sign && significand[Precision-1], infinite, sign, scale >> 1,
      {(2 * Digits + 1){1'b0}}, scale[0] ? {significand, 1'b0} : {1'b0, significand}
    };
  endfunction

  // Finds bit n of the root, counted from 1 at the top.
  function automatic logic [StateBits-1:0] digit(input logic [StateBits-1:0] state, input int n);
    logic [HeadBits-1:0] head;
    logic [Digits-2:0]   root;
    logic [Digits+1:0]   remainder, difference;
    logic [Digits-3:0]   radicand;
    logic                borrow, unused_zero, unused_top;
    {head, unused_zero, root, unused_top, remainder, radicand} = state;
    {borrow, difference} = {1'b0, remainder} - {2'b00, root, 2'b01};
    // The remainder is at most twice the root, which spares the early steps most of their width.
    remainder = (borrow ? remainder : difference) & ~({(Digits + 2){1'b1}} << (n + 1));
    digit = {head, root, !borrow, remainder[Digits:0], radicand, 2'b00};
  endfunction

  function automatic logic [FinalBits-1:0] finish(input logic [StateBits-1:0] state);
    logic [FinalBits-2:0] number;
    logic [Digits:0]      remainder;
    logic [Digits-1:0]    unused_radicand;
    {number, remainder, unused_radicand} = state;
    finish = {number, remainder != '0};
  endfunction

  logic [Lanes*NormalBits-1:0] a_q;
  lockstep_float_normalize #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_a (.clk_i, .enable_i, .a_i(a_i), .normal_o(a_q));

  for (genvar n = 0; n <= Digits; n++) begin : g_digit
    logic [Lanes*StateBits-1:0] state;
    if (n == 0) begin : g_start
      always_comb
        for (int i = 0; i < Lanes; i++)
          state[i*StateBits+:StateBits] =
              start(a_q[i*NormalBits+:NormalBits]);
    end else begin : g_next
      logic [Lanes*StateBits-1:0] state_d;
      always_comb
        for (int i = 0; i < Lanes; i++)
          state_d[i*StateBits+:StateBits] = digit(g_digit[n-1].state[i*StateBits+:StateBits], n);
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
    .SignificandBits(Digits + 1), .MostZeros(1), .CanUnderflow(0),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(unrounded), .result_o);
endmodule
