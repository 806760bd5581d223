// bad_o never rises: words leave lockstep_fifo unchanged and in order, and its flags tell exactly
// whether it is full or empty. The only assumption is that its users heed those flags.
module lockstep_fifo_proof #(
  parameter int unsigned Width = 2,
  parameter int unsigned Depth = 2
) (
  input  logic             clk_i,
  input  logic             reset_i,
  input  logic             watch_i,
  input  logic             push_i,
  input  logic [Width-1:0] in_i,
  input  logic             pop_i,
  output logic             bad_o
);
  localparam int unsigned CountBits = $clog2(Depth + 1);

  logic rst_ni, room, push, ready, pop, misordered;
  logic [Width-1:0] out;
  logic [CountBits-1:0] held;

  assign push = push_i && room;
  assign pop = pop_i && ready;
  assign bad_o = rst_ni
      && (misordered || room != (held != CountBits'(Depth)) || ready != (held != '0));

  lockstep_proof_reset u_reset (.clk_i, .reset_i, .rst_no(rst_ni));
  lockstep_fifo #(.Width(Width), .Depth(Depth)) u_fifo (
    .clk_i, .rst_ni, .room_o(room), .push_i(push), .in_i, .ready_o(ready), .pop_i(pop), .out_o(out)
  );
  lockstep_order_monitor #(.Width(Width), .Depth(Depth)) u_monitor (
    .clk_i, .rst_ni, .watch_i, .enter_i(push), .in_i, .leave_i(pop), .out_i(out), .held_o(held),
    .bad_o(misordered)
  );
endmodule
