#include "compiler/hardware/vitis/rules/Rules.h"

#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace lockstep::hardware::vitis {

static constexpr int64_t defaultLimit = 1024;
static constexpr int64_t highestLimit = 4096;
static constexpr int64_t widestMaster = 1024;

static void checkIntegers(const Source &source, Violations &found) {
  const TokenFile &file = source.file;
  int64_t limit = defaultLimit;
  if (file.widthLimit) {
    limit = source.numberOf(*file.widthLimit).value_or(highestLimit);
    if (limit > highestLimit)
      found.add(*file.widthLimit, "width_c1",
                formatv("AP_INT_MAX_W may be at most {0}, and is {1}", highestLimit, limit));
  }
  bool isTooLate = !file.widthLimit && file.macros.contains("AP_INT_MAX_W");
  for (Tokens rest = file.tokens; rest.size() > 2; rest = rest.drop_front()) {
    if ((rest[0] != "ap_int" && rest[0] != "ap_uint") || rest[1] != "<")
      continue;
    llvm::SmallVector<Tokens> arguments = bracketItems(rest.drop_front());
    std::optional<int64_t> width = arguments.empty() ? std::nullopt : source.numberOf(arguments[0]);
    if (width && (*width < 1 || *width > limit))
      found.add(
          rest[0], "width_c1",
          formatv("{0} needs 1 to {1} bits, and has {2}{3}", rest[0].text, limit, *width,
                  isTooLate ? "; define AP_INT_MAX_W before " + file.vendorInclude->place() : ""));
  }
}

void checkWidths(const Source &source, Violations &found) {
  checkIntegers(source, found);
  for (const Function &function : source.functions)
    for (const Variable &argument : function.parameters)
      if (std::optional<int64_t> bits = argument.type.bits;
          bits && interfaceOf(function, argument.name.text, "m_axi") &&
          (*bits > widestMaster || !llvm::isPowerOf2_64(*bits)))
        found.add(argument.name, "width_c2",
                  formatv("an AXI master needs a power of two of bits up to {0}, and '{1}' has {2}",
                          widestMaster, argument.name.text, *bits));
}

} // namespace lockstep::hardware::vitis
