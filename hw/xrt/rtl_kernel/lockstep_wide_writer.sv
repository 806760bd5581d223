// Puts a narrow AXI4 write master on a bus of 32 bits, the least that Vitis's interconnect has. Each
// INCR burst becomes the burst of whole words that covers it, with strobes on its own bytes. A burst
// starts a cycle later. The memory may wait for its address or its data before it takes the other.
module lockstep_wide_writer #(
  parameter int unsigned Width = 8  // of the master: 8 or 16
) (
  input  logic               clk_i,
  input  logic               rst_ni,

  input  logic [63:0]        awaddr_i,
  input  logic [7:0]         awlen_i,
  input  logic [2:0]         awsize_i,
  input  logic               awvalid_i,
  output logic               awready_o,
  input  logic [Width-1:0]   wdata_i,
  input  logic [Width/8-1:0] wstrb_i,
  input  logic               wlast_i,
  input  logic               wvalid_i,
  output logic               wready_o,

  output logic [63:0]        wide_awaddr_o,
  output logic [7:0]         wide_awlen_o,
  output logic [2:0]         wide_awsize_o,
  output logic               wide_awvalid_o,
  input  logic               wide_awready_i,
  output logic [31:0]        wide_wdata_o,
  output logic [3:0]         wide_wstrb_o,
  output logic               wide_wlast_o,
  output logic               wide_wvalid_o,
  input  logic               wide_wready_i
);
  localparam int unsigned LaneBits = $clog2(32 / Width);

  logic room_for_address, room_for_lane, accepts, has_burst, beat, ends_word, unused;
  logic [LaneBits-1:0] new_lane, first_lane, lane, beat_q;
  logic [31:0] word_q;  // the lanes that have come, with zeros between
  logic [3:0] strobes_q;

  assign unused             = ^{awaddr_i[0], awsize_i};
  assign new_lane           = awaddr_i[1-:LaneBits];
  assign awready_o          = room_for_address && room_for_lane;
  assign accepts            = awvalid_i && awready_o;
  assign wide_awaddr_o[1:0] = 2'b00;
  assign wide_awsize_o      = 3'd2;

  assign lane          = first_lane + beat_q;
  assign ends_word     = wlast_i || lane == '1;
  assign wide_wdata_o  = word_q | 32'(wdata_i) << lane * Width;
  assign wide_wstrb_o  = strobes_q | 4'(wstrb_i) << lane * (Width / 8);
  assign wide_wlast_o  = wlast_i;
  assign wide_wvalid_o = wvalid_i && has_burst && ends_word;
  assign wready_o      = wvalid_i && has_burst && (wide_wready_i || !ends_word);
  assign beat          = wready_o;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {beat_q, word_q, strobes_q} <= '0;
    end else if (beat) begin
      beat_q <= wlast_i ? '0 : beat_q + 1'b1;
      {word_q, strobes_q} <= ends_word ? '0 : {wide_wdata_o, wide_wstrb_o};
    end
  end

  lockstep_fifo #(.Width(70), .Depth(2)) u_addresses (
    .clk_i, .rst_ni,
    .room_o(room_for_address), .push_i(accepts),
    .in_i({awaddr_i[63:2], 8'((9'(awlen_i) + 9'(new_lane)) >> LaneBits)}),
    .ready_o(wide_awvalid_o), .pop_i(wide_awvalid_o && wide_awready_i),
    .out_o({wide_awaddr_o[63:2], wide_awlen_o})
  );
  lockstep_fifo #(.Width(LaneBits), .Depth(4)) u_lanes (
    .clk_i, .rst_ni, .room_o(room_for_lane), .push_i(accepts), .in_i(new_lane),
    .ready_o(has_burst), .pop_i(beat && wlast_i), .out_o(first_lane)
  );
endmodule
