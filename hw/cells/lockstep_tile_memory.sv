// An array of words that takes one box of words and gives another in every cycle, at any offsets.
// Along each dimension, word n lies in bank n % Banks and row n / Banks, so a box that is no larger
// than Banks touches each bank at most once. Lists have a number per dimension, the outermost in the
// top bits. A box's words are in row-major order, the first in the lowest bits. A read appears in the
// cycle after read_i and stays until the next read. Dimension Ring, counted from the innermost, wraps
// round at its end.
module lockstep_tile_memory #(
  parameter int unsigned        Rank       = 1,
  parameter int unsigned        WordBits   = 8,
  parameter int unsigned        WriteWords = 1,  // the product of WriteTile
  parameter int unsigned        ReadWords  = 2,  // the product of ReadTile
  parameter logic [32*Rank-1:0] Banks      = 32'd2,
  parameter logic [32*Rank-1:0] Rows       = 32'd4,
  parameter logic [32*Rank-1:0] WriteTile  = 32'd1,
  parameter logic [32*Rank-1:0] ReadTile   = 32'd2,
  parameter int unsigned        Ring       = Rank  // none
) (
  input  logic                           clk_i,
  input  logic                           write_i,
  input  logic [32*Rank-1:0]             write_at_i,
  input  logic [WriteWords*WordBits-1:0] in_i,
  input  logic                           read_i,
  input  logic [32*Rank-1:0]             read_at_i,
  output logic [ReadWords*WordBits-1:0]  out_o
);
  // The product of a list's innermost `count` numbers.
  function automatic logic [31:0] product(input logic [32*Rank-1:0] list, input logic [31:0] count);
    product = 32'd1;
    for (int d = 0; d < Rank; d++) if (d < count) product = product * list[32*d+:32];
  endfunction

  localparam int unsigned BankCount = product(Banks, Rank);
  localparam int unsigned RowCount = product(Rows, Rank);
  localparam int unsigned RowBits = RowCount > 1 ? $clog2(RowCount) : 1;
  localparam int unsigned BankBits = BankCount > 1 ? $clog2(BankCount) : 1;

  logic [WordBits-1:0] fetched[BankCount];

  // Each sum below grows by one dimension per step of a generate loop. The steps meet in arrays,
  // since Verilator 5.006 at times loses a name in another step.
  for (genvar bank = 0; bank < BankCount; bank++) begin : g_bank
    logic hit[Rank+1]  /* verilator split_var */;
    /* verilator lint_off UNUSED */  // A tile's last word needs only the low bits.
    logic [31:0] word[Rank+1]  /* verilator split_var */;
    /* verilator lint_on UNUSED */
    logic [RowBits-1:0] write_row[Rank+1]  /* verilator split_var */;
    logic [RowBits-1:0] read_row[Rank+1]  /* verilator split_var */;
    assign hit[0] = 1'b1;
    assign word[0] = '0;
    assign write_row[0] = '0;
    assign read_row[0] = '0;

    for (genvar d = 0; d < Rank; d++) begin : g_dim
      localparam int unsigned Count = Banks[32*d+:32];
      localparam int unsigned Place = bank / product(Banks, d) % Count;
      localparam int unsigned Depth = Rows[32*d+:32];
      localparam int unsigned RowStride = product(Rows, d);
      localparam int unsigned WordStride = product(WriteTile, d);

      logic [31:0] write_at, read_at, write_lap, read_lap, step;
      assign write_at = write_at_i[32*d+:32];
      assign read_at = read_at_i[32*d+:32];
      // A box wraps into the next row in the banks before the one that it starts in.
      assign write_lap = (write_at + Count - 1 - Place) / Count;
      assign read_lap = (read_at + Count - 1 - Place) / Count;
      assign write_row[d+1] =
          write_row[d] + RowBits'(RowStride * (d == Ring ? write_lap % Depth : write_lap));
      assign read_row[d+1] =
          read_row[d] + RowBits'(RowStride * (d == Ring ? read_lap % Depth : read_lap));
      assign step = (Place + Count - write_at % Count) % Count;
      assign hit[d+1] = hit[d] && step < WriteTile[32*d+:32];
      assign word[d+1] = word[d] + step * WordStride;
    end

    logic [WordBits-1:0] words_q[RowCount];
    logic [WordBits-1:0] fetched_q;
    always_ff @(posedge clk_i) begin
      if (write_i && hit[Rank]) words_q[write_row[Rank]] <= in_i[word[Rank]*WordBits+:WordBits];
      if (read_i) fetched_q <= words_q[read_row[Rank]];
    end
    assign fetched[bank] = fetched_q;
  end

  for (genvar word = 0; word < ReadWords; word++) begin : g_word
    logic [BankBits-1:0] bank[Rank+1]  /* verilator split_var */;
    assign bank[0] = '0;
    for (genvar d = 0; d < Rank; d++) begin : g_dim
      localparam int unsigned Step = word / product(ReadTile, d) % ReadTile[32*d+:32];
      localparam int unsigned BankStride = product(Banks, d);
      assign bank[d+1] =
          bank[d] + BankBits'(BankStride * ((read_at_i[32*d+:32] + Step) % Banks[32*d+:32]));
    end

    logic [BankBits-1:0] bank_q;
    always_ff @(posedge clk_i) begin
      if (read_i) bank_q <= bank[Rank];
    end
    assign out_o[word*WordBits+:WordBits] = fetched[bank_q];
  end
endmodule
