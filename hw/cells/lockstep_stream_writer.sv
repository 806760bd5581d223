// An AXI4-Stream master behind a kernel's port. A token is on the bus in the cycle after its
// request, and is acknowledged in the cycle after the receiver has taken it.
module lockstep_stream_writer #(
  parameter int unsigned Width       = 32,
  parameter int unsigned Tokens      = 6,  // in a packet
  parameter int unsigned Outstanding = 4,  // most requests whose answers have not been taken
  parameter              Style       = "distributed"  // of the queue, as in lockstep_fifo
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  output logic             room_o,
  input  logic             request_i,
  /* verilator lint_off UNUSED */  // The tokens come in order.
  input  logic [31:0]      address_i,
  /* verilator lint_on UNUSED */
  input  logic [Width-1:0] data_i,
  output logic             ready_o,
  input  logic             take_i,

  output logic [Width-1:0] tdata_o,
  output logic             tlast_o,
  output logic             tvalid_o,
  input  logic             tready_i
);
  localparam int unsigned Bits = Tokens > 1 ? $clog2(Tokens) : 1;

  logic beat;
  logic [Bits-1:0] sent_q;
  logic [2:0] unused_flags;

  assign beat    = tvalid_o && tready_i;
  assign tlast_o = sent_q == Bits'(Tokens - 1);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) sent_q <= '0;
    else if (beat) sent_q <= tlast_o ? '0 : sent_q + 1'b1;
  end

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o, .any_o(unused_flags[0])
  );
  lockstep_fifo #(.Width(Width), .Depth(Outstanding), .Style(Style)) u_tokens (
    .clk_i, .rst_ni, .room_o(unused_flags[1]), .push_i(request_i), .in_i(data_i),
    .ready_o(tvalid_o), .pop_i(beat), .out_o(tdata_o)
  );
  lockstep_tally #(.Most(Outstanding)) u_sent (
    .clk_i, .rst_ni, .up_i(beat), .down_i(take_i), .room_o(unused_flags[2]), .any_o(ready_o)
  );
endmodule
