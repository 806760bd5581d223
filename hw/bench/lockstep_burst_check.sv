// Reports an AXI4 burst unless it moves whole, consecutive words within a tensor and a 4 KiB page.
module lockstep_burst_check #(
  parameter              File  = "input_0.hex",
  parameter int unsigned Width = 32,
  parameter int unsigned Words = 4,
  parameter logic [63:0] Base  = 0
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        valid_i,
  input  logic [63:0] address_i,
  input  logic [7:0]  length_i,
  input  logic [2:0]  size_i,
  input  logic [1:0]  kind_i,
  output logic [31:0] row_o  // of its first word
);
  localparam logic [63:0] WordBytes = 64'(Width) / 8;

  logic [63:0] first, last;
  assign first = address_i - Base;
  assign last  = first + 64'(length_i) * WordBytes;
  assign row_o = 32'(first / WordBytes);

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
    end else if (valid_i) begin
      if (last >= Words * WordBytes || first % WordBytes != 0 || first / 4096 != last / 4096)
        $display("fault: a burst at byte %0d of %s leaves it or its page, or is not aligned", first,
                 File);
      if (64'd1 << size_i != WordBytes || kind_i != 2'b01)
        $display("fault: a burst on %s is not one of whole, consecutive words", File);
    end
  end
endmodule
