// Puts a narrow AXI4 read master on a bus of 32 bits, the least that Vitis's interconnect has. Each
// INCR burst becomes the burst of whole words that covers it. It adds no cycle: a word is handed on
// lane by lane, and taken from the bus with the last lane that is wanted.
module lockstep_wide_reader #(
  parameter int unsigned Width  = 8,  // of the master: 8 or 16
  parameter int unsigned Bursts = 8   // most that are open at once
) (
  input  logic             clk_i,
  input  logic             rst_ni,

  input  logic [63:0]      araddr_i,
  input  logic [7:0]       arlen_i,
  input  logic [2:0]       arsize_i,
  input  logic             arvalid_i,
  output logic             arready_o,
  output logic [Width-1:0] rdata_o,
  output logic             rlast_o,
  output logic             rvalid_o,
  input  logic             rready_i,

  output logic [63:0]      wide_araddr_o,
  output logic [7:0]       wide_arlen_o,
  output logic [2:0]       wide_arsize_o,
  output logic             wide_arvalid_o,
  input  logic             wide_arready_i,
  input  logic [31:0]      wide_rdata_i,
  input  logic             wide_rlast_i,
  input  logic             wide_rvalid_i,
  output logic             wide_rready_o
);
  localparam int unsigned LaneBits = $clog2(32 / Width);

  logic has_room, has_burst, beat, unused;
  logic [LaneBits-1:0] new_lane, first_lane, lane;
  logic [7:0] length, beat_q;

  assign unused         = ^{araddr_i[0], arsize_i, wide_rlast_i};
  assign new_lane       = araddr_i[1-:LaneBits];
  assign wide_araddr_o  = {araddr_i[63:2], 2'b00};
  assign wide_arlen_o   = 8'((9'(arlen_i) + 9'(new_lane)) >> LaneBits);
  assign wide_arsize_o  = 3'd2;
  assign wide_arvalid_o = arvalid_i && has_room;
  assign arready_o      = wide_arready_i && has_room;

  assign lane          = first_lane + beat_q[LaneBits-1:0];
  assign rdata_o       = wide_rdata_i[lane*Width+:Width];
  assign rlast_o       = beat_q == length;
  assign rvalid_o      = wide_rvalid_i && has_burst;
  assign beat          = rvalid_o && rready_i;
  assign wide_rready_o = beat && (rlast_o || lane == '1);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) beat_q <= '0;
    else if (beat) beat_q <= rlast_o ? '0 : beat_q + 1'b1;
  end

  lockstep_fifo #(.Width(LaneBits + 8), .Depth(Bursts)) u_bursts (
    .clk_i, .rst_ni,
    .room_o(has_room), .push_i(arvalid_i && arready_o), .in_i({new_lane, arlen_i}),
    .ready_o(has_burst), .pop_i(beat && rlast_o), .out_o({first_lane, length})
  );
endmodule
