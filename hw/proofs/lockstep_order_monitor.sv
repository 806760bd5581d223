// Watches words enter and leave a queue. The prover picks any one word with watch_i. bad_o rises if
// another value leaves in its turn, or if more words leave than have entered or stay than Depth.
// A word may leave in the cycle in which it enters.
module lockstep_order_monitor #(
  parameter int unsigned Width = 2,
  parameter int unsigned Depth = 2
) (
  input  logic                       clk_i,
  input  logic                       rst_ni,
  input  logic                       watch_i,
  input  logic                       enter_i,
  input  logic [Width-1:0]           in_i,
  input  logic                       leave_i,
  input  logic [Width-1:0]           out_i,
  output logic [$clog2(Depth+1)-1:0] held_o,
  output logic                       bad_o
);
  localparam int unsigned CountBits = $clog2(Depth + 1);

  logic watching_q, watching, is_due;
  logic [CountBits-1:0] ahead_q, ahead;
  logic [Width-1:0] word_q, word;

  assign watching = watching_q || (watch_i && enter_i);
  assign ahead = watching_q ? ahead_q : held_o;
  assign word = watching_q ? word_q : in_i;
  assign is_due = watching && leave_i && ahead == '0;
  assign bad_o = (is_due && out_i != word) || (leave_i && !enter_i && held_o == '0)
      || (enter_i && !leave_i && held_o == CountBits'(Depth));

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      held_o <= '0;
      watching_q <= 1'b0;
      ahead_q <= '0;
      word_q <= '0;
    end else begin
      held_o <= held_o + CountBits'(enter_i) - CountBits'(leave_i);
      watching_q <= watching && !is_due;
      ahead_q <= ahead - CountBits'(leave_i);
      word_q <= word;
    end
  end
endmodule
