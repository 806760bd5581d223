// Resets the kernels, starts each when the one before is done, counts their cycles, and ends the
// simulation with one of the lines "done: N", "deadlock: N" or, past the +limit=N plusarg, "limit: N".
module lockstep_stopwatch #(
  parameter int unsigned Kernels  = 1,
  parameter int unsigned Patience = 8   // cycles with no advance that memory could still explain
) (
  input  logic               clk_i,
  output logic               rst_no,
  output logic [Kernels-1:0] start_o,
  input  logic [Kernels-1:0] done_i,
  input  logic [Kernels-1:0] advance_i,
  output logic               stuck_o     // high in the last cycle of a deadlocked run
);
  localparam logic [1:0] Running = 2'd3;

  logic [1:0] phase_q = '0;
  logic released_q = 1'b0;
  logic [63:0] cycles_q = '0, idle_q = '0;
  logic [63:0] limit;
  logic [Kernels-1:0] done_q = '0;
  initial if (!$value$plusargs("limit=%d", limit)) limit = '1;

  assign rst_no  = released_q;
  assign start_o = phase_q == Running ? (done_i & ~done_q) << 1 : Kernels'(phase_q == Running - 1);
  assign stuck_o = idle_q > 64'(Patience);

  always_ff @(posedge clk_i) begin
    released_q <= phase_q != '0;
    if (phase_q != Running) begin
      phase_q <= phase_q + 1;
    end else if (&done_i || stuck_o || cycles_q > limit) begin
      if (&done_i) $display("done: %0d", cycles_q);
      else if (stuck_o) $display("deadlock: %0d", cycles_q - idle_q);
      else $display("limit: %0d", limit);
      $finish;
    end else begin
      cycles_q <= cycles_q + 1;
      idle_q   <= |{advance_i, start_o} ? '0 : idle_q + 1;
      done_q   <= done_i;
    end
  end
endmodule
