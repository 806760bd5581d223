// Simulation model of a port that writes a tensor. A token is stored when its acknowledgement is
// taken, so a kernel that ends early loses it. When the kernel is done, File gets one hexadecimal
// byte per line.
module lockstep_write_port #(
  parameter              File        = "output_0.hex",
  parameter int unsigned Bytes       = 16,
  parameter int unsigned TokenBytes  = 4,
  parameter int unsigned Latency     = 4,
  parameter int unsigned Interval    = 1,
  parameter int unsigned Outstanding = 8
) (
  input  logic                    clk_i,
  input  logic                    rst_ni,
  input  logic                    done_i,
  output logic                    room_o,
  input  logic                    request_i,
  input  logic [31:0]             address_i,
  input  logic [8*TokenBytes-1:0] data_i,
  output logic                    ready_o,
  input  logic                    take_i
);
  localparam int unsigned Tokens = Bytes / TokenBytes;

  logic [8*TokenBytes-1:0] tokens_q[Tokens];
  logic [31:0] address;
  logic [8*TokenBytes-1:0] data;
  logic saved_q;

  lockstep_port_timing #(32 + 8 * TokenBytes, Latency, Interval, Outstanding) u_timing (
    .clk_i, .rst_ni, .room_o, .request_i, .payload_i({address_i, data_i}), .ready_o, .take_i,
    .payload_o({address, data})
  );

  task automatic save();
    int file;
    file = $fopen(File, "w");
    for (int token = 0; token < Tokens; token++)
      for (int i = 0; i < TokenBytes; i++) $fdisplay(file, "%h", tokens_q[token][8*i+:8]);
    $fclose(file);
  endtask

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      saved_q <= 1'b0;
    end else if (done_i && !saved_q) begin
      save();
      saved_q <= 1'b1;
    end else if (take_i) begin
      if (address >= Bytes || address % TokenBytes != 0)
        $display("fault: a write of %s at byte %0d is outside it or not aligned", File, address);
      else tokens_q[address/TokenBytes] <= data;
    end
  end
endmodule
