// An on-chip tensor that a kernel's port writes, laid out as in lockstep_bank_reader. A token is
// acknowledged in the cycle after its request. The host gets a row in the cycle after it names it.
module lockstep_bank_writer #(
  parameter int unsigned Width       = 32,
  parameter int unsigned Rows        = 6,
  parameter int unsigned Outstanding = 4,  // most requests whose answers have not been taken
  /* verilator lint_off UNUSED */  // Only synthesis reads it.
  parameter              Style       = "distributed"  // or "block" or "ultra": LUTRAM, BRAM or URAM
  /* verilator lint_on UNUSED */
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  output logic             room_o,
  input  logic             request_i,
  input  logic [Width-1:0] data_i,
  output logic             ready_o,
  input  logic             take_i,
  /* verilator lint_off UNUSED */  // Bits above the last row's are not decoded.
  input  logic [31:0]      address_i,

  input  logic [31:0]      row_i,
  /* verilator lint_on UNUSED */
  output logic [Width-1:0] word_o
);
  localparam int unsigned RowBits = Rows > 1 ? $clog2(Rows) : 1;

  (* ram_style = Style *) logic [Width-1:0] rows_q[Rows];

  always_ff @(posedge clk_i) begin
    if (request_i) rows_q[address_i[RowBits-1:0]] <= data_i;
    word_o <= rows_q[row_i[RowBits-1:0]];
  end

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o, .any_o(ready_o)
  );
endmodule
