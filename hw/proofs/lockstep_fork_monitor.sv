// Watches the ports of a fork, which the compiler writes as a task. bad_o never rises if every
// output gets the input's words unchanged and in order, the fork heeds the FIFOs' flags, and it is
// idle only between whole runs of Tokens words, with all of them delivered. Nothing is assumed.
module lockstep_fork_monitor #(
  parameter int unsigned Width   = 2,
  parameter int unsigned Outputs = 2,
  parameter int unsigned Tokens  = 3,
  parameter int unsigned Stages  = 2   // the most words that the fork may hold
) (
  input  logic                     clk_i,
  input  logic                     rst_ni,
  input  logic                     watch_i,
  input  logic                     busy_i,
  input  logic                     ready_i,
  input  logic                     pop_i,
  input  logic [Width-1:0]         in_i,
  input  logic [Outputs-1:0]       room_i,
  input  logic [Outputs-1:0]       push_i,
  input  logic [Outputs*Width-1:0] out_i,
  output logic                     bad_o
);
  localparam int unsigned CountBits = $clog2(Tokens + 1);

  logic [Outputs-1:0] misordered, holds;
  logic [CountBits-1:0] taken_q;
  logic was_busy_q;

  for (genvar n = 0; n < Outputs; n++) begin : g_output
    logic [$clog2(Stages+1)-1:0] held;
    lockstep_order_monitor #(.Width(Width), .Depth(Stages)) u_monitor (
      .clk_i, .rst_ni, .watch_i, .enter_i(pop_i), .in_i, .leave_i(push_i[n]),
      .out_i(out_i[n*Width+:Width]), .held_o(held), .bad_o(misordered[n])
    );
    assign holds[n] = held != '0;
  end

  assign bad_o = rst_ni && (misordered != '0 || (pop_i && !ready_i) || (push_i & ~room_i) != '0
      || (pop_i && (!busy_i || taken_q == CountBits'(Tokens)))
      || (was_busy_q && !busy_i && (holds != '0 || taken_q != CountBits'(Tokens))));

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      taken_q <= '0;
      was_busy_q <= 1'b0;
    end else begin
      taken_q <= busy_i ? taken_q + CountBits'(pop_i) : '0;
      was_busy_q <= busy_i;
    end
  end
endmodule
