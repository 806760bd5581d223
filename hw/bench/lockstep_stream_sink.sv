// Simulation model of an AXI4-Stream receiver that takes a tensor as one packet, a word in every
// cycle.
module lockstep_stream_sink #(
  parameter              File  = "output_0.hex",
  parameter int unsigned Width = 32,
  parameter int unsigned Words = 4,
  parameter int unsigned Salt  = 0
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             save_i,
  input  logic [Width-1:0] tdata_i,
  input  logic             tlast_i,
  input  logic             tvalid_i,
  output logic             tready_o
);
  logic [31:0] row_q;
  logic [Width-1:0] unused_word;
  logic beat, stall;

  assign tready_o = !stall;
  assign beat = tvalid_i && tready_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      row_q <= '0;
    end else begin
      row_q <= row_q + 32'(beat);
      if ((beat && tlast_i != (row_q == Words - 1)) || (save_i && row_q != Words))
        $display("fault: the packet for %s does not have %0d words", File, Words);
    end
  end

  lockstep_tensor #(.File(File), .Width(Width), .Words(Words)) u_tensor (
    .clk_i, .load_i(1'b0), .save_i, .write_i(beat), .row_i(row_q), .word_i(tdata_i),
    .word_o(unused_word)
  );
  lockstep_stalls #(.Salt(4 * Salt)) u_stalls (.clk_i, .stall_o(stall));
endmodule
