// An AXI4 write master behind a kernel's port; lockstep_axi_reader explains the parameters. A burst
// goes on the bus in the cycle after its last token has come, so a slow task never holds a shared
// bus. That token is acknowledged in the cycle after the memory's response, and each other in the
// cycle after its request.
module lockstep_axi_writer #(
  parameter int unsigned Width       = 32,
  parameter int unsigned Beats       = 1,
  parameter int unsigned Burst       = 4,
  parameter int unsigned Run         = 6,
  parameter int unsigned Outstanding = 8,
  parameter int unsigned Depth       = 11,
  parameter              Style       = "distributed"  // of the queue, as in lockstep_fifo
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic [63:0]            base_i,   // a multiple of 4 KiB, steady during a run
  output logic                   error_o,  // the memory refuses a burst in this cycle

  output logic                   room_o,
  input  logic                   request_i,
  input  logic [31:0]            address_i,
  input  logic [Beats*Width-1:0] data_i,
  output logic                   ready_o,
  input  logic                   take_i,

  output logic                   awid_o,
  output logic [63:0]            awaddr_o,
  output logic [7:0]             awlen_o,
  output logic [2:0]             awsize_o,
  output logic [1:0]             awburst_o,
  output logic                   awvalid_o,
  input  logic                   awready_i,
  output logic [Width-1:0]       wdata_o,
  output logic [Width/8-1:0]     wstrb_o,
  output logic                   wlast_o,
  output logic                   wvalid_o,
  input  logic                   wready_i,
  /* verilator lint_off UNUSED */  // With one ID the responses come in order.
  input  logic                   bid_i,
  /* verilator lint_on UNUSED */
  input  logic [1:0]             bresp_i,
  input  logic                   bvalid_i,
  output logic                   bready_o
);
  localparam int unsigned BurstBytes = Burst * Beats * Width / 8;
  localparam int unsigned BeatBits = Beats > 1 ? $clog2(Beats) : 1;

  logic may_open, is_open, may_ask, ends_burst, completes;
  logic beat, ends_token, sends_last, is_stored, awaits_memory;
  logic [BeatBits-1:0] beat_q;
  logic [7:0] length;
  logic [31:0] offset;
  logic [Beats*Width-1:0] token;
  // Outstanding bounds the tokens and the whole bursts, so those always have room.
  logic [5:0] unused_flags;
  logic [15:0] unused_lengths;

  assign room_o     = may_open && may_ask;
  assign ready_o    = is_open && (is_stored || !awaits_memory);
  assign completes  = request_i && ends_burst;
  assign awid_o     = 1'b0;
  assign awaddr_o   = base_i + 64'(offset);
  assign awsize_o   = 3'($clog2(Width / 8));
  assign awburst_o  = 2'b01;  // INCR
  assign beat       = wvalid_o && wready_i;
  assign ends_token = Beats == 1 || beat_q == '1;
  assign wdata_o    = Beats == 1 ? token[Width-1:0] : token[beat_q*Width+:Width];
  assign wstrb_o    = '1;
  assign wlast_o    = sends_last && ends_token;
  assign error_o    = bvalid_i && bready_o && bresp_i != '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) beat_q <= '0;
    else if (beat) beat_q <= ends_token ? '0 : beat_q + 1'b1;
  end

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o(may_open), .any_o(is_open)
  );
  lockstep_burst_counter #(.Burst(Burst), .Run(Run)) u_requests (
    .clk_i, .rst_ni, .step_i(request_i), .first_o(unused_flags[0]), .last_o(ends_burst),
    .length_o(length)
  );
  lockstep_fifo #(.Width(40), .Depth(2)) u_bursts (
    .clk_i, .rst_ni,
    .room_o(may_ask), .push_i(completes),
    .in_i({address_i & ~(BurstBytes - 1), 8'(32'(length) * Beats + Beats - 1)}),
    .ready_o(awvalid_o), .pop_i(awvalid_o && awready_i), .out_o({offset, awlen_o})
  );

  lockstep_fifo #(.Width(Beats * Width), .Depth(Depth), .Style(Style)) u_tokens (
    .clk_i, .rst_ni, .room_o(unused_flags[1]), .push_i(request_i), .in_i(data_i),
    .ready_o(unused_flags[2]), .pop_i(beat && ends_token), .out_o(token)
  );
  lockstep_tally #(.Most(Outstanding)) u_whole (
    .clk_i, .rst_ni, .up_i(completes), .down_i(beat && wlast_o), .room_o(unused_flags[3]),
    .any_o(wvalid_o)
  );
  lockstep_burst_counter #(.Burst(Burst), .Run(Run)) u_sent (
    .clk_i, .rst_ni, .step_i(beat && ends_token), .first_o(unused_flags[4]), .last_o(sends_last),
    .length_o(unused_lengths[7:0])
  );

  lockstep_tally #(.Most(Outstanding)) u_stored (
    .clk_i, .rst_ni, .up_i(bvalid_i && bready_o), .down_i(take_i && awaits_memory),
    .room_o(bready_o), .any_o(is_stored)
  );
  lockstep_burst_counter #(.Burst(Burst), .Run(Run)) u_taken (
    .clk_i, .rst_ni, .step_i(take_i), .first_o(unused_flags[5]), .last_o(awaits_memory),
    .length_o(unused_lengths[15:8])
  );
endmodule
