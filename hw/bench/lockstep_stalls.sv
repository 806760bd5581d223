// Random back-pressure. With the plusarg +stall=SEED, stall_o is high about half of the time, in
// stretches of 1 to 4 cycles and now and then of up to 128. Without it, stall_o stays low.
module lockstep_stalls #(
  parameter int unsigned Salt = 0  // tells instances apart
) (
  input  logic clk_i,
  output logic stall_o
);
  logic enabled, stall_q = 1'b0;
  logic [31:0] seed = '0, step_q = '0;
  logic [6:0] left_q = '0;
  initial enabled = $value$plusargs("stall=%d", seed) != 0;

  function automatic logic [6:0] stretch(input logic [31:0] key);
    logic [31:0] random;
    random = key * 32'h9e3779b1;
    random = (random ^ (random >> 15)) * 32'h85ebca6b;
    stretch = 7'(random >> 20) & (random >> 28 == 0 ? 7'd127 : 7'd3);
  endfunction

  assign stall_o = stall_q;

  always_ff @(posedge clk_i) begin
    if (enabled && left_q != '0) begin
      left_q <= left_q - 1'b1;
    end else if (enabled) begin
      stall_q <= !stall_q;
      step_q  <= step_q + 1;
      left_q  <= stretch((seed * 4099 + Salt) * 1000003 + step_q);
    end
  end
endmodule
