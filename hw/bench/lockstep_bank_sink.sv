// Simulation model of a host that copies a tensor out of on-chip memory, a tile in every cycle.
module lockstep_bank_sink #(
  parameter                     File  = "output_0.hex",
  parameter int unsigned        Width = 32,
  parameter int unsigned        Words = 4,
  parameter int unsigned        Rank  = 1,
  parameter logic [32*Rank-1:0] Shape = 32'd8,
  parameter logic [32*Rank-1:0] Tile  = 32'd2
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             save_i,
  output logic             busy_o,  // from the cycle after save_i
  output logic [31:0]      row_o,
  input  logic [Width-1:0] word_i
);
  logic [Width-1:0] unused_word;

  assign busy_o = row_o <= Words;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) row_o <= Words + 1;
    else row_o <= save_i ? '0 : row_o + 32'(busy_o);
  end

  lockstep_tensor #(File, Width, Words, Rank, Shape, Tile) u_tensor (
    .clk_i, .load_i(1'b0), .save_i(row_o == Words), .write_i(busy_o && row_o != '0),
    .row_i(row_o - 1), .word_i, .word_o(unused_word)
  );
endmodule
