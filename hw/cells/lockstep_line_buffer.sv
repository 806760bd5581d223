// A ping-pong buffer whose two halves overlap in a ring along one dimension. Each slide_i moves the
// writer's block on by Step words, so it keeps all but the oldest rows of the last one. filled_i
// hands the reader the block as it then lies. An access in the cycle of a slide goes to the new
// block. The handshake is that of lockstep_ping_pong, and lockstep_tile_memory explains the rest.
module lockstep_line_buffer #(
  parameter int unsigned        Rank       = 1,
  parameter int unsigned        WordBits   = 8,
  parameter int unsigned        WriteWords = 1,
  parameter int unsigned        ReadWords  = 2,
  parameter logic [32*Rank-1:0] Banks      = 32'd2,
  parameter logic [32*Rank-1:0] Rows       = 32'd4,
  parameter logic [32*Rank-1:0] WriteTile  = 32'd1,
  parameter logic [32*Rank-1:0] ReadTile   = 32'd2,
  parameter int unsigned        Ring       = 0,  // the dimension, counted from the innermost
  parameter int unsigned        Step       = 1
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  output logic                           room_o,
  input  logic                           filled_i,
  input  logic                           write_i,
  input  logic [32*Rank-1:0]             write_at_i,
  input  logic [WriteWords*WordBits-1:0] in_i,
  input  logic                           slide_i,
  output logic                           ready_o,
  input  logic                           drained_i,
  input  logic                           read_i,
  input  logic [32*Rank-1:0]             read_at_i,
  output logic [ReadWords*WordBits-1:0]  out_o
);
  localparam int unsigned Length = Banks[32*Ring+:32] * Rows[32*Ring+:32];

  logic write_half_q, read_half_q;
  logic [1:0] full_halves_q;
  logic [31:0] base_d, base_q, moved;
  logic [31:0] handed_q[2];  // where each filled block starts
  logic [32*Rank-1:0] write_at, read_at;

  assign room_o  = !full_halves_q[1];
  assign ready_o = full_halves_q != '0;
  assign moved   = base_q + Step;
  assign base_d  = !slide_i ? base_q : moved >= Length ? moved - Length : moved;

  for (genvar d = 0; d < Rank; d++) begin : g_dim
    assign write_at[32*d+:32] = write_at_i[32*d+:32] + (d == Ring ? base_d : '0);
    assign read_at[32*d+:32]  = read_at_i[32*d+:32] + (d == Ring ? handed_q[read_half_q] : '0);
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      write_half_q  <= 1'b0;
      read_half_q   <= 1'b0;
      full_halves_q <= '0;
      base_q        <= '0;
    end else begin
      write_half_q  <= write_half_q ^ filled_i;
      read_half_q   <= read_half_q ^ drained_i;
      full_halves_q <= full_halves_q + 2'(filled_i) - 2'(drained_i);
      base_q        <= base_d;
    end
  end

  always_ff @(posedge clk_i) begin
    if (filled_i) handed_q[write_half_q] <= base_d;
  end

  lockstep_tile_memory #(
    .Rank      (Rank),
    .WordBits  (WordBits),
    .WriteWords(WriteWords),
    .ReadWords (ReadWords),
    .Banks     (Banks),
    .Rows      (Rows),
    .WriteTile (WriteTile),
    .ReadTile  (ReadTile),
    .Ring      (Ring)
  ) u_memory (
    .clk_i,
    .write_i,
    .write_at_i(write_at),
    .in_i,
    .read_i,
    .read_at_i (read_at),
    .out_o
  );
endmodule
