// Simulation model of a host that copies a tensor into on-chip memory, a tile in every cycle.
module lockstep_bank_source #(
  parameter                     File  = "input_0.hex",
  parameter int unsigned        Width = 32,
  parameter int unsigned        Words = 4,
  parameter int unsigned        Rank  = 1,
  parameter logic [32*Rank-1:0] Shape = 32'd8,
  parameter logic [32*Rank-1:0] Tile  = 32'd2
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             load_i,
  output logic             busy_o,  // from the cycle after load_i
  output logic             write_o,
  output logic [31:0]      row_o,
  output logic [Width-1:0] word_o
);
  assign busy_o  = row_o != Words;
  assign write_o = busy_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) row_o <= Words;
    else row_o <= load_i ? '0 : row_o + 32'(busy_o);
  end

  lockstep_tensor #(File, Width, Words, Rank, Shape, Tile) u_tensor (
    .clk_i, .load_i, .save_i(1'b0), .write_i(1'b0), .row_i(row_o), .word_i('0), .word_o
  );
endmodule
