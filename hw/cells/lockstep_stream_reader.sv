// An AXI4-Stream slave behind a kernel's port. It takes one beat for each request, so it leaves the
// next run's data alone. A token is ready two cycles after its request, if the sender keeps up.
module lockstep_stream_reader #(
  parameter int unsigned Width       = 32,
  parameter int unsigned Outstanding = 4,  // most requests whose tokens have not been taken
  parameter              Style       = "distributed"  // of the queue, as in lockstep_fifo
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  output logic             room_o,
  input  logic             request_i,
  /* verilator lint_off UNUSED */  // The tokens are asked for in order.
  input  logic [31:0]      address_i,
  /* verilator lint_on UNUSED */
  output logic             ready_o,
  input  logic             take_i,
  output logic [Width-1:0] data_o,

  input  logic [Width-1:0] tdata_i,
  input  logic             tvalid_i,
  output logic             tready_o
);
  logic beat;
  logic [2:0] unused_flags;

  assign beat = tvalid_i && tready_o;

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o, .any_o(unused_flags[0])
  );
  lockstep_tally #(.Most(Outstanding)) u_wanted (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(beat), .room_o(unused_flags[1]), .any_o(tready_o)
  );
  lockstep_fifo #(.Width(Width), .Depth(Outstanding), .Style(Style)) u_tokens (
    .clk_i, .rst_ni, .room_o(unused_flags[2]), .push_i(beat), .in_i(tdata_i), .ready_o,
    .pop_i(take_i), .out_o(data_o)
  );
endmodule
