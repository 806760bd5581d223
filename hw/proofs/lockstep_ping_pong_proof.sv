// bad_o never rises: a read of lockstep_ping_pong gives what was last written to that place of the
// oldest filled block, the result stays until the next read, and the flags count the filled blocks.
// The buffer has two dimensions, and the prover picks one word of it to follow. It is assumed that
// the users heed the flags and keep their tiles inside the buffer.
module lockstep_ping_pong_proof #(
  parameter int unsigned Height      = 2,  // of the buffer in words, like the next; at most 8
  parameter int unsigned Length      = 2,
  parameter int unsigned BanksDown   = 2,  // divides Height
  parameter int unsigned BanksAcross = 2,  // divides Length
  parameter int unsigned WriteHeight = 1,
  parameter int unsigned WriteLength = 2,
  parameter int unsigned ReadHeight  = 2,
  parameter int unsigned ReadLength  = 1
) (
  input  logic                               clk_i,
  input  logic                               reset_i,
  input  logic [2:0]                         watch_y_i,  // taken in the first cycle, like the next
  input  logic [2:0]                         watch_x_i,
  input  logic                               filled_i,
  input  logic                               write_i,
  input  logic [2:0]                         write_y_i,
  input  logic [2:0]                         write_x_i,
  input  logic [WriteHeight*WriteLength-1:0] in_i,
  input  logic                               drained_i,
  input  logic                               read_i,
  input  logic [2:0]                         read_y_i,
  input  logic [2:0]                         read_x_i,
  output logic                               bad_o
);
  function automatic logic [63:0] pair(input logic [31:0] outer, input logic [31:0] inner);
    pair = {outer, inner};
  endfunction

  localparam int unsigned WriteWords = WriteHeight * WriteLength;
  localparam int unsigned ReadWords = ReadHeight * ReadLength;

  // What is known of the watched word in one block.
  typedef struct packed {
    logic written;
    logic value;
  } word_t;

  logic rst_ni, room, filled, write, ready, drained, read;
  logic chosen_q = 1'b0;
  logic [2:0] y_q, x_q;
  logic [1:0] blocks_q;
  logic [WriteWords-1:0] write_hit;
  logic [ReadWords-1:0] read_hit, read_hit_q, out;
  word_t draft_q, draft, oldest_q, newest_q, expected_q;

  assign filled = filled_i && room;
  assign drained = drained_i && ready;
  assign write = write_i && room && 32'(write_y_i) + WriteHeight <= Height
      && 32'(write_x_i) + WriteLength <= Length;
  assign read = read_i && ready && 32'(read_y_i) + ReadHeight <= Height
      && 32'(read_x_i) + ReadLength <= Length;

  for (genvar word = 0; word < WriteWords; word++) begin : g_write
    assign write_hit[word] = 32'(write_y_i) + word / WriteLength == 32'(y_q)
        && 32'(write_x_i) + word % WriteLength == 32'(x_q);
  end
  for (genvar word = 0; word < ReadWords; word++) begin : g_read
    assign read_hit[word] = 32'(read_y_i) + word / ReadLength == 32'(y_q)
        && 32'(read_x_i) + word % ReadLength == 32'(x_q);
  end

  assign draft = write && write_hit != '0 ? {1'b1, (in_i & write_hit) != '0} : draft_q;
  assign bad_o = rst_ni && (room != (blocks_q != 2'd2) || ready != (blocks_q != '0)
      || (expected_q.written && (out & read_hit_q) != (expected_q.value ? read_hit_q : '0)));

  always_ff @(posedge clk_i) begin
    if (!chosen_q) {y_q, x_q} <= {watch_y_i, watch_x_i};
    chosen_q <= 1'b1;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {blocks_q, draft_q, oldest_q, newest_q, expected_q, read_hit_q} <= '0;
    end else begin
      blocks_q <= blocks_q + 2'(filled) - 2'(drained);
      draft_q <= filled ? '0 : draft;
      if (filled) newest_q <= draft;
      if (filled && blocks_q == 2'(drained)) oldest_q <= draft;
      else if (drained) oldest_q <= newest_q;
      if (read) {expected_q, read_hit_q} <= {oldest_q, read_hit};
    end
  end

  lockstep_proof_reset u_reset (.clk_i, .reset_i, .rst_no(rst_ni));
  lockstep_ping_pong #(
    .Rank      (2),
    .WordBits  (1),
    .WriteWords(WriteWords),
    .ReadWords (ReadWords),
    .Banks     (pair(BanksDown, BanksAcross)),
    .Rows      (pair(Height / BanksDown, Length / BanksAcross)),
    .WriteTile (pair(WriteHeight, WriteLength)),
    .ReadTile  (pair(ReadHeight, ReadLength))
  ) u_buffer (
    .clk_i, .rst_ni,
    .room_o(room), .filled_i(filled), .write_i(write),
    .write_at_i({32'(write_y_i), 32'(write_x_i)}), .in_i,
    .ready_o(ready), .drained_i(drained), .read_i(read),
    .read_at_i({32'(read_y_i), 32'(read_x_i)}), .out_o(out)
  );
endmodule
