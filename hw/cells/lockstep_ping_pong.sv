// Two halves of a tile memory, handed back and forth between a writer and a reader. The writer owns
// a half while room_o is high and gives it up with filled_i; the reader likewise with ready_o and
// drained_i. An access in the cycle of a hand-over still goes to the old half. The flags depend on
// registers alone. lockstep_tile_memory explains the parameters and the accesses.
module lockstep_ping_pong #(
  parameter int unsigned        Rank       = 1,
  parameter int unsigned        WordBits   = 8,
  parameter int unsigned        WriteWords = 1,
  parameter int unsigned        ReadWords  = 2,
  parameter logic [32*Rank-1:0] Banks      = 32'd2,
  parameter logic [32*Rank-1:0] Rows       = 32'd4,
  parameter logic [32*Rank-1:0] WriteTile  = 32'd1,
  parameter logic [32*Rank-1:0] ReadTile   = 32'd2,
  parameter logic [32*Rank-1:0] WriteGrain = {Rank{32'd1}},
  parameter logic [32*Rank-1:0] ReadGrain  = {Rank{32'd1}},
  parameter                     Style      = "distributed",
  parameter int unsigned        Halves     = 2  // 1 if only one block passes in a run
) (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  output logic                           room_o,
  input  logic                           filled_i,
  input  logic                           write_i,
  input  logic [32*Rank-1:0]             write_at_i,
  input  logic [WriteWords*WordBits-1:0] in_i,
  output logic                           ready_o,
  input  logic                           drained_i,
  input  logic                           read_i,
  input  logic [32*Rank-1:0]             read_at_i,
  output logic [ReadWords*WordBits-1:0]  out_o
);
  logic write_half_q, read_half_q;
  logic [1:0] full_halves_q;

  assign room_o  = !full_halves_q[1];
  assign ready_o = full_halves_q != '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      write_half_q  <= 1'b0;
      read_half_q   <= 1'b0;
      full_halves_q <= '0;
    end else begin
      write_half_q  <= write_half_q ^ (filled_i && Halves != 1);
      read_half_q   <= read_half_q ^ (drained_i && Halves != 1);
      full_halves_q <= full_halves_q + 2'(filled_i) - 2'(drained_i);
    end
  end

  // The half is one more dimension, outermost, with its rows in one bank.
  lockstep_tile_memory #(
    .Rank      (Rank + 1),
    .WordBits  (WordBits),
    .WriteWords(WriteWords),
    .ReadWords (ReadWords),
    .Banks     ({32'd1, Banks}),
    .Rows      ({Halves == 1 ? 32'd1 : 32'd2, Rows}),
    .WriteTile ({32'd1, WriteTile}),
    .ReadTile  ({32'd1, ReadTile}),
    .WriteGrain({32'd1, WriteGrain}),
    .ReadGrain ({32'd1, ReadGrain}),
    .Style     (Style)
  ) u_memory (
    .clk_i,
    .write_i,
    .write_at_i({32'(write_half_q), write_at_i}),
    .in_i,
    .read_i,
    .read_at_i ({32'(read_half_q), read_at_i}),
    .out_o
  );
endmodule
