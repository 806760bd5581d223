// The registers at one place in a pipelined cell. The cell's logic is Steps steps of about equal
// depth, over which its Latency registers are spread evenly. These are the ones that fall to Span
// steps from Step on: perhaps none, and at least one after the cell's last step.
module lockstep_cut #(
  parameter int Width   = 8,
  parameter int Latency = 1,
  parameter int Steps   = 1,
  parameter int Step    = 0,  // counted from 0
  parameter int Span    = 1
) (
  /* verilator lint_off UNUSED */  // A cut without a register has no use for a clock.
  input  logic             clk_i,
  input  logic             enable_i,
  /* verilator lint_on UNUSED */
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);
  localparam int Cycles = Latency * (Step + Span) / Steps - Latency * Step / Steps;

  for (genvar n = 0; n <= Cycles; n++) begin : g_cycle
    logic [Width-1:0] data;
    if (n == 0) begin : g_wire
      assign data = data_i;
    end else begin : g_register
      always_ff @(posedge clk_i) begin
        if (enable_i) data <= g_cycle[n-1].data;
      end
    end
  end

  assign data_o = g_cycle[Cycles].data;
endmodule
