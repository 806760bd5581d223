// Simulation model of a tensor's storage, as words that each hold one tile. The file is row-major,
// with one hexadecimal byte per line. Lists have a number per dimension, the outermost in the top
// bits. By default a word is the next bytes of the file. With +raw, FOLDER/NAME.hex is loaded from
// the plain bytes of NAME.bin, if that is there.
module lockstep_tensor #(
  parameter                     File  = "input_0.hex",
  parameter int unsigned        Width = 32,
  parameter int unsigned        Words = 4,
  parameter int unsigned        Rank  = 1,
  parameter logic [32*Rank-1:0] Shape = (32 * Rank)'(Words),
  parameter logic [32*Rank-1:0] Tile  = 1
) (
  input  logic             clk_i,
  input  logic             load_i,
  input  logic             save_i,
  input  logic             write_i,
  input  logic [31:0]      row_i,
  input  logic [Width-1:0] word_i,
  output logic [Width-1:0] word_o
);
  function automatic int unsigned product(input logic [32*Rank-1:0] list);
    product = 1;
    for (int d = 0; d < Rank; d++) product *= list[32*d+:32];
  endfunction

  localparam int unsigned WordBytes = Width / 8;
  localparam int unsigned ElementBytes = WordBytes / product(Tile);

  logic [Width-1:0] words[Words];
  logic [7:0] bytes[Words*WordBytes];

  // Where a byte of the file lies, counted through all the words.
  function automatic int unsigned place_of(input int unsigned position);
    int unsigned rest = position / ElementBytes, row = 0, rows = 1, lane = 0, lanes = 1;
    for (int d = 0; d < Rank; d++) begin
      row += rest % Shape[32*d+:32] / Tile[32*d+:32] * rows;
      lane += rest % Tile[32*d+:32] * lanes;
      rows *= Shape[32*d+:32] / Tile[32*d+:32];
      lanes *= Tile[32*d+:32];
      rest /= Shape[32*d+:32];
    end
    place_of = row * WordBytes + lane * ElementBytes + position % ElementBytes;
  endfunction

  function automatic string raw_file();
    string path = File;
    int first = 0;
    for (int at = 0; at < path.len(); at++) if (path[at] == "/") first = at + 1;
    raw_file = {path.substr(first, path.len() - 4), "bin"};
  endfunction

  assign word_o = words[row_i%Words];

  /* verilator lint_off BLKSEQ */  // A long loop cannot delay its assignments (BLKLOOPINIT).
  always @(posedge clk_i) begin
    int unsigned count, place;
    int file;
    if (write_i) words[row_i%Words] = word_i;
    file = 0;
    if (load_i && $test$plusargs("raw") != 0) file = $fopen(raw_file(), "rb");
    if (file != 0) begin
      if ($fread(bytes, file) != Words * WordBytes)
        $display("fault: %s needs %0d bytes", raw_file(), Words * WordBytes);
      $fclose(file);
    end else if (load_i) begin
      // $readmemh would pass over a file that is missing or too short.
      file = $fopen(File, "r");
      if (file == 0 || $fseek(file, 0, 2) != 0 || $ftell(file) + 1 < 3 * Words * WordBytes)
        $display("fault: %s needs %0d bytes, two digits to a line", File, Words * WordBytes);
      else $readmemh(File, bytes);
      if (file != 0) $fclose(file);
    end
    if (save_i) file = $fopen(File, "w");
    count = load_i || save_i ? Words * WordBytes : 0;
    for (int unsigned position = 0; position < count; position++) begin
      place = product(Tile) == 1 ? position : place_of(position);
      if (load_i) words[place/WordBytes][8*(place%WordBytes)+:8] = bytes[position];
      else $fdisplay(file, "%h", words[place/WordBytes][8*(place%WordBytes)+:8]);
    end
    if (save_i) $fclose(file);
  end
  /* verilator lint_on BLKSEQ */
endmodule
