// a, converted to another floating format, in each lane, after Latency cycles with enable_i high.
module lockstep_float_resize #(
  parameter int ExponentBits   = 8,
  parameter int FractionBits   = 23,
  parameter int ToExponentBits = 5,
  parameter int ToFractionBits = 10,
  parameter int Rounding       = 0,  // to nearest even, down, up, toward zero, to nearest away
  parameter int Lanes          = 1,
  parameter int Latency        = 4   // at least 1
) (
  input  logic                                               clk_i,
  input  logic                                               enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0]     a_i,
  output logic [Lanes*(1+ToExponentBits+ToFractionBits)-1:0] result_o
);
  localparam int Bits       = 1 + ExponentBits + FractionBits;
  localparam int ScaleBits  = (ExponentBits > ToExponentBits ? ExponentBits : ToExponentBits) + 2;
  localparam int Rebias     = (1 << (ToExponentBits - 1)) - (1 << (ExponentBits - 1));
  localparam int NumberBits = 4 + ScaleBits + FractionBits;

  function automatic logic [NumberBits-1:0] unpack(input logic [Bits-1:0] a);
    logic                    sign;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    logic [ScaleBits-1:0]    scale;
    {sign, exponent, fraction} = a;
    // Subnormals have the scale of exponent 1.
    scale  = ScaleBits'({exponent | ExponentBits'(exponent == '0)}) + ScaleBits'(Rebias);
    unpack = {&exponent && fraction != '0, &exponent, sign, scale, |exponent, fraction};
  endfunction

  // This works beside the counting of zeros, so it is no step of its own.
  logic [Lanes*NumberBits-1:0] unrounded;
  always_comb
    for (int i = 0; i < Lanes; i++) unrounded[i*NumberBits+:NumberBits] = unpack(a_i[i*Bits+:Bits]);

  // Only a wider range makes subnormals normal, and only a narrower one does the reverse.
  lockstep_float_round #(
    .ExponentBits(ToExponentBits), .FractionBits(ToFractionBits), .ScaleBits(ScaleBits),
    .SignificandBits(FractionBits + 1), .MostZeros(Rebias > 0 ? FractionBits : 1),
    .CanUnderflow(Rebias < 0 ? 1 : 0), .Rounding(Rounding),
    .Lanes(Lanes), .Latency(Latency), .Steps(4)
  ) u_round (.clk_i, .enable_i, .unrounded_i(unrounded), .result_o);
endmodule
