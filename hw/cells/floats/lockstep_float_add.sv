// IEEE 754 a + b or a - b in each lane, after Latency cycles with enable_i high.
module lockstep_float_add #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Subtract     = 0,
  parameter int Lanes        = 1,
  parameter int Latency      = 7   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Steps       = 7;
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int Precision   = FractionBits + 1;
  localparam int ScaleBits   = ExponentBits + 2;
  localparam int SumBits     = Precision + 4;  // a carry above; guard, round and sticky bits below
  localparam int ReachBits   = $clog2(Precision + 3);
  localparam int HeadBits    = 4 + ExponentBits + Precision;  // flags, and the larger operand
  localparam int OrderedBits = HeadBits + ExponentBits + Precision;
  localparam int AlignedBits = HeadBits + Precision + 3;
  localparam int SummedBits  = 3 + ScaleBits + SumBits;

  function automatic logic [OrderedBits-1:0] order(input logic [Bits-1:0] a, b);
    logic                    b_sign, opposed, swap, nan, sign;
    logic [ExponentBits-1:0] a_exponent, b_exponent, distance;
    logic [Bits-2:0]         larger, smaller;
    b_sign  = b[Bits-1] ^ (Subtract != 0);
    opposed = a[Bits-1] != b_sign;
    swap    = a[Bits-2:0] < b[Bits-2:0];
    larger  = swap ? b[Bits-2:0] : a[Bits-2:0];
    smaller = swap ? a[Bits-2:0] : b[Bits-2:0];
    // Subnormals have the scale of exponent 1.
    a_exponent = a[Bits-2:FractionBits] | ExponentBits'(a[Bits-2:FractionBits] == '0);
    b_exponent = b[Bits-2:FractionBits] | ExponentBits'(b[Bits-2:FractionBits] == '0);
    distance   = swap ? b_exponent - a_exponent : a_exponent - b_exponent;
    nan = &larger[Bits-2:FractionBits] && larger[FractionBits-1:0] != '0 ||
          &smaller[Bits-2:FractionBits] && opposed;
    // Operands that cancel give +0.
    sign = swap ? b_sign : a[Bits-1] && !(opposed && a[Bits-2:0] == b[Bits-2:0]);
    order = {
      nan, &larger[Bits-2:FractionBits], sign, opposed, swap ? b_exponent : a_exponent,
      |larger[Bits-2:FractionBits], larger[FractionBits-1:0],
      distance, |smaller[Bits-2:FractionBits], smaller[FractionBits-1:0]
    };
  endfunction

  function automatic logic [AlignedBits-1:0] align(input logic [OrderedBits-1:0] state);
    logic [HeadBits-1:0]     head;
    logic [ExponentBits-1:0] distance;
    logic [ReachBits-1:0]    amount;
    logic [Precision-1:0]    smaller;
    logic [Precision+1:0]    padded, lost;
    {head, distance, smaller} = state;
    amount = distance[ReachBits-1:0] | {ReachBits{distance >> ReachBits != '0}};
    padded = {smaller, 2'b00};
    lost   = padded & ~({(Precision + 2){1'b1}} << amount);
    align  = {head, padded >> amount, lost != '0};
  endfunction

  function automatic logic [SummedBits-1:0] sum(input logic [AlignedBits-1:0] state);
    logic [2:0]              flags;
    logic                    opposed;
    logic [ExponentBits-1:0] exponent;
    logic [Precision-1:0]    larger;
    logic [Precision+2:0]    smaller;
    logic [SumBits-1:0]      total;
    {flags, opposed, exponent, larger, smaller} = state;
    total = {1'b0, larger, 3'b000} + ({1'b0, smaller} ^ {SumBits{opposed}}) + SumBits'(opposed);
    sum   = {flags, {2'b00, exponent} + ScaleBits'(1), total};
  endfunction

  logic [Lanes*OrderedBits-1:0] ordered_d, ordered_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      ordered_d[i*OrderedBits+:OrderedBits] = order(a_i[i*Bits+:Bits], b_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * OrderedBits), .Latency(Latency), .Steps(Steps), .Step(0))
      u_ordered (.clk_i, .enable_i, .data_i(ordered_d), .data_o(ordered_q));

  logic [Lanes*AlignedBits-1:0] aligned_d, aligned_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      aligned_d[i*AlignedBits+:AlignedBits] = align(ordered_q[i*OrderedBits+:OrderedBits]);
  lockstep_cut #(.Width(Lanes * AlignedBits), .Latency(Latency), .Steps(Steps), .Step(1))
      u_aligned (.clk_i, .enable_i, .data_i(aligned_d), .data_o(aligned_q));

  logic [Lanes*SummedBits-1:0] summed_d, summed_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      summed_d[i*SummedBits+:SummedBits] = sum(aligned_q[i*AlignedBits+:AlignedBits]);
  lockstep_cut #(.Width(Lanes * SummedBits), .Latency(Latency), .Steps(Steps), .Step(2))
      u_summed (.clk_i, .enable_i, .data_i(summed_d), .data_o(summed_q));

  lockstep_float_round #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(SumBits), .MostZeros(SumBits - 1), .CanUnderflow(0),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(summed_q), .result_o);
endmodule
