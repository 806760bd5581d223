// Simulation model of memory that an AXI4 master reads. It takes every address at once. A burst's
// first beat comes Latency cycles later at the earliest. The Beats of a token follow each other, and
// tokens start at least Interval cycles apart.
module lockstep_axi_source #(
  parameter              File     = "input_0.hex",
  parameter int unsigned Width    = 32,
  parameter int unsigned Words    = 4,
  parameter logic [63:0] Base     = 0,
  parameter int unsigned Beats    = 1,
  parameter int unsigned Latency  = 4,  // at least 1
  parameter int unsigned Interval = 1,
  parameter int unsigned Bursts   = 8,  // more than the master keeps open
  parameter int unsigned Salt     = 0
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             load_i,
  input  logic             arid_i,
  input  logic [63:0]      araddr_i,
  input  logic [7:0]       arlen_i,
  input  logic [2:0]       arsize_i,
  input  logic [1:0]       arburst_i,
  input  logic             arvalid_i,
  output logic             arready_o,
  output logic             rid_o,
  output logic [Width-1:0] rdata_o,
  output logic [1:0]       rresp_o,
  output logic             rlast_o,
  output logic             rvalid_o,
  input  logic             rready_i
);
  logic [63:0] now_q, next_token_q, due;
  logic [31:0] new_row, row;
  logic [7:0] beat_q, length;
  logic has_room, has_burst, accepts, offered_q, starts_token, address_stall, data_stall;

  assign arready_o = has_room && !address_stall;
  assign accepts = arvalid_i && arready_o;
  assign starts_token = 32'(beat_q) % Beats == 0;
  assign rvalid_o = offered_q
      || (has_burst && now_q >= due && (!starts_token || now_q >= next_token_q) && !data_stall);
  assign rlast_o = beat_q == length;
  assign rresp_o = '0;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {now_q, next_token_q, beat_q, offered_q} <= '0;
    end else begin
      now_q <= now_q + 1;
      offered_q <= rvalid_o && !rready_i;
      if (rvalid_o && rready_i) begin
        beat_q <= rlast_o ? '0 : beat_q + 1'b1;
        if (starts_token) next_token_q <= now_q + 64'(Interval);
      end
    end
  end

  lockstep_burst_check #(.File(File), .Width(Width), .Words(Words), .Base(Base)) u_check (
    .clk_i, .rst_ni, .valid_i(arvalid_i), .address_i(araddr_i), .length_i(arlen_i),
    .size_i(arsize_i), .kind_i(arburst_i), .row_o(new_row)
  );
  lockstep_fifo #(.Width(105), .Depth(Bursts)) u_bursts (
    .clk_i, .rst_ni,
    .room_o(has_room), .push_i(accepts), .in_i({now_q + 64'(Latency), new_row, arlen_i, arid_i}),
    .ready_o(has_burst), .pop_i(rvalid_o && rready_i && rlast_o), .out_o({due, row, length, rid_o})
  );
  lockstep_tensor #(.File(File), .Width(Width), .Words(Words)) u_tensor (
    .clk_i, .load_i, .save_i(1'b0), .write_i(1'b0), .row_i(row + 32'(beat_q)), .word_i('0),
    .word_o(rdata_o)
  );
  lockstep_stalls #(.Salt(4 * Salt)) u_address_stalls (.clk_i, .stall_o(address_stall));
  lockstep_stalls #(.Salt(4 * Salt + 1)) u_data_stalls (.clk_i, .stall_o(data_stall));
endmodule
