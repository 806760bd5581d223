// An AXI4-Lite slave with the registers of a Vitis kernel (ap_ctrl_hs), and one more after them.
//   0x00             bit 0 start, cleared when the run ends; 1 done and 3 ready, cleared by a read;
//                    2 idle; 7 start again by itself
//   0x04             bit 0 enables interrupt_o
//   0x08, 0x0c       bits 0 for done and 1 for ready: enabled; pending, toggled by writing 1
//   0x10 + 12 n      base address n, the low half first
//   0x10 + 12 Bases  bit 0: a memory gave an error response since the last start
// Other addresses read as 0 and ignore writes. No input reaches an output combinationally.
module lockstep_control #(
  parameter int unsigned Bases = 2,
  parameter int unsigned Bits  = Bases > 0 ? 64 * Bases : 64  // derived
) (
  input  logic            clk_i,
  input  logic            rst_ni,
  output logic            start_o,  // a pulse
  input  logic            done_i,   // low from the cycle after start_o
  input  logic            error_i,
  output logic [Bits-1:0] bases_o,
  output logic            interrupt_o,

  /* verilator lint_off UNUSED */  // Registers are whole words, and not all bits mean something.
  input  logic [15:0]     awaddr_i,
  input  logic [15:0]     araddr_i,
  input  logic [31:0]     wdata_i,
  input  logic [3:0]      wstrb_i,
  /* verilator lint_on UNUSED */
  input  logic            awvalid_i,
  output logic            awready_o,
  input  logic            wvalid_i,
  output logic            wready_o,
  output logic [1:0]      bresp_o,
  output logic            bvalid_o,
  input  logic            bready_i,
  input  logic            arvalid_i,
  output logic            arready_o,
  output logic [31:0]     rdata_o,
  output logic [1:0]      rresp_o,
  output logic            rvalid_o,
  input  logic            rready_i
);
  // In words.
  localparam logic [13:0] Control = 14'd0, GlobalEnable = 14'd1, Enable = 14'd2, Pending = 14'd3;
  localparam int unsigned FirstBase = 4;

  logic writing_q, reading, sets, ends;
  logic start_q, running_q, done_q, restart_q, error_q, interrupts_q;
  logic [1:0] enabled_q, pending_q;
  logic [13:0] written, wanted;
  logic [31:0] word;

  assign written     = awaddr_i[15:2];
  assign wanted      = araddr_i[15:2];
  assign awready_o   = writing_q;
  assign wready_o    = writing_q;
  assign arready_o   = !rvalid_o;
  assign bresp_o     = '0;
  assign rresp_o     = '0;
  assign reading     = arvalid_i && arready_o;
  assign sets        = writing_q && wstrb_i[0];
  assign start_o     = start_q && !running_q;
  assign ends        = running_q && done_i;
  assign interrupt_o = interrupts_q && pending_q != '0;

  always_comb begin
    case (wanted)
      Control: word = 32'({restart_q, 3'b0, done_q, !start_q, done_q, start_q});
      GlobalEnable: word = 32'(interrupts_q);
      Enable: word = 32'(enabled_q);
      Pending: word = 32'(pending_q);
      default: word = 32'(error_q && wanted == 14'(FirstBase + 3 * Bases));
    endcase
    for (int half = 0; half != 2 * Bases; half++)
      word = word | bases_o[32*half+:32] & {32{wanted == 14'(FirstBase + half + half / 2)}};
  end

  always_ff @(posedge clk_i) begin
    if (reading) rdata_o <= word;
  end

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) begin
      {writing_q, bvalid_o, rvalid_o} <= '0;
      {start_q, running_q, done_q, restart_q, error_q} <= '0;
      {interrupts_q, enabled_q, pending_q} <= '0;
    end else begin
      writing_q <= awvalid_i && wvalid_i && !writing_q && !bvalid_o;
      bvalid_o  <= writing_q || (bvalid_o && !bready_i);
      rvalid_o  <= reading || (rvalid_o && !rready_i);

      start_q   <= (sets && written == Control && wdata_i[0]) || (ends ? restart_q : start_q);
      running_q <= start_o || (running_q && !done_i);
      done_q    <= ends || (done_q && !(reading && wanted == Control));
      error_q   <= error_i || (error_q && !start_o);
      pending_q <= (ends ? enabled_q : '0)
          | (pending_q ^ (sets && written == Pending ? wdata_i[1:0] : '0));
      if (sets && written == Control) restart_q <= wdata_i[7];
      if (sets && written == GlobalEnable) interrupts_q <= wdata_i[0];
      if (sets && written == Enable) enabled_q <= wdata_i[1:0];
    end
  end

  if (Bases == 0) begin : g_none
    assign bases_o = '0;
  end
  for (genvar part = 0; part != 8 * Bases; part++) begin : g_byte
    logic [7:0] byte_q;
    assign bases_o[8*part+:8] = byte_q;
    always_ff @(posedge clk_i or negedge rst_ni) begin
      if (!rst_ni) byte_q <= '0;
      else if (writing_q && wstrb_i[part%4] && written == 14'(FirstBase + part / 4 + part / 8))
        byte_q <= wdata_i[8*(part%4)+:8];
    end
  end
endmodule
