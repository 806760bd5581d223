// Adds the dot product of eight pairs of signed bytes to a sum. It takes new operands in every cycle
// with enable_i high, and gives their result three such cycles later. Element 0 is in the low bits.
module dot8 (
  input  logic        clk_i,
  input  logic        enable_i,
  input  logic [63:0] a_i,
  input  logic [63:0] b_i,
  input  logic [31:0] sum_i,
  output logic [31:0] sum_o
);
  logic [8*16-1:0] products_q;
  logic [18:0]     dot_d, dot_q;
  logic [31:0]     sum_q, sum_qq;

  always_comb begin
    dot_d = '0;
    for (int i = 0; i < 8; i++) dot_d = dot_d + {{3{products_q[16*i+15]}}, products_q[16*i+:16]};
  end

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      for (int i = 0; i < 8; i++)
        products_q[16*i+:16] <= $signed(a_i[8*i+:8]) * $signed(b_i[8*i+:8]);
      sum_q  <= sum_i;
      dot_q  <= dot_d;
      sum_qq <= sum_q;
      sum_o  <= sum_qq + {{13{dot_q[18]}}, dot_q};
    end
  end
endmodule
