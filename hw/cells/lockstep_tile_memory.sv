// An array of words that takes one box of words and gives another in every cycle, at any offsets.
// Along each dimension, word n lies in bank n % Banks and row n / Banks, so a box that is no larger
// than Banks touches each bank at most once. Lists have a number per dimension, the outermost in the
// top bits. A box's words are in row-major order, the first in the lowest bits. A read appears in the
// cycle after read_i and stays until the next read. Dimension Ring, counted from the innermost, wraps
// round at its end. A dimension with several rows has a power of two of banks. Boxes start at
// multiples of their Grain, which divides Banks, so a word of a box meets only every Grain-th bank.
module lockstep_tile_memory #(
  parameter int unsigned        Rank       = 1,
  parameter int unsigned        WordBits   = 8,
  parameter int unsigned        WriteWords = 1,  // the product of WriteTile
  parameter int unsigned        ReadWords  = 2,  // the product of ReadTile
  parameter logic [32*Rank-1:0] Banks      = 32'd2,
  parameter logic [32*Rank-1:0] Rows       = 32'd4,
  parameter logic [32*Rank-1:0] WriteTile  = 32'd1,
  parameter logic [32*Rank-1:0] ReadTile   = 32'd2,
  parameter logic [32*Rank-1:0] WriteGrain = {Rank{32'd1}},
  parameter logic [32*Rank-1:0] ReadGrain  = {Rank{32'd1}},
  /* verilator lint_off UNUSED */  // Only synthesis reads it.
  parameter                     Style      = "distributed",  // as in lockstep_fifo
  /* verilator lint_on UNUSED */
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

  // Their sum. A table with an entry for each place along each dimension has that many before `count`.
  function automatic logic [31:0] total(input logic [32*Rank-1:0] list, input logic [31:0] count);
    total = '0;
    for (int d = 0; d < Rank; d++) if (d < count) total = total + list[32*d+:32];
  endfunction

  // The entries of such a table that belong to word `index` of a box.
  function automatic logic [32*Rank-1:0] places(input logic [32*Rank-1:0] sizes,
                                                input logic [31:0] index);
    logic [31:0] rest, first;
    rest  = index;
    first = '0;
    for (int d = 0; d < Rank; d++) begin
      places[32*d+:32] = first + rest % sizes[32*d+:32];
      rest  = rest / sizes[32*d+:32];
      first = first + sizes[32*d+:32];
    end
  endfunction

  // A multiplexer chooses a slot of a box along each dimension, by a field of this many bits.
  function automatic logic [32*Rank-1:0] fields(input logic [32*Rank-1:0] sizes, grain);
    for (int d = 0; d < Rank; d++)
      fields[32*d+:32] = $clog2((sizes[32*d+:32] - 1) / grain[32*d+:32] + 1);
  endfunction

  // Words that have the same place in their slots meet at the same multiplexers. This gives the
  // number of that group for a word of a box, and below it the fields that choose the word.
  function automatic logic [31:0] entry(input logic [32*Rank-1:0] sizes, grain, bits,
                                        input logic [31:0] index);
    logic [31:0] rest, group, groups, choice, shift;
    rest   = index;
    group  = '0;
    groups = 32'd1;
    choice = '0;
    shift  = '0;
    for (int d = 0; d < Rank; d++) begin
      group  = group + rest % sizes[32*d+:32] % grain[32*d+:32] * groups;
      choice = choice | rest % sizes[32*d+:32] / grain[32*d+:32] << shift;
      rest   = rest / sizes[32*d+:32];
      groups = groups * grain[32*d+:32];
      shift  = shift + bits[32*d+:32];
    end
    entry = group << shift | choice & ~(32'hffffffff << shift);
  endfunction

  localparam int unsigned BankCount = product(Banks, Rank);
  localparam int unsigned RowCount = product(Rows, Rank);
  localparam int unsigned RowBits = RowCount > 1 ? $clog2(RowCount) : 1;
  localparam logic [32*Rank-1:0] WriteFields = fields(WriteTile, WriteGrain);
  localparam logic [32*Rank-1:0] ReadFields = fields(Banks, ReadGrain);
  localparam int unsigned WriteBits = total(WriteFields, Rank);
  localparam int unsigned ReadBits = total(ReadFields, Rank);
  localparam int unsigned Offers = product(WriteGrain, Rank) << WriteBits;
  localparam int unsigned Fetches = product(ReadGrain, Rank) << ReadBits;
  localparam int unsigned OfferBits = Offers > 1 ? $clog2(Offers) : 1;
  localparam int unsigned FetchBits = Fetches > 1 ? $clog2(Fetches) : 1;
  localparam int unsigned BankPlaces = total(Banks, Rank);
  localparam int unsigned ReadPlaces = total(ReadTile, Rank);

  /* verilator lint_off UNUSED */  // Not every shape needs every bit.
  logic [32*Rank-1:0] write_slots, read_slots;
  logic [RowBits-1:0] write_start, read_start;
  logic [Rank-1:0] write_at_end, read_at_end;
  logic [WordBits-1:0] offered[Offers];
  logic [WordBits-1:0] fetched[Fetches];
  // What each place along each dimension adds to the signals of a bank, or of a word that is read.
  logic hits[BankPlaces];
  logic [OfferBits-1:0] offers[BankPlaces];
  logic [RowBits-1:0] write_steps[BankPlaces];
  logic [RowBits-1:0] read_steps[BankPlaces];
  logic [FetchBits-1:0] choices[ReadPlaces];
  /* verilator lint_on UNUSED */

  lockstep_tile_start #(
    .Rank(Rank), .Banks(Banks), .Rows(Rows), .Grain(WriteGrain), .Ring(Ring), .RowBits(RowBits)
  ) u_write (
    .at_i(write_at_i), .slots_o(write_slots), .row_o(write_start), .at_end_o(write_at_end)
  );
  lockstep_tile_start #(
    .Rank(Rank), .Banks(Banks), .Rows(Rows), .Grain(ReadGrain), .Ring(Ring), .RowBits(RowBits)
  ) u_read (
    .at_i(read_at_i), .slots_o(read_slots), .row_o(read_start), .at_end_o(read_at_end)
  );

  for (genvar d = 0; d < Rank; d++) begin : g_dim
    localparam int unsigned Count = Banks[32*d+:32];
    localparam int unsigned Depth = Rows[32*d+:32];
    localparam int unsigned Bits = $clog2(Count) + 1;
    localparam int unsigned Stride = product(Rows, d);
    localparam logic [RowBits-1:0] Next = RowBits'(Stride), Back = RowBits'(Stride - Depth * Stride);
    localparam int unsigned WriteSize = WriteGrain[32*d+:32], WriteSlots = Count / WriteSize;
    localparam int unsigned ReadSize = ReadGrain[32*d+:32], ReadSlots = Count / ReadSize;
    localparam int unsigned WriteField = total(WriteFields, d), ReadField = total(ReadFields, d);
    localparam int unsigned FirstBank = total(Banks, d), FirstWord = total(ReadTile, d);

    /* verilator lint_off UNUSED */  // A dimension with one slot has no use for them.
    logic [Bits-1:0] write_slot, read_slot;
    /* verilator lint_on UNUSED */
    assign write_slot = write_slots[32*d+:Bits];
    assign read_slot  = read_slots[32*d+:Bits];

    for (genvar place = 0; place < Count; place++) begin : g_bank
      localparam logic [Bits-1:0] Slot = Bits'(place / WriteSize);
      // The slots of the written box that have a word for this bank.
      localparam int unsigned Reach =
          (WriteTile[32*d+:32] + WriteSize - 1 - place % WriteSize) / WriteSize;

      if (Reach < 2) begin : g_wired
        assign hits[FirstBank+place]   = Reach == 1 && (WriteSlots == 1 || write_slot == Slot);
        assign offers[FirstBank+place] = '0;
      end else begin : g_chosen
        logic [Bits-1:0] step;
        assign step = (WriteSlots & (WriteSlots - 1)) == 0
            ? (Slot - write_slot) & Bits'(WriteSlots - 1)
            : (write_slot > Slot ? Slot + Bits'(WriteSlots) : Slot) - write_slot;
        assign hits[FirstBank+place] = step < Bits'(Reach);
        assign offers[FirstBank+place] =
            OfferBits'({step & ~({Bits{1'b1}} << WriteFields[32*d+:32])}) << WriteField;
      end

      // A box wraps into the next row in the banks before the one that it starts in.
      assign write_steps[FirstBank+place] =
          Depth > 1 && place + WriteSize < WriteTile[32*d+:32] && write_slot > Slot
          ? (write_at_end[d] ? Back : Next) : '0;
      assign read_steps[FirstBank+place] =
          Depth > 1 && place + ReadSize < ReadTile[32*d+:32] && read_slot > Bits'(place / ReadSize)
          ? (read_at_end[d] ? Back : Next) : '0;
    end

    for (genvar place = 0; place < ReadTile[32*d+:32]; place++) begin : g_word
      if (ReadSlots == 1) begin : g_wired
        assign choices[FirstWord+place] = '0;
      end else begin : g_chosen
        localparam int unsigned SlotBits = $clog2(ReadSlots);
        logic [Bits-1:0] reached;
        logic [SlotBits-1:0] slot_q;
        assign reached = read_slot + Bits'(place / ReadSize);
        always_ff @(posedge clk_i) begin
          if (read_i)
            slot_q <= SlotBits'(d == Ring && ReadSlots != 1 << SlotBits && reached >= Bits'(ReadSlots)
                                ? reached - Bits'(ReadSlots) : reached);
        end
        assign choices[FirstWord+place] = FetchBits'(slot_q) << ReadField;
      end
    end
  end

  for (genvar word = 0; word < WriteWords; word++) begin : g_offer
    localparam int unsigned Entry = entry(WriteTile, WriteGrain, WriteFields, word);
    assign offered[Entry] = in_i[word*WordBits+:WordBits];
  end

  for (genvar bank = 0; bank < BankCount; bank++) begin : g_bank
    localparam logic [32*Rank-1:0] Places = places(Banks, bank);
    localparam int unsigned Group =
        entry(Banks, WriteGrain, WriteFields, bank) >> WriteBits << WriteBits;
    localparam int unsigned Entry = entry(Banks, ReadGrain, ReadFields, bank);

    logic hit;
    logic [OfferBits-1:0] offer;
    logic [RowBits-1:0] write_row, read_row;
    always_comb begin
      {hit, offer, write_row, read_row} = {write_i, OfferBits'(Group), write_start, read_start};
      for (int d = 0; d < Rank; d++)
        if (Banks[32*d+:32] > 1) begin
          hit       = hit && hits[Places[32*d+:32]];
          offer     = offer | offers[Places[32*d+:32]];
          write_row = write_row + write_steps[Places[32*d+:32]];
          read_row  = read_row + read_steps[Places[32*d+:32]];
        end
    end

    (* ram_style = Style *) logic [WordBits-1:0] words_q[RowCount];
    logic [WordBits-1:0] fetched_q;
    always_ff @(posedge clk_i) begin
      if (hit) words_q[write_row] <= WriteBits == 0 ? offered[Group] : offered[offer];
      if (read_i) fetched_q <= words_q[read_row];
    end
    assign fetched[Entry] = fetched_q;
  end

  for (genvar word = 0; word < ReadWords; word++) begin : g_word
    localparam logic [32*Rank-1:0] Places = places(ReadTile, word);
    localparam int unsigned Group =
        entry(ReadTile, ReadGrain, ReadFields, word) >> ReadBits << ReadBits;

    logic [FetchBits-1:0] choice;
    always_comb begin
      choice = FetchBits'(Group);
      for (int d = 0; d < Rank; d++)
        if (ReadFields[32*d+:32] != 0) choice = choice | choices[Places[32*d+:32]];
    end
    assign out_o[word*WordBits+:WordBits] = ReadBits == 0 ? fetched[Group] : fetched[choice];
  end
endmodule
