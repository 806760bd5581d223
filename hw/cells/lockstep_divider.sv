// Pipelined signed division that truncates toward zero, in each of several lanes. The result appears
// after Latency cycles with enable_i high, one bit wider than the operands so that it always fits.
// Division by zero gives an unspecified value.
module lockstep_divider #(
  parameter int unsigned Width     = 8,    // at least 2
  parameter int unsigned Lanes     = 1,
  parameter int unsigned Latency   = 3,    // at least 1; the Width steps are spread over it
  parameter logic        Remainder = 1'b0  // give the remainder, which has the dividend's sign
) (
  input  logic                       clk_i,
  input  logic                       enable_i,
  input  logic [Lanes*Width-1:0]     dividend_i,
  input  logic [Lanes*Width-1:0]     divisor_i,
  output logic [Lanes*(Width+1)-1:0] result_o
);
  // A lane's state, from the top: the result's sign, the divisor's magnitude, the partial remainder,
  // and a word that the dividend leaves as the quotient enters.
  localparam int unsigned StateBits = 3 * Width + 1;

  function automatic logic [Width-1:0] magnitude(input logic [Width-1:0] value);
    magnitude = (value ^ {Width{value[Width-1]}}) + Width'(value[Width-1]);
  endfunction

  function automatic logic [StateBits-1:0] step(input logic [StateBits-1:0] state);
    logic [Width:0] difference;
    difference = state[2*Width-1:Width-1] - {1'b0, state[2*Width+:Width]};
    step = state;
    step[0+:Width] = {state[Width-2:0], !difference[Width]};
    step[Width+:Width] = difference[Width] ? state[Width-1+:Width] : difference[Width-1:0];
  endfunction

  function automatic logic [Width:0] answer(input logic [Width-1:0] size, input logic negative);
    answer = ({1'b0, size} ^ {(Width + 1){negative}}) + (Width + 1)'(negative);
  endfunction

  for (genvar stage = 0; stage < Latency; stage++) begin : g_stage
    localparam int Steps = (stage + 1) * Width / Latency - stage * Width / Latency;

    logic [Lanes*StateBits-1:0] entering;
    /* verilator lint_off UNUSED */  // The last stage leaves a divisor that nothing reads.
    logic [Lanes*StateBits-1:0] state_d;
    /* verilator lint_on UNUSED */

    if (stage == 0) begin : g_first
      always_comb
        for (int i = 0; i < Lanes; i++)
          entering[i*StateBits+:StateBits] = {
            dividend_i[i*Width+Width-1] ^ (!Remainder && divisor_i[i*Width+Width-1]),
            magnitude(divisor_i[i*Width+:Width]),
            {Width{1'b0}},
            magnitude(dividend_i[i*Width+:Width])
          };
    end else begin : g_next
      always_ff @(posedge clk_i) begin
        if (enable_i) entering <= g_stage[stage-1].state_d;
      end
    end

    always_comb begin
      state_d = entering;
      for (int i = 0; i < Lanes; i++)
        for (int n = 0; n < Steps; n++)
          state_d[i*StateBits+:StateBits] = step(state_d[i*StateBits+:StateBits]);
    end
  end

  logic [Lanes*(Width+1)-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      result_d[i*(Width+1)+:Width+1] =
          answer(g_stage[Latency-1].state_d[i*StateBits+(Remainder ? Width : 0)+:Width],
                 g_stage[Latency-1].state_d[i*StateBits+StateBits-1]);

  always_ff @(posedge clk_i) begin
    if (enable_i) result_o <= result_d;
  end
endmodule
