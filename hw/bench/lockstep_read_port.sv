// Simulation model of a port that reads a tensor. File holds one hexadecimal byte per line. It is
// loaded at the first request, since an earlier kernel may have saved it.
module lockstep_read_port #(
  parameter              File        = "input_0.hex",
  parameter int unsigned Bytes       = 16,
  parameter int unsigned TokenBytes  = 4,
  parameter int unsigned Latency     = 4,
  parameter int unsigned Interval    = 1,
  parameter int unsigned Outstanding = 8
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  output logic                    room_o,
  input  logic                    request_i,
  input  logic [31:0]             address_i,
  output logic                    ready_o,
  input  logic                    take_i,
  output logic [8*TokenBytes-1:0] data_o
);
  logic [7:0] bytes[Bytes];
  logic [31:0] address;
  logic loaded_q;

  lockstep_port_timing #(32, Latency, Interval, Outstanding) u_timing (
    .clk_i, .rst_ni, .room_o, .request_i, .payload_i(address_i), .ready_o, .take_i,
    .payload_o(address)
  );

  always_comb for (int i = 0; i < TokenBytes; i++) data_o[8*i+:8] = bytes[address+i];

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      loaded_q <= 1'b0;
    end else if (request_i) begin
      if (!loaded_q) $readmemh(File, bytes);
      loaded_q <= 1'b1;
      if (address_i > Bytes - TokenBytes || address_i % TokenBytes != 0)
        $display("fault: a read of %s at byte %0d is outside it or not aligned", File, address_i);
    end
  end
endmodule
