// The buses on the outside of a design, as docs/memory.md lists them.
#pragma once

#include "compiler/hardware/verilog/Design.h"

namespace lockstep::hardware {

struct Bus {
  llvm::StringRef protocol; ///< As the manifest names it.
  std::string prefix;
  llvm::SmallVector<Pin> pins; ///< Those that are `fromTask` leave the design.

  /// What lies behind a port.
  static Bus of(const Channel &port);
  /// The AXI4-Lite slave.
  static Bus control();

  std::string nameOf(const Pin &pin) const { return prefix + "_" + pin.role; }
};

llvm::SmallVector<const Channel *> portsOf(const Design &design);

/// The width of the data on a port's bus.
int64_t dataBits(const Channel &port);

/// The tokens in a port's tensor.
int64_t tokenCount(const Channel &port);

/// The offset in the control block of a base address, by the number of its AXI4 master.
inline int64_t baseRegister(int64_t master) { return 0x10 + 12 * master; }

} // namespace lockstep::hardware
