#include "compiler/cxx/Code.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;
using llvm::Twine;

namespace lockstep::cxx {

static constexpr size_t lineWidth = 100;

void Code::line(const Twine &text) {
  std::string whole = text.str();
  if (!whole.empty() && whole.front() != '#')
    written.append(indent, ' ');
  written += whole + "\n";
}

void Code::list(const Twine &head, llvm::ArrayRef<std::string> items, const Twine &tail) {
  std::string pending = head.str();
  std::string continuation(pending.empty() ? 0 : 4, ' ');
  for (auto [position, item] : llvm::enumerate(items)) {
    std::string piece = item + (position + 1 == items.size() ? tail.str() : ",");
    if (!pending.empty() && indent + pending.size() + 1 + piece.size() > lineWidth)
      line(std::exchange(pending, continuation));
    else if (position != 0)
      pending += ' ';
    pending += piece;
  }
  line(items.empty() ? pending + tail.str() : pending);
}

void Code::open(const Twine &head) {
  line(head + " {");
  indent += 2;
}

void Code::openList(const Twine &head, llvm::ArrayRef<std::string> items) {
  list(head + "(", items, ") {");
  indent += 2;
}

void Code::otherwise() {
  indent -= 2;
  open("} else");
}

void Code::close(const Twine &tail) {
  indent -= 2;
  line("}" + tail);
}

static bool isReserved(StringRef name) {
  static const llvm::StringSet<> words(
      llvm::from_range,
      llvm::split(
          // Keywords.
          "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class "
          "co_await co_return co_yield compl concept const const_cast consteval constexpr "
          "constinit continue decltype default delete do double dynamic_cast else enum explicit "
          "export extern false float for friend goto if inline int long mutable namespace new "
          "noexcept not not_eq nullptr operator or or_eq private protected public register "
          "reinterpret_cast requires return short signed sizeof static static_assert static_cast "
          "struct switch template this thread_local throw true try typedef typeid typename typeof "
          "union unsigned using virtual void volatile while xor xor_eq "
          // Macros of compilers and of the C library.
          "alloca assert errno i386 linux math_errhandling offsetof sched_priority stderr stdin "
          "stdout unix "
          // What expressions call.
          "ap_int ap_uint as_signed as_unsigned bf16 bit_cast ceil_div copy_sign divide_signed "
          "divide_unsigned float_to_integer floor_div floor_mod from_bits from_words "
          "fused_multiply_add half is_finite is_infinite is_nan is_normal less_or_greater "
          "less_signed less_unsigned magnitude max_number max_signed max_unsigned maximum "
          "min_number min_signed min_unsigned minimum narrow negate remainder_signed "
          "remainder_unsigned same shift_left shift_right_signed shift_right_unsigned "
          "signed_to_float unordered unsigned_to_float wrap wrap_add wrap_mul wrap_sub",
          ' '));
  return words.contains(name) || (name.ends_with("_t") && name.contains("int")) ||
         name == "wchar_t" || (name.starts_with("char") && name.ends_with("_t"));
}

std::string Names::take(const Twine &wanted) {
  std::string stem = wanted.str();
  std::string name = isReserved(stem) ? stem + "_" : stem;
  for (int repeat = 2; !taken.insert(name).second; ++repeat)
    name = stem + "_" + std::to_string(repeat);
  return name;
}

} // namespace lockstep::cxx
