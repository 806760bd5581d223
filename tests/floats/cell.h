// One lane of a cell under test, as check_cells.py describes it.
#pragma once

#include "format.h"

#include <array>
#include <istream>
#include <map>
#include <sstream>
#include <string>

enum class Op {
  Add,
  Multiply,
  Fma,
  Divide,
  Sqrt,
  Compare,
  Classify,
  Extremum,
  Whole,
  Resize,
  ToInteger,
  FromInteger
};

using Operands = std::array<uint64_t, 3>;

struct Cell {
  std::string name;
  Op op = Op::Add;
  Format format, resultFormat;
  Rounding rounding = Rounding::Even;
  int latency = 0, integerBits = 0, mask = 0;
  bool subtracts = false, isGreater = false, skipsNan = false, isSigned = false;

  bool givesFloat() const { return op != Op::Compare && op != Op::Classify && op != Op::ToInteger; }
  int operandBits() const { return op == Op::FromInteger ? integerBits : format.bits(); }
};

inline std::istream &operator>>(std::istream &in, Cell &cell) {
  static const std::map<std::string, Op> ops{{"add", Op::Add},
                                             {"multiply", Op::Multiply},
                                             {"fma", Op::Fma},
                                             {"divide", Op::Divide},
                                             {"sqrt", Op::Sqrt},
                                             {"compare", Op::Compare},
                                             {"classify", Op::Classify},
                                             {"extremum", Op::Extremum},
                                             {"whole", Op::Whole},
                                             {"resize", Op::Resize},
                                             {"to_integer", Op::ToInteger},
                                             {"from_integer", Op::FromInteger}};
  std::string line, word;
  if (!std::getline(in, cell.name) || !std::getline(in, line))
    return in;
  std::istringstream words(line);
  words >> word;
  cell.op = ops.at(word);
  std::map<std::string, int> given;
  while (words >> word)
    words >> given[word];
  cell.format = {given["ExponentBits"], given["FractionBits"]};
  cell.resultFormat = cell.op == Op::Resize
                          ? Format{given["ToExponentBits"], given["ToFractionBits"]}
                          : cell.format;
  cell.rounding = static_cast<Rounding>(given["Rounding"]);
  cell.latency = given["Latency"];
  cell.integerBits = given["IntegerBits"];
  cell.mask = given["Relations"] | given["Classes"];
  cell.subtracts = given["Subtract"] != 0;
  cell.isGreater = given["Greater"] != 0;
  cell.skipsNan = given["SkipsNan"] != 0;
  cell.isSigned = given["Signed"] != 0;
  return in;
}
