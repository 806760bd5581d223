// Simulation model of memory that an AXI4 master writes. It takes every address at once, and the
// beats as lockstep_axi_source would give them. The response comes Latency cycles after the last.
module lockstep_axi_sink #(
  parameter              File     = "output_0.hex",
  parameter int unsigned Width    = 32,
  parameter int unsigned Words    = 4,
  parameter logic [63:0] Base     = 0,
  parameter int unsigned Beats    = 1,
  parameter int unsigned Latency  = 4,  // at least 1
  parameter int unsigned Interval = 1,
  parameter int unsigned Bursts   = 8,  // more than the master keeps open
  parameter int unsigned Salt     = 0
) (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic               save_i,
  input  logic               awid_i,
  input  logic [63:0]        awaddr_i,
  input  logic [7:0]         awlen_i,
  input  logic [2:0]         awsize_i,
  input  logic [1:0]         awburst_i,
  input  logic               awvalid_i,
  output logic               awready_o,
  input  logic [Width-1:0]   wdata_i,
  input  logic [Width/8-1:0] wstrb_i,
  input  logic               wlast_i,
  input  logic               wvalid_i,
  output logic               wready_o,
  output logic               bid_o,
  output logic [1:0]         bresp_o,
  output logic               bvalid_o,
  input  logic               bready_i
);
  logic [63:0] now_q, next_token_q, due;
  logic [40:0] oldest;
  logic [31:0] new_row, row;
  logic [7:0] beat_q, length;
  logic [2:0] stalls;
  logic [Width-1:0] unused_word;
  logic has_room, has_burst, may_respond, has_response, offered_q, id;
  logic accepts, starts_token, beat, ends;

  assign awready_o = has_room && !stalls[0];
  assign accepts = awvalid_i && awready_o;
  // A burst's first beat may come with its address.
  assign {row, length, id} = has_burst ? oldest : {new_row, awlen_i, awid_i};
  assign starts_token = 32'(beat_q) % Beats == 0;
  assign wready_o = (has_burst || accepts) && may_respond && !stalls[1]
      && (!starts_token || now_q >= next_token_q);
  assign beat = wvalid_i && wready_o;
  assign ends = beat && beat_q == length;
  assign bvalid_o = offered_q || (has_response && now_q >= due && !stalls[2]);
  assign bresp_o = '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {now_q, next_token_q, beat_q, offered_q} <= '0;
    end else begin
      now_q <= now_q + 1;
      offered_q <= bvalid_o && !bready_i;
      if (beat) beat_q <= ends ? '0 : beat_q + 1'b1;
      if (beat && starts_token) next_token_q <= now_q + 64'(Interval);
      if (beat && (wlast_i != ends || wstrb_i != '1))
        $display("fault: a beat to %s has the wrong wlast or wstrb", File);
      if (save_i && (awvalid_i || wvalid_i || has_burst || has_response))
        $display("fault: the kernel was done before its writes to %s were", File);
    end
  end

  lockstep_burst_check #(.File(File), .Width(Width), .Words(Words), .Base(Base)) u_check (
    .clk_i, .rst_ni, .valid_i(awvalid_i), .address_i(awaddr_i), .length_i(awlen_i),
    .size_i(awsize_i), .kind_i(awburst_i), .row_o(new_row)
  );
  lockstep_fifo #(.Width(41), .Depth(Bursts)) u_bursts (
    .clk_i, .rst_ni,
    .room_o(has_room), .push_i(accepts && (has_burst || !ends)), .in_i({new_row, awlen_i, awid_i}),
    .ready_o(has_burst), .pop_i(has_burst && ends), .out_o(oldest)
  );
  lockstep_fifo #(.Width(65), .Depth(Bursts)) u_responses (
    .clk_i, .rst_ni, .room_o(may_respond), .push_i(ends), .in_i({now_q + 64'(Latency), id}),
    .ready_o(has_response), .pop_i(bvalid_o && bready_i), .out_o({due, bid_o})
  );
  lockstep_tensor #(.File(File), .Width(Width), .Words(Words)) u_tensor (
    .clk_i, .load_i(1'b0), .save_i, .write_i(beat), .row_i(row + 32'(beat_q)), .word_i(wdata_i),
    .word_o(unused_word)
  );
  for (genvar n = 0; n < 3; n++) begin : g_stalls
    lockstep_stalls #(.Salt(4 * Salt + n)) u_stalls (.clk_i, .stall_o(stalls[n]));
  end
endmodule
