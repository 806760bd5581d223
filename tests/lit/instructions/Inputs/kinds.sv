// The modules of kinds.mlir.
module differing_bits (
  input  logic        clk, enable,
  input  logic [63:0] a, b,
  output logic [63:0] count
);
  always_comb
    for (int i = 0; i < 4; i++) count[16*i+:16] = 16'($countones(a[16*i+:16] ^ b[16*i+:16]));
endmodule

module distance (
  input  logic        clk, enable,
  input  logic [31:0] a, b,
  output logic [15:0] sum
);
  logic [15:0] total, total_q;
  always_comb begin
    total = '0;
    for (int i = 0; i < 4; i++)
      total = total + (a[8*i+:8] > b[8*i+:8] ? 16'(a[8*i+:8]) - 16'(b[8*i+:8])
                                             : 16'(b[8*i+:8]) - 16'(a[8*i+:8]));
  end
  always_ff @(posedge clk) if (enable) {sum, total_q} <= {total_q, total};
endmodule

module tile (
  input  logic         clk, enable,
  input  logic [191:0] c,
  input  logic [63:0]  a,
  input  logic [95:0]  b,
  output logic [191:0] next
);
  logic [191:0] sums;
  always_comb begin
    sums = c;
    for (int m = 0; m < 2; m++)
      for (int n = 0; n < 3; n++)
        for (int k = 0; k < 4; k++)
          sums[32*(3*m+n)+:32] = sums[32*(3*m+n)+:32]
              + 32'($signed(a[8*(4*m+k)+:8])) * 32'($signed(b[8*(3*k+n)+:8]));
  end
  always_ff @(posedge clk) if (enable) next <= sums;
endmodule
