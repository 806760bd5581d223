// In-order queue. Push only while room_o is high and pop only while ready_o is. Both flags come from
// registers: a word pushed in one cycle can be popped in the next, and its place reused in the one
// after that.
module lockstep_fifo #(
  parameter int unsigned Width = 8,  // bits per word, at least 1
  parameter int unsigned Depth = 2   // words held, at least 1; 2 or more passes a word per cycle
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
  localparam int unsigned CountBits = $clog2(Depth + 1);
  localparam logic [PlaceBits-1:0] LastPlace = PlaceBits'(Depth - 1);

  logic [Width-1:0] words_q[Depth];
  logic [PlaceBits-1:0] head_q, tail_q;
  logic [CountBits-1:0] count_q, count_d;

  assign count_d = count_q + CountBits'(push_i) - CountBits'(pop_i);
  assign out_o   = words_q[head_q];

  always_ff @(posedge clk_i) begin
    if (push_i) words_q[tail_q] <= in_i;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      head_q  <= '0;
      tail_q  <= '0;
      count_q <= '0;
      room_o  <= 1'b1;
      ready_o <= 1'b0;
    end else begin
      if (push_i) tail_q <= tail_q == LastPlace ? '0 : tail_q + 1'b1;
      if (pop_i) head_q <= head_q == LastPlace ? '0 : head_q + 1'b1;
      count_q <= count_d;
      room_o  <= count_d != CountBits'(Depth);
      ready_o <= count_d != '0;
    end
  end
endmodule
