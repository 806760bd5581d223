// The last four steps of every cell that rounds: they normalize a number, round it and pack it.
//
// A lane of unrounded_i is {nan, infinite, sign, scale, significand}, of which nan overrules
// infinite and both overrule the number. The scale is signed, and is the biased exponent of the
// significand's top bit. If bits were lost below the significand, its lowest bit is set, and it
// ends up at least two places below the result's last.
module lockstep_float_round #(
  parameter int ExponentBits    = 8,
  parameter int FractionBits    = 23,
  parameter int ScaleBits       = 10,  // at least ExponentBits + 2
  parameter int SignificandBits = 48,
  parameter int MostZeros       = 47,  // how far normalizing may have to shift left; at least 1
  parameter int CanUnderflow    = 1,   // whether the scale can be less than 1
  parameter int Rounding        = 0,   // to nearest even, down, up, toward zero, to nearest away
  parameter int PlanSteps       = 1,   // how many steps planning the shift counts for
  parameter int Lanes           = 1,
  parameter int Latency         = 4,   // these two are the whole cell's
  parameter int Steps           = 4
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(3+ScaleBits+SignificandBits)-1:0] unrounded_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int KeptBits    = FractionBits + 2;  // with the hidden bit and the guard bit
  localparam int PaddedBits  = SignificandBits > KeptBits ? SignificandBits : KeptBits + 1;
  localparam int CountBits   = $clog2(MostZeros + 1);
  localparam int AmountBits  = $clog2((MostZeros > KeptBits ? MostZeros : KeptBits) + 1);
  localparam int NumberBits  = 3 + ScaleBits + SignificandBits;
  localparam int CountedBits = CountBits + NumberBits;
  localparam int PlannedBits = 1 + AmountBits + NumberBits;
  localparam int ShiftedBits = 5 + ExponentBits + KeptBits;

  // In gates, so that it merges with the counting before it and waits for no carry chain.
  function automatic logic exceeds(input logic [ScaleBits-1:0] scale,
                                   input logic [CountBits-1:0] zeros);
    exceeds = 1'b0;
    for (int n = 0; n < CountBits; n++) exceeds = scale[n] != zeros[n] ? scale[n] : exceeds;
    exceeds = exceeds || scale >> CountBits != '0;
  endfunction

  // A subnormal result stops short of being normalized, or even has to move right.
  function automatic logic [PlannedBits-1:0] plan(input logic [CountedBits-1:0] state);
    logic [CountBits-1:0]       zeros;
    logic [2:0]                 flags;
    logic [ScaleBits-1:0]       scale;
    logic [SignificandBits-1:0] significand;
    logic                       right, vanishes;
    logic [AmountBits-1:0]      amount;
    {zeros, flags, scale, significand} = state;
    right    = CanUnderflow != 0 && (scale[ScaleBits-1] || scale == '0);
    vanishes = $signed(scale) < $signed(ScaleBits'(1 - KeptBits));
    if (right) amount = vanishes ? AmountBits'(KeptBits) : AmountBits'(1) - AmountBits'(scale);
    else if (exceeds(scale, zeros)) amount = AmountBits'(zeros);
    else amount = AmountBits'({scale[CountBits-1:0] - 1'b1});
    plan = {right, amount, flags, scale, significand};
  endfunction

  function automatic logic [ShiftedBits-1:0] shift(input logic [PlannedBits-1:0] state);
    logic                           right, too_large;
    logic [AmountBits-1:0]          amount;
    logic [2:0]                     flags;
    logic [ScaleBits-1:0]           scale;
    logic [SignificandBits-1:0]     significand;
    logic [PaddedBits-1:0]          padded;
    logic [KeptBits-1:0]            kept, lost;
    logic [PaddedBits-KeptBits-1:0] low;
    {right, amount, flags, scale, significand} = state;
    padded = PaddedBits'(significand) << (PaddedBits - SignificandBits);
    lost   = '0;
    {kept, low} = padded;
    if (CanUnderflow != 0 && right) begin
      lost = kept & ~({KeptBits{1'b1}} << amount);
      kept = kept >> amount;
    end else begin
      // A mask finds the bits that stay below, without waiting for the shifter.
      low  = low & {(PaddedBits - KeptBits){1'b1}} >> amount[CountBits-1:0];
      kept = KeptBits'(padded << amount[CountBits-1:0] >> (PaddedBits - KeptBits));
    end
    // The scale only matters for a normal result, which has moved left by all its zeros.
    scale     = scale - ScaleBits'(amount[CountBits-1:0]);
    too_large = scale >= ScaleBits'({ExponentBits{1'b1}});
    shift = {flags, too_large, scale[ExponentBits-1:0], kept, low != '0 || lost != '0};
  endfunction

  function automatic logic grows(input logic sign, odd, guard, sticky);
    case (Rounding)
      0:       grows = guard && (odd || sticky);
      1:       grows = sign && (guard || sticky);
      2:       grows = !sign && (guard || sticky);
      3:       grows = 1'b0;
      default: grows = guard;
    endcase
  endfunction

  // A carry out of the fraction raises the exponent, up to that of infinity.
  function automatic logic [Bits-1:0] pack(input logic [ShiftedBits-1:0] state);
    logic                    nan, infinite, sign, too_large, normal, guard, sticky;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    logic [Bits-2:0]         magnitude, infinity;
    {nan, infinite, sign, too_large, exponent, normal, fraction, guard, sticky} = state;
    infinity  = {{ExponentBits{1'b1}}, {FractionBits{1'b0}}};
    magnitude = {exponent & {ExponentBits{normal}}, fraction};
    magnitude = magnitude + (Bits - 1)'(grows(sign, fraction[0], guard, sticky));
    if (normal && too_large) magnitude = grows(sign, 1'b1, 1'b1, 1'b1) ? infinity : infinity - 1'b1;
    if (nan) pack = {1'b0, {(ExponentBits + 1){1'b1}}, {(FractionBits - 1){1'b0}}};
    else pack = {sign, infinite ? infinity : magnitude};
  endfunction

  logic [Lanes*CountedBits-1:0] counted_q;
  lockstep_float_count_zeros #(
    .Width(NumberBits), .Counted(SignificandBits), .CountBits(CountBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps), .Step(Steps - 3 - PlanSteps)
  ) u_count (.clk_i, .enable_i, .data_i(unrounded_i), .data_o(counted_q));

  logic [Lanes*PlannedBits-1:0] planned_d, planned_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      planned_d[i*PlannedBits+:PlannedBits] = plan(counted_q[i*CountedBits+:CountedBits]);
  lockstep_cut #(
    .Width(Lanes * PlannedBits), .Latency(Latency),
    .Steps(Steps), .Step(Steps - 2 - PlanSteps), .Span(PlanSteps)
  ) u_planned (.clk_i, .enable_i, .data_i(planned_d), .data_o(planned_q));

  logic [Lanes*ShiftedBits-1:0] shifted_d, shifted_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      shifted_d[i*ShiftedBits+:ShiftedBits] = shift(planned_q[i*PlannedBits+:PlannedBits]);
  lockstep_cut #(.Width(Lanes * ShiftedBits), .Latency(Latency), .Steps(Steps), .Step(Steps - 2))
      u_shifted (.clk_i, .enable_i, .data_i(shifted_d), .data_o(shifted_q));

  logic [Lanes*Bits-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      result_d[i*Bits+:Bits] = pack(shifted_q[i*ShiftedBits+:ShiftedBits]);
  lockstep_cut #(.Width(Lanes * Bits), .Latency(Latency), .Steps(Steps), .Step(Steps - 1))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
