// Follows transfers through runs of Run, each cut into bursts of Burst and perhaps a shorter last
// one. The outputs are about the transfer that the next step_i counts.
module lockstep_burst_counter #(
  parameter int unsigned Burst = 4,  // a power of two, up to 256
  parameter int unsigned Run   = 6
) (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       step_i,
  output logic       first_o,
  output logic       last_o,
  output logic [7:0] length_o  // of the burst, less one
);
  localparam int unsigned Bits = Run > 1 ? $clog2(Run) : 1;

  logic [Bits-1:0] position_q;
  logic ends_run;

  assign ends_run = position_q == Bits'(Run - 1);
  assign first_o  = 32'(position_q) % Burst == 0;
  assign last_o   = 32'(position_q) % Burst == Burst - 1 || ends_run;
  assign length_o = 8'(32'(position_q) / Burst == (Run - 1) / Burst ? (Run - 1) % Burst : Burst - 1);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) position_q <= '0;
    else if (step_i) position_q <= ends_run ? '0 : position_q + 1'b1;
  end
endmodule
