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
  parameter logic [32*Rank-1:0] WriteGrain = {Rank{32'd1}},
  parameter logic [32*Rank-1:0] ReadGrain  = {Rank{32'd1}},
  parameter                     Style      = "distributed",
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
  localparam int unsigned Bits = $clog2(2 * Length);

  logic write_half_q, read_half_q;
  logic [1:0] full_halves_q;
  logic [Bits-1:0] base_d, base_q, next_q;  // next_q is where the next slide leads
  logic [Bits-1:0] handed_q[2];  // where each filled block starts
  logic [32*Rank-1:0] write_at, read_at;

  assign room_o  = !full_halves_q[1];
  assign ready_o = full_halves_q != '0;
  assign base_d  = slide_i ? next_q : base_q;

  // slide_i comes late in the cycle, so it chooses between two sums.
  always_comb begin
    write_at = write_at_i;
    read_at  = read_at_i;
    write_at[32*Ring+:Bits] =
        slide_i ? write_at_i[32*Ring+:Bits] + next_q : write_at_i[32*Ring+:Bits] + base_q;
    read_at[32*Ring+:Bits] = read_at_i[32*Ring+:Bits] + handed_q[read_half_q];
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      write_half_q  <= 1'b0;
      read_half_q   <= 1'b0;
      full_halves_q <= '0;
      base_q        <= '0;
      next_q        <= Bits'(Step % Length);
    end else begin
      write_half_q  <= write_half_q ^ filled_i;
      read_half_q   <= read_half_q ^ drained_i;
      full_halves_q <= full_halves_q + 2'(filled_i) - 2'(drained_i);
      base_q        <= base_d;
      if (slide_i)
        next_q <= next_q + (next_q >= Bits'(Length - Step) ? Bits'(Step - Length) : Bits'(Step));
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
    .WriteGrain(WriteGrain),
    .ReadGrain (ReadGrain),
    .Style     (Style),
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
