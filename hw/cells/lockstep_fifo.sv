// In-order queue. Push only while room_o is high and pop only while ready_o is. Both flags come from
// registers: a word pushed in one cycle can be popped in the next, and its place reused in the one
// after that.
module lockstep_fifo #(
  parameter int unsigned Width = 8,  // bits per word, at least 1
  parameter int unsigned Depth = 2,  // words held, at least 1; 2 or more passes a word per cycle
  /* verilator lint_off UNUSED */  // Only synthesis reads it.
  parameter              Style = "distributed"  // or "block" or "ultra": LUTRAM, BRAM or URAM
  /* verilator lint_on UNUSED */
) (
  input  logic             clk_i,
  input  logic             rst_ni,  // asynchronous, active low; empties the queue
  output logic             room_o,
  input  logic             push_i,
  input  logic [Width-1:0] in_i,
  output logic             ready_o,
  input  logic             pop_i,
  output logic [Width-1:0] out_o    // the oldest word, while ready_o is high
);
  localparam int unsigned PlaceBits = Depth > 1 ? $clog2(Depth) : 1;
  localparam logic [PlaceBits-1:0] LastPlace = PlaceBits'(Depth - 1);

  (* ram_style = Style *) logic [Width-1:0] words_q[Depth];
  logic [PlaceBits-1:0] head_d, head_q, tail_q, shown_q;

  assign head_d = !pop_i ? head_q : head_q == LastPlace ? '0 : head_q + 1'b1;
  assign out_o  = words_q[shown_q];

  // A block of memory holds its own copy of the address, which cannot be reset.
  always_ff @(posedge clk_i) begin
    if (push_i) words_q[tail_q] <= in_i;
    shown_q <= head_d;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      head_q <= '0;
      tail_q <= '0;
    end else begin
      if (push_i) tail_q <= tail_q == LastPlace ? '0 : tail_q + 1'b1;
      head_q <= head_d;
    end
  end

  lockstep_tally #(.Most(Depth)) u_count (
    .clk_i, .rst_ni, .up_i(push_i), .down_i(pop_i), .room_o, .any_o(ready_o)
  );
endmodule
