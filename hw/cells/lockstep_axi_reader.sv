// An AXI4 read master behind a kernel's port. Requests come in runs of Run consecutive tokens that
// start at a multiple of Burst tokens, so the first request of a burst can fetch all of it. There is
// a place for every token that was asked for, so the bus is never held up. A request reaches the bus
// in the next cycle, and a token the port in the cycle after its last beat.
module lockstep_axi_reader #(
  parameter int unsigned Width       = 32,  // of the bus: a power of two from 8 to 1024
  parameter int unsigned Beats       = 1,   // per token: a power of two
  parameter int unsigned Burst       = 4,   // in tokens: a power of two, and at most 4 KiB
  parameter int unsigned Run         = 6,
  parameter int unsigned Outstanding = 8,   // most requests whose tokens have not been taken
  parameter int unsigned Depth       = 11,  // Outstanding + Burst - 1, or all tokens if fewer
  parameter              Style       = "distributed"  // of the queue, as in lockstep_fifo
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic [63:0]            base_i,   // a multiple of 4 KiB, steady during a run
  output logic                   error_o,  // the memory refuses a beat in this cycle

  output logic                   room_o,
  input  logic                   request_i,
  input  logic [31:0]            address_i,
  output logic                   ready_o,
  input  logic                   take_i,
  output logic [Beats*Width-1:0] data_o,

  output logic                   arid_o,
  output logic [63:0]            araddr_o,
  output logic [7:0]             arlen_o,
  output logic [2:0]             arsize_o,
  output logic [1:0]             arburst_o,
  output logic                   arvalid_o,
  input  logic                   arready_i,
  /* verilator lint_off UNUSED */  // With one ID the beats come in order, and they are counted.
  input  logic                   rid_i,
  input  logic                   rlast_i,
  /* verilator lint_on UNUSED */
  input  logic [Width-1:0]       rdata_i,
  input  logic [1:0]             rresp_i,
  input  logic                   rvalid_i,
  output logic                   rready_o
);
  logic may_open, is_open, may_ask, has_token, starts_burst, beat, ends_token;
  logic unused_last, unused_first;
  logic [7:0] length, unused_length;
  logic [31:0] offset;
  logic [Beats*Width-1:0] token;

  assign room_o    = may_open && may_ask;
  assign ready_o   = is_open && has_token;
  assign arid_o    = 1'b0;
  assign araddr_o  = base_i + 64'(offset);
  assign arsize_o  = 3'($clog2(Width / 8));
  assign arburst_o = 2'b01;  // INCR
  assign beat      = rvalid_i && rready_o;
  assign error_o   = beat && rresp_i != '0;

  lockstep_tally #(.Most(Outstanding)) u_open (
    .clk_i, .rst_ni, .up_i(request_i), .down_i(take_i), .room_o(may_open), .any_o(is_open)
  );
  lockstep_burst_counter #(.Burst(Burst), .Run(Run)) u_requests (
    .clk_i, .rst_ni, .step_i(request_i), .first_o(starts_burst), .last_o(unused_last),
    .length_o(length)
  );
  lockstep_fifo #(.Width(40), .Depth(2)) u_bursts (
    .clk_i, .rst_ni,
    .room_o(may_ask), .push_i(request_i && starts_burst),
    .in_i({address_i, 8'(32'(length) * Beats + Beats - 1)}),
    .ready_o(arvalid_o), .pop_i(arvalid_o && arready_i), .out_o({offset, arlen_o})
  );

  lockstep_burst_counter #(.Burst(Beats), .Run(Beats)) u_beats (
    .clk_i, .rst_ni, .step_i(beat), .first_o(unused_first), .last_o(ends_token),
    .length_o(unused_length)
  );
  if (Beats == 1) begin : g_whole
    assign token = rdata_i;
  end else begin : g_gathered
    logic [(Beats-1)*Width-1:0] earlier_q;
    assign token = {rdata_i, earlier_q};
    always_ff @(posedge clk_i) begin
      if (beat) earlier_q <= token[Beats*Width-1:Width];
    end
  end
  lockstep_fifo #(.Width(Beats * Width), .Depth(Depth), .Style(Style)) u_tokens (
    .clk_i, .rst_ni, .room_o(rready_o), .push_i(beat && ends_token), .in_i(token),
    .ready_o(has_token), .pop_i(take_i), .out_o(data_o)
  );
endmodule
