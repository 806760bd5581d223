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

  function automatic logic [ResultBits-1:0] count(input logic [Width-1:0] lane);
    logic [Counted-1:0]   rest;
    logic [CountBits-1:0] zeros;
    rest = lane[Counted-1:0];
    for (int n = CountBits - 1; n >= 0; n--) begin
      zeros[n] = rest >> (Counted - (1 << n)) == '0;
      rest = zeros[n] ? rest << (1 << n) : rest;
    end
    count = {zeros, lane};
  endfunction

  logic [Lanes*ResultBits-1:0] counted;
  always_comb
    for (int i = 0; i < Lanes; i++)
      counted[i*ResultBits+:ResultBits] = count(data_i[i*Width+:Width]);
  lockstep_cut #(.Width(Lanes * ResultBits), .Latency(Latency), .Steps(Steps), .Step(Step))
      u_counted (.clk_i, .enable_i, .data_i(counted), .data_o);
endmodule
