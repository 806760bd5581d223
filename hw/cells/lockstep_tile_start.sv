// Where a box of words starts in a lockstep_tile_memory, which explains the parameters. Along each
// dimension the banks form slots of Grain, and a box starts with a slot. There is no multiplier or
// divider in it.
module lockstep_tile_start #(
  parameter int unsigned        Rank    = 1,
  parameter logic [32*Rank-1:0] Banks   = 32'd2,
  parameter logic [32*Rank-1:0] Rows    = 32'd4,
  parameter logic [32*Rank-1:0] Grain   = 32'd1,
  parameter int unsigned        Ring    = Rank,
  parameter int unsigned        RowBits = 2
) (
  /* verilator lint_off UNUSED */  // Bits above the last word's are not decoded.
  input  logic [32*Rank-1:0] at_i,
  /* verilator lint_on UNUSED */
  output logic [32*Rank-1:0] slots_o,
  output logic [RowBits-1:0] row_o,
  output logic [Rank-1:0]    at_end_o  // the row is the ring's last
);
  function automatic logic [31:0] stride(input logic [31:0] dimension);
    stride = 32'd1;
    for (int d = 0; d < Rank; d++) if (d < dimension) stride = stride * Rows[32*d+:32];
  endfunction

  logic [RowBits-1:0] row[Rank+1]  /* verilator split_var */;
  assign row[0] = '0;
  assign row_o  = row[Rank];

  for (genvar d = 0; d < Rank; d++) begin : g_dim
    localparam int unsigned Count = Banks[32*d+:32];
    localparam int unsigned Depth = Rows[32*d+:32];
    localparam int unsigned Size = Grain[32*d+:32];
    localparam int unsigned Stride = stride(d);
    localparam int unsigned Limit = Count * Depth * (d == Ring ? 2 : 1);
    localparam int unsigned Bits = $clog2(Limit) + 1;

    logic [Bits-1:0] at, slot, lap;
    assign at = at_i[32*d+:Bits] & ({Bits{1'b1}} >> 1);
    assign lap = Depth == 1 ? '0 : at >> $clog2(Count);
    assign slots_o[32*d+:32] = 32'(slot);

    if ((Count & (Count - 1)) == 0) begin : g_field
      assign slot = (at & Bits'(Count - 1)) >> $clog2(Size);
    end else if (Size == 1 && d != Ring) begin : g_whole
      assign slot = at;
    end else begin : g_table
      always_comb begin
        slot = '0;
        for (int n = 0; n < Limit / Size; n++)
          slot = slot | Bits'(n % (Count / Size)) & {Bits{at == Bits'(n * Size)}};
      end
    end

    logic [RowBits-1:0] sum;
    always_comb begin
      sum = row[d];
      for (int n = 0; n < RowBits; n++) if (Stride[n]) sum = sum + (RowBits'(lap) << n);
      if (d == Ring) sum = sum + (RowBits'(-(Depth * Stride)) & {RowBits{lap >= Bits'(Depth)}});
    end
    assign row[d+1] = sum;
    assign at_end_o[d] = d == Ring && lap == Bits'(Depth - 1);
  end
endmodule
