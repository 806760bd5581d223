// Reports as one HTML file. docs/reports.md describes what it shows.
#pragma once

#include "golden/report/Report.h"

namespace lockstep {

/// The field of a report's JSON that only the page gets.
inline constexpr llvm::StringLiteral drawingsKey = "drawings";

llvm::json::Value drawingsOf(const Report &report);

/// Refuses a file that holds anything but such a page.
llvm::Error checkReplacesPage(llvm::StringRef file);

/// `reports` is a list of their JSON, each with its drawings.
llvm::Error writePage(llvm::StringRef file, const llvm::json::Value &reports);

} // namespace lockstep
