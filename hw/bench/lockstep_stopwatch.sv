// Resets the kernels, lets each one's host go when the one before has finished, and counts the
// cycles in which a kernel runs, and one between each two. It ends the simulation with one of the
// lines "done: N", "deadlock: N" or, past the +limit=N plusarg, "limit: N". With +kernel=K,
// only that kernel runs.
module lockstep_stopwatch #(
  parameter int unsigned Kernels  = 1,
  parameter int unsigned Patience = 8   // cycles with no advance that a model could still explain
) (
  input  logic               clk_i,
  output logic               rst_no,
  output logic [Kernels-1:0] go_o,
  input  logic [Kernels-1:0] start_i,     // of the kernels, like the next two
  input  logic [Kernels-1:0] advance_i,
  input  logic [Kernels-1:0] done_i,
  input  logic [Kernels-1:0] copying_i,   // of their hosts, like the next
  input  logic [Kernels-1:0] finished_i,
  output logic               stuck_o      // high in the last cycle of a deadlocked run
);
  localparam logic [1:0] Running = 2'd3;

  logic [1:0] phase_q = '0;
  logic released_q = 1'b0;
  logic [63:0] cycles_q = '0, idle_q = '0;
  logic [63:0] limit, patience;
  logic [Kernels-1:0] started_q = '0;
  logic [Kernels-1:0] chosen;
  int unsigned kernel;
  logic is_counting, is_finished;

  initial begin
    if (!$value$plusargs("limit=%d", limit)) limit = '1;
    chosen = '1;
    if ($value$plusargs("kernel=%d", kernel)) chosen = Kernels'(1) << kernel;
    if (chosen == '0) $display("fault: there is no kernel %0d", kernel);
    // Each of those cycles may meet a stall on every channel of a bus.
    patience = $test$plusargs("stall=") != 0 ? 512 * 64'(Patience) : 64'(Patience);
  end

  assign rst_no = released_q;
  assign go_o = phase_q == Running ? chosen & (finished_i << 1 | ~(chosen << 1)) : '0;
  assign is_counting = (started_q & ~done_i) != '0 || (start_i & chosen << 1) != '0;
  assign is_finished = &(finished_i | ~chosen);
  assign stuck_o = idle_q > patience;

  always_ff @(posedge clk_i) begin
    released_q <= phase_q != '0;
    if (phase_q != Running) begin
      phase_q <= phase_q + 1;
    end else if (is_finished || stuck_o || cycles_q > limit) begin
      if (is_finished) $display("done: %0d", cycles_q);
      else if (!stuck_o) $display("limit: %0d", limit);
      else if (is_counting) $display("deadlock: %0d", cycles_q - idle_q);
      else $display("fault: a control block did not start its kernel, or did not report its end");
      $finish;
    end else begin
      cycles_q  <= cycles_q + 64'(is_counting);
      idle_q    <= |{advance_i, start_i, copying_i} ? '0 : idle_q + 1;
      started_q <= started_q | start_i;
    end
  end
endmodule
