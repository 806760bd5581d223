// Simulation model of the host of one kernel. On go_i it has the inputs loaded, writes the base
// addresses and the start bit over AXI4-Lite, polls the done bit, and has the outputs saved.
module lockstep_host #(
  parameter int unsigned                           Bases     = 1,
  parameter logic [64*(Bases > 0 ? Bases : 1)-1:0] Addresses = 0  // the first in the lowest bits
) (
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic        go_i,
  output logic        load_o,     // a pulse, like the next
  output logic        save_o,
  input  logic        copying_i,  // either is still going on
  output logic        finished_o,
  output logic [15:0] awaddr_o,
  output logic        awvalid_o,
  input  logic        awready_i,
  output logic [31:0] wdata_o,
  output logic [3:0]  wstrb_o,
  output logic        wvalid_o,
  input  logic        wready_i,
  input  logic [1:0]  bresp_i,
  input  logic        bvalid_i,
  output logic        bready_o,
  output logic [15:0] araddr_o,
  output logic        arvalid_o,
  input  logic        arready_i,
  /* verilator lint_off UNUSED */  // Only the done bit matters.
  input  logic [31:0] rdata_i,
  /* verilator lint_on UNUSED */
  input  logic [1:0]  rresp_i,
  input  logic        rvalid_i,
  output logic        rready_o
);
  typedef enum {Idle, Loading, Writing, Asking, Reading, Saving} state_e;

  state_e state_q;
  logic [31:0] written_q;
  logic starts, writes;

  assign starts     = written_q == 2 * Bases;
  assign writes     = (state_q == Loading && !copying_i) || (bvalid_i && !starts);
  assign awaddr_o   = starts ? '0 : 16'(16 + 4 * (written_q + written_q / 2));
  assign wdata_o    = starts ? 1 : 32'(Addresses >> (32 * written_q));
  assign wstrb_o    = '1;
  assign bready_o   = 1'b1;
  assign araddr_o   = '0;
  assign arvalid_o  = state_q == Asking;
  assign rready_o   = 1'b1;
  assign load_o     = state_q == Idle && go_i;
  assign save_o     = state_q == Reading && rvalid_i && rdata_i[1];
  assign finished_o = state_q == Saving && !copying_i;

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      state_q <= Idle;
      {written_q, awvalid_o, wvalid_o} <= '0;
    end else begin
      awvalid_o <= writes || (awvalid_o && !awready_i);
      wvalid_o  <= writes || (wvalid_o && !wready_i);
      if (bvalid_i) written_q <= written_q + 1;
      if ((bvalid_i && bresp_i != '0) || (rvalid_i && rresp_i != '0))
        $display("fault: the control block refused an access");
      case (state_q)
        Idle: if (go_i) state_q <= Loading;
        Loading: if (!copying_i) state_q <= Writing;
        Writing: if (bvalid_i && starts) state_q <= Asking;
        Asking: if (arready_i) state_q <= Reading;
        Reading: if (rvalid_i) state_q <= save_o ? Saving : Asking;
        default: ;
      endcase
    end
  end
endmodule
