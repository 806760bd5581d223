// The first four steps of a cell that multiplies, of which the DSP blocks take three: the exact
// product, as lockstep_float_round takes it, with a scale of ExponentBits + 2 bits and twice the
// operands' precision.
module lockstep_float_product #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 4,  // these two are the whole cell's
  parameter int Steps        = 4
) (
  input  logic                                             clk_i,
  input  logic                                             enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0]   a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0]   b_i,
  output logic [Lanes*(7+ExponentBits+2*FractionBits)-1:0] product_o
);
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int Precision   = FractionBits + 1;
  localparam int ScaleBits   = ExponentBits + 2;
  localparam int Bias        = (1 << (ExponentBits - 1)) - 1;
  // Each partial product fits one DSP block of 27 by 18 signed bits.
  localparam int APartBits   = Precision < 26 ? Precision : 26;
  localparam int BPartBits   = Precision < 17 ? Precision : 17;
  localparam int AParts      = (Precision + APartBits - 1) / APartBits;
  localparam int BParts      = (Precision + BPartBits - 1) / BPartBits;
  localparam int PartBits    = APartBits + BPartBits;
  localparam int HeadBits    = 3 + ScaleBits;
  localparam int PartialBits = HeadBits + AParts * BParts * PartBits;
  localparam int ProductBits = HeadBits + 2 * Precision;

  function automatic logic [PartialBits-1:0] multiply(input logic [Bits-1:0] a, b);
    logic [ExponentBits-1:0]           a_exponent, b_exponent;
    logic [Precision-1:0]              a_significand, b_significand;
    logic [APartBits-1:0]              a_part;
    logic [BPartBits-1:0]              b_part;
    logic [AParts*BParts*PartBits-1:0] parts;
    logic [ScaleBits-1:0]              scale;
    logic                              nan;
    a_exponent    = a[Bits-2:FractionBits];
    b_exponent    = b[Bits-2:FractionBits];
    a_significand = {|a_exponent, a[FractionBits-1:0]};
    b_significand = {|b_exponent, b[FractionBits-1:0]};
    for (int n = 0; n < AParts * BParts; n++) begin
      a_part = APartBits'(a_significand >> (n % AParts * APartBits));
      b_part = BPartBits'(b_significand >> (n / AParts * BPartBits));
      parts[n*PartBits+:PartBits] = a_part * b_part;
    end
    nan = &a_exponent && (a[FractionBits-1:0] != '0 || b_significand == '0) ||
          &b_exponent && (b[FractionBits-1:0] != '0 || a_significand == '0);
    // Subnormals have the scale of exponent 1.
    scale = {2'b00, a_exponent | ExponentBits'(a_exponent == '0)} +
            {2'b00, b_exponent | ExponentBits'(b_exponent == '0)} - ScaleBits'(Bias - 1);
    multiply = {nan, &a_exponent || &b_exponent, a[Bits-1] ^ b[Bits-1], scale, parts};
  endfunction

  function automatic logic [ProductBits-1:0] sum(input logic [PartialBits-1:0] state);
    logic [2*Precision-1:0] total;
    total = '0;
    for (int n = 0; n < AParts * BParts; n++)
      total = total + ((2 * Precision)'(state[n*PartBits+:PartBits]) <<
                       (n % AParts * APartBits + n / AParts * BPartBits));
    sum = {state[PartialBits-1-:HeadBits], total};
  endfunction

  logic [Lanes*PartialBits-1:0] partial_d, partial_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      partial_d[i*PartialBits+:PartialBits] = multiply(a_i[i*Bits+:Bits], b_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * PartialBits), .Latency(Latency), .Steps(Steps), .Span(3))
      u_partial (.clk_i, .enable_i, .data_i(partial_d), .data_o(partial_q));

  logic [Lanes*ProductBits-1:0] product_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      product_d[i*ProductBits+:ProductBits] = sum(partial_q[i*PartialBits+:PartialBits]);
  lockstep_cut #(.Width(Lanes * ProductBits), .Latency(Latency), .Steps(Steps), .Step(3))
      u_product (.clk_i, .enable_i, .data_i(product_d), .data_o(product_o));
endmodule
