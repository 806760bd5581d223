// Counts things that come and go, from none to Most. Both flags come from registers. up_i is only
// high while room_o is, and down_i while any_o is.
module lockstep_tally #(
  parameter int unsigned Most = 2
) (
  input  logic clk_i,
  input  logic rst_ni,
  input  logic up_i,
  input  logic down_i,
  output logic room_o,
  output logic any_o
);
  localparam int unsigned Bits = $clog2(Most + 1);

  logic [Bits-1:0] count_q;

  // up_i and down_i come late in the cycle, so no flag waits for the new count.
  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      count_q <= '0;
      room_o  <= 1'b1;
      any_o   <= 1'b0;
    end else if (up_i != down_i) begin
      count_q <= count_q + ({Bits{down_i}} | Bits'(1));
      room_o  <= down_i || count_q != Bits'(Most - 1);
      any_o   <= up_i || count_q != Bits'(1);
    end
  end
endmodule
