// a, rounded to a whole number of its own format and sign, in each lane, after Latency cycles with
// enable_i high.
module lockstep_float_whole #(
  parameter int ExponentBits = 8,
  parameter int FractionBits = 23,
  parameter int Rounding     = 0,  // to nearest even, down, up, toward zero, to nearest away
  parameter int Lanes        = 1,
  parameter int Latency      = 4   // at least 1
) (
  input  logic                                           clk_i,
  input  logic                                           enable_i,
  input  logic [Lanes*(1+ExponentBits+FractionBits)-1:0] a_i,
  output logic [Lanes*(1+ExponentBits+FractionBits)-1:0] result_o
);
  localparam int Steps      = 3;
  localparam int Bits       = 1 + ExponentBits + FractionBits;
  localparam int Bias       = (1 << (ExponentBits - 1)) - 1;
  localparam int MaskedBits = Bits + FractionBits;
  localparam int RaisedBits = MaskedBits + FractionBits;

  function automatic logic is_outward(input logic sign);
    is_outward = Rounding == (sign ? 1 : 2);
  endfunction

  // Marks the fraction's bits below the point. What is less than 1 gets its result here.
  function automatic logic [MaskedBits-1:0] mark(input logic [Bits-1:0] a);
    logic                    sign, to_one;
    logic [ExponentBits-1:0] exponent;
    logic [FractionBits-1:0] fraction;
    {sign, exponent, fraction} = a;
    if (Rounding == 0) to_one = exponent == ExponentBits'(Bias - 1) && fraction != '0;
    else if (Rounding == 4) to_one = exponent == ExponentBits'(Bias - 1);
    else to_one = is_outward(sign) && a[Bits-2:0] != '0;
    if (exponent < ExponentBits'(Bias))
      mark = {sign, ExponentBits'(to_one ? Bias : 0), {(2 * FractionBits){1'b0}}};
    else mark = {a, {FractionBits{1'b1}} >> (exponent - ExponentBits'(Bias))};
  endfunction

  // What to add so that the marked bits carry exactly when the magnitude has to grow.
  function automatic logic [RaisedBits-1:0] raise(input logic [MaskedBits-1:0] state);
    logic [Bits-1:0]         a;
    logic [FractionBits-1:0] mask, half, increment;
    {a, mask} = state;
    half = mask ^ (mask >> 1);
    // The bias is odd, so the exponent's last bit also stands in for the hidden one.
    if (Rounding == 0) increment = (a[FractionBits:1] & half) != '0 ? half : mask >> 1;
    else if (Rounding == 4) increment = half;
    else increment = is_outward(a[Bits-1]) ? mask : '0;
    raise = {state, increment};
  endfunction

  function automatic logic [Bits-1:0] clear(input logic [RaisedBits-1:0] state);
    logic [Bits-1:0]         a;
    logic [FractionBits-1:0] mask, increment;
    {a, mask, increment} = state;
    clear = (a + Bits'(increment)) & ~(Bits'(mask));
  endfunction

  logic [Lanes*MaskedBits-1:0] masked_d, masked_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      masked_d[i*MaskedBits+:MaskedBits] = mark(a_i[i*Bits+:Bits]);
  lockstep_cut #(.Width(Lanes * MaskedBits), .Latency(Latency), .Steps(Steps), .Step(0))
      u_masked (.clk_i, .enable_i, .data_i(masked_d), .data_o(masked_q));

  logic [Lanes*RaisedBits-1:0] raised_d, raised_q;
  always_comb
    for (int i = 0; i < Lanes; i++)
      raised_d[i*RaisedBits+:RaisedBits] = raise(masked_q[i*MaskedBits+:MaskedBits]);
  lockstep_cut #(.Width(Lanes * RaisedBits), .Latency(Latency), .Steps(Steps), .Step(1))
      u_raised (.clk_i, .enable_i, .data_i(raised_d), .data_o(raised_q));

  logic [Lanes*Bits-1:0] result_d;
  always_comb
    for (int i = 0; i < Lanes; i++)
      result_d[i*Bits+:Bits] = clear(raised_q[i*RaisedBits+:RaisedBits]);
  lockstep_cut #(.Width(Lanes * Bits), .Latency(Latency), .Steps(Steps), .Step(2))
      u_result (.clk_i, .enable_i, .data_i(result_d), .data_o(result_o));
endmodule
