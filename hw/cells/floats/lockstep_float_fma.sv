// IEEE 754 a * b + c with one rounding, in each lane, after Latency cycles with enable_i high.
//
// The sum is made in a frame that holds, from the top, c, two spare bits, the product and three
// more bits. c moves right to its place. If that lies further left, c stays, because the product
// is then under a quarter of c's last place either way.
module lockstep_float_fma #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Lanes        = 1,
  parameter int Latency      = 10  // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] b_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] c_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Steps       = 12;
  localparam int Bits        = 1 + ExponentBits + FractionBits;
  localparam int Precision   = FractionBits + 1;
  localparam int ScaleBits   = ExponentBits + 2;
  localparam int FrameBits   = 3 * Precision + 5;
  localparam int ReachBits   = $clog2(FrameBits);
  localparam int ProductBits = 3 + ScaleBits + 2 * Precision;
  localparam int PlacedBits  = 1 + ProductBits + ReachBits + Precision;
  localparam int AlignedBits = 1 + ProductBits + FrameBits;
  localparam int FramedBits  = 3 + ScaleBits + FrameBits;
  localparam int SummedBits  = 2 + FramedBits;

  function automatic logic [PlacedBits-1:0] place(input logic [ProductBits-1:0] state,
                                                  input logic [Bits-1:0] c);
    logic                    nan, infinite, sign, opposed;
    logic [ExponentBits-1:0] exponent;
    logic [ScaleBits-1:0]    scale, c_scale, distance;
    logic [2*Precision-1:0]  product;
    logic [ReachBits-1:0]    amount;
    {nan, infinite, sign, scale, product} = state;
    exponent = c[Bits-2:FractionBits];
    opposed  = sign != c[Bits-1];
    c_scale  = {2'b00, exponent | ExponentBits'(exponent == '0)};
    scale    = scale + ScaleBits'(Precision + 2);
    distance = scale - c_scale;
    amount   = distance[ReachBits-1:0] | {ReachBits{distance >> ReachBits != '0}};
    if (distance[ScaleBits-1] || product == '0) begin
      scale  = c_scale;
      amount = '0;
    end
    nan = nan || &exponent && (c[FractionBits-1:0] != '0 || infinite && opposed);
    // An infinite operand decides the sign, whatever the sum comes to.
    if (&exponent) sign = c[Bits-1];
    infinite = infinite || &exponent;
    place = {
      opposed && !infinite, nan, infinite, sign, scale, product,
      amount, |exponent, c[FractionBits-1:0]
    };
  endfunction

  function automatic logic [AlignedBits-1:0] align(input logic [PlacedBits-1:0] state);
    logic [ProductBits:0] head;
    logic [ReachBits-1:0] amount;
    logic [Precision-1:0] addend;
    logic [FrameBits-2:0] padded, lost;
    {head, amount, addend} = state;
    padded = {addend, {(FrameBits - 1 - Precision){1'b0}}};
    lost   = padded & ~({(FrameBits - 1){1'b1}} << amount);
    align  = {head, padded >> amount, lost != '0};
  endfunction

  function automatic logic [SummedBits-1:0] sum(input logic [AlignedBits-1:0] state);
    logic                   opposed;
    logic [ScaleBits+2:0]   head;
    logic [2*Precision-1:0] product;
    logic [FrameBits-1:0]   addend;
    logic [FrameBits:0]     total;
    {opposed, head, product, addend} = state;
    total = (FrameBits + 1)'({product, 3'b000}) + ({1'b0, addend} ^ {(FrameBits + 1){opposed}}) +
            (FrameBits + 1)'(opposed);
    sum = {opposed, total[FrameBits], head, total[FrameBits-1:0]};
  endfunction

  function automatic logic [FramedBits-1:0] magnitude(input logic [SummedBits-1:0] state);
    logic                 opposed, negative, nan, infinite, sign;
    logic [ScaleBits-1:0] scale;
    logic [FrameBits-1:0] total;
    {opposed, negative, nan, infinite, sign, scale, total} = state;
    // Operands that cancel give +0.
    sign = sign != negative && !(opposed && total == '0);
    total = (total ^ {FrameBits{negative}}) + FrameBits'(negative);
    magnitude = {nan, infinite, sign, scale, total};
  endfunction

  logic [Lanes*ProductBits-1:0] product_q;
  lockstep_float_product #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_product (.clk_i, .enable_i, .a_i, .b_i, .product_o(product_q));

  logic [Lanes*Bits-1:0] c_q;
  lockstep_cut #(.Width(Lanes * Bits), .Latency(Latency), .Steps(Steps), .Step(0), .Span(4))
      u_c (.clk_i, .enable_i, .data_i(c_i), .data_o(c_q));

  logic [Lanes*PlacedBits-1:0] placed_d, placed_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      placed_d[i*PlacedBits+:PlacedBits] =
          place(product_q[i*ProductBits+:ProductBits], c_q[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * PlacedBits), .Latency(Latency), .Steps(Steps), .Step(4))
      u_placed (.clk_i, .enable_i, .data_i(placed_d), .data_o(placed_q));

  logic [Lanes*AlignedBits-1:0] aligned_d, aligned_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      aligned_d[i*AlignedBits+:AlignedBits] = align(placed_q[i*PlacedBits+:PlacedBits]);
  lockstep_cut #(.Width(Lanes * AlignedBits), .Latency(Latency), .Steps(Steps), .Step(5))
      u_aligned (.clk_i, .enable_i, .data_i(aligned_d), .data_o(aligned_q));

  logic [Lanes*SummedBits-1:0] summed_d, summed_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      summed_d[i*SummedBits+:SummedBits] = sum(aligned_q[i*AlignedBits+:AlignedBits]);
  lockstep_cut #(.Width(Lanes * SummedBits), .Latency(Latency), .Steps(Steps), .Step(6))
      u_summed (.clk_i, .enable_i, .data_i(summed_d), .data_o(summed_q));

  logic [Lanes*FramedBits-1:0] framed_d, framed_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      framed_d[i*FramedBits+:FramedBits] = magnitude(summed_q[i*SummedBits+:SummedBits]);
  lockstep_cut #(.Width(Lanes * FramedBits), .Latency(Latency), .Steps(Steps), .Step(7))
      u_framed (.clk_i, .enable_i, .data_i(framed_d), .data_o(framed_q));

  lockstep_float_round #(
    .ExponentBits(ExponentBits), .FractionBits(FractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(FrameBits), .MostZeros(FrameBits - 1), .CanUnderflow(0),
    .Lanes(Lanes), .Latency(Latency), .Steps(Steps)
  ) u_round (.clk_i, .enable_i, .unrounded_i(framed_q), .result_o);
endmodule
