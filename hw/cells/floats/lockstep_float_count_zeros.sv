// One step of a floating cell: counts the leading zeros in the low Counted bits of each lane, and
// puts the count above the lane. The count stops at the most that CountBits can hold.
module lockstep_float_count_zeros #(
  parameter int Width     = 32,
  parameter int Counted   = 23,
  parameter int CountBits = 5,  // 2 ** (CountBits - 1) is at most Counted
  parameter int Lanes     = 1,
  parameter int Latency   = 1,  // these three as in lockstep_cut
  parameter int Steps     = 1,
  parameter int Step      = 0
) (
  input  logic                               clk_i,
  input  logic                               enable_i,
  input  logic [Lanes*Width-1:0]             data_i,
  output logic [Lanes*(CountBits+Width)-1:0] data_o
);
  localparam int ResultBits = CountBits + Width;
  localparam int Span = 1 << CountBits;
  localparam int PaddedBits = Counted > Span ? Counted : Span;

  // A tree, whose every level joins neighbouring groups of bits. Each group keeps its figures at the
  // place of its top bit: in `any` whether it has a one, and in word n of `counts` bit n of its count.
  function automatic logic [ResultBits-1:0] count(input logic [Width-1:0] lane);
    logic [Span-1:0]           any;
    logic [CountBits*Span-1:0] counts;
    logic [CountBits-1:0]      zeros;
    any = Span'(PaddedBits'(lane[Counted-1:0]) << (PaddedBits - Counted) >> (PaddedBits - Span));
    counts = '0;
    for (int level = 0; level < CountBits; level++) begin
      for (int n = 0; n < level; n++)
        counts[n*Span+:Span] =
            any & counts[n*Span+:Span] | ~any & counts[n*Span+:Span] << (1 << level);
      counts[level*Span+:Span] = ~any;
      any = any | any << (1 << level);
    end
    for (int n = 0; n < CountBits; n++) zeros[n] = counts[n*Span+Span-1];
    count = {zeros, lane};
  endfunction

  logic [Lanes*ResultBits-1:0] counted;
  always_comb
    for (int i = 0; i < Lanes; i++)
      counted[i*ResultBits+:ResultBits] = count(data_i[i*Width+:Width]);
  lockstep_cut #(.Width(Lanes * ResultBits), .Latency(Latency), .Steps(Steps), .Step(Step))
      u_counted (.clk_i, .enable_i, .data_i(counted), .data_o);
endmodule
