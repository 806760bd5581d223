// Simulation model of an AXI4-Stream sender that offers a tensor once, a word in every cycle.
module lockstep_stream_source #(
  parameter              File  = "input_0.hex",
  parameter int unsigned Width = 32,
  parameter int unsigned Words = 4,
  parameter int unsigned Salt  = 0
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             load_i,
  output logic [Width-1:0] tdata_o,
  output logic             tvalid_o,
  input  logic             tready_i
);
  logic [31:0] row_q;
  logic offered_q, stall;

  assign tvalid_o = offered_q || (row_q != Words && !stall);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      row_q <= Words;
      offered_q <= 1'b0;
    end else begin
      row_q <= load_i ? '0 : row_q + 32'(tvalid_o && tready_i);
      offered_q <= tvalid_o && !tready_i;
    end
  end

  lockstep_tensor #(.File(File), .Width(Width), .Words(Words)) u_tensor (
    .clk_i, .load_i, .save_i(1'b0), .write_i(1'b0), .row_i(row_q), .word_i('0), .word_o(tdata_o)
  );
  lockstep_stalls #(.Salt(4 * Salt)) u_stalls (.clk_i, .stall_o(stall));
endmodule
