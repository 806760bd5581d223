// An on-chip tensor behind a kernel's port. Each element of a tile has a bank of its own, and since
// the banks share their address they form one wide memory with a tile in each row. A token is ready
// two cycles after its request. The host fills the rows while the kernel is idle.
module lockstep_bank_reader #(
  parameter int unsigned Width       = 32,
  parameter int unsigned Rows        = 6,
  parameter int unsigned Outstanding = 4,  // most requests whose tokens have not been taken
  /* verilator lint_off UNUSED */  // Only synthesis reads it.
  parameter              Style       = "distributed"  // or "block" or "ultra": LUTRAM, BRAM or URAM
  /* verilator lint_on UNUSED */
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  output logic             room_o,
  input  logic             request_i,
  output logic             ready_o,
  input  logic             take_i,
  output logic [Width-1:0] data_o,
  /* verilator lint_off UNUSED */  // Bits above the last row's are not decoded.
  input  logic [31:0]      address_i,

  input  logic [31:0]      row_i,
  /* verilator lint_on UNUSED */
  input  logic             write_i,
  input  logic [Width-1:0] word_i
);
  localparam int unsigned RowBits = Rows > 1 ? $clog2(Rows) : 1;

  (* ram_style = Style *) logic [Width-1:0] rows_q[Rows];
  logic [RowBits-1:0] row;
  logic is_wanted, fetch;
  logic [1:0] unused_flags;

  // Requests wait as addresses, which are narrower than their tokens.
  assign fetch = is_wanted && (!ready_o || take_i);

  always_ff @(posedge clk_i) begin
    if (write_i) rows_q[row_i[RowBits-1:0]] <= word_i;
    if (fetch) data_o <= rows_q[row];
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) ready_o <= 1'b0;
    else ready_o <= fetch || (ready_o && !take_i);
  end

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o, .any_o(unused_flags[0])
  );
  lockstep_fifo #(.Width(RowBits), .Depth(Outstanding)) u_wanted (
    .clk_i, .rst_ni, .room_o(unused_flags[1]), .push_i(request_i), .in_i(address_i[RowBits-1:0]),
    .ready_o(is_wanted), .pop_i(fetch), .out_o(row)
  );
endmodule
