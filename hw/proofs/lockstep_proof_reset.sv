// A reset in the first cycle, and again whenever the prover likes.
module lockstep_proof_reset (
  input  logic clk_i,
  input  logic reset_i,
  output logic rst_no
);
  logic released_q = 1'b0;
  always_ff @(posedge clk_i) released_q <= !reset_i;
  assign rst_no = released_q;
endmodule
