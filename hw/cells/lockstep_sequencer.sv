// Counts through a loop nest and tracks which pipeline stages hold an iteration. Iteration n is in
// stage s after n * Interval + s cycles with advance_i high, counted from the cycle after start_i.
module lockstep_sequencer #(
  parameter int unsigned         Loops    = 1,
  parameter logic [32*Loops-1:0] Trips    = 32'd2,  // the outermost loop is in the top bits
  parameter int unsigned         Interval = 1,
  parameter int unsigned         Stages   = 1
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                start_i,    // ignored while busy_o is high
  input  logic                advance_i,  // only while busy_o is high
  output logic                busy_o,
  output logic [Stages-1:0]   valid_o,
  output logic [32*Loops-1:0] counters_o  // of the iteration in stage 0, ordered as Trips is
);
  localparam int unsigned PhaseBits = Interval > 1 ? $clog2(Interval) : 1;

  logic issuing_q, issue, issues_last;
  logic [PhaseBits-1:0] phase_q;
  logic [Stages-1:0] later_q;  // bit 0 stays low: stage 0 is not a register
  logic [Loops-1:0] at_end;

  assign issue       = issuing_q && phase_q == '0;
  assign issues_last = issue && at_end == '1;
  assign valid_o     = later_q | Stages'(issue);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      issuing_q <= 1'b0;
      phase_q   <= '0;
      later_q   <= '0;
      busy_o    <= 1'b0;
    end else if (advance_i) begin
      if (issues_last) issuing_q <= 1'b0;
      phase_q <= Interval == 1 || phase_q == PhaseBits'(Interval - 1) ? '0 : phase_q + 1'b1;
      later_q <= valid_o << 1;
      busy_o  <= issuing_q && !issues_last || valid_o << 1 != '0;
    end else if (start_i && !busy_o) begin
      issuing_q <= 1'b1;
      phase_q   <= '0;
      busy_o    <= 1'b1;
    end
  end

  for (genvar loop = 0; loop < Loops; loop++) begin : g_loop
    localparam int unsigned Count = Trips[32*loop+:32];
    localparam int unsigned Bits = Count > 1 ? $clog2(Count) : 1;
    localparam logic [Loops-1:0] Inner = ~({Loops{1'b1}} << loop);

    logic [Bits-1:0] counter_q;
    assign at_end[loop] = counter_q == Bits'(Count - 1);
    assign counters_o[32*loop+:32] = 32'(counter_q);

    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) counter_q <= '0;
      else if (advance_i && issue && (at_end & Inner) == Inner)
        counter_q <= at_end[loop] ? '0 : counter_q + 1'b1;
    end
  end
endmodule
