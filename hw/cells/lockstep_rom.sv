// Read-only memory. A row appears in the cycle after read_i and stays until the next read.
module lockstep_rom #(
  parameter int unsigned Width = 8,
  parameter int unsigned Rows  = 2,
  parameter              File  = "rom.hex",  // one hexadecimal number per row
  /* verilator lint_off UNUSED */  // Only synthesis reads it.
  parameter              Style = "logic"     // or "block": LUTs or BRAM
  /* verilator lint_on UNUSED */
) (
  input  logic             clk_i,
  input  logic             read_i,
  /* verilator lint_off UNUSED */  // Bits above the last row's are not decoded.
  input  logic [31:0]      row_i,
  /* verilator lint_on UNUSED */
  output logic [Width-1:0] data_o
);
  localparam int unsigned RowBits = Rows > 1 ? $clog2(Rows) : 1;

  (* rom_style = Style *) logic [Width-1:0] rows[Rows];
  initial $readmemh(File, rows);

  always_ff @(posedge clk_i) begin
    if (read_i) data_o <= rows[row_i[RowBits-1:0]];
  end
endmodule
