// Simulation model of when a memory port takes requests and answers them. Each request leaves a
// payload that comes back with its answer.
module lockstep_port_timing #(
  parameter int unsigned Width       = 8,
  parameter int unsigned Latency     = 4,  // cycles from a request to its answer, at least 1
  parameter int unsigned Interval    = 1,  // least cycles from one request to the next
  parameter int unsigned Outstanding = 8   // most requests whose answers have not been taken
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  output logic             room_o,
  input  logic             request_i,
  input  logic [Width-1:0] payload_i,
  output logic             ready_o,
  input  logic             take_i,
  output logic [Width-1:0] payload_o
);
  logic [63:0] now_q, next_request_q, answer_cycle;
  logic has_place, has_request;

  lockstep_fifo #(.Width(64 + Width), .Depth(Outstanding)) u_open (
    .clk_i,
    .rst_ni,
    .room_o (has_place),
    .push_i (request_i),
    .in_i   ({now_q + 64'(Latency), payload_i}),
    .ready_o(has_request),
    .pop_i  (take_i),
    .out_o  ({answer_cycle, payload_o})
  );

  assign room_o  = has_place && now_q >= next_request_q;
  assign ready_o = has_request && now_q >= answer_cycle;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      now_q <= '0;
      next_request_q <= '0;
    end else begin
      now_q <= now_q + 1;
      if (request_i) next_request_q <= now_q + 64'(Interval);
      if ((request_i && !room_o) || (take_i && !ready_o))
        $display("fault: %m was used while it was not ready");
    end
  end
endmodule
