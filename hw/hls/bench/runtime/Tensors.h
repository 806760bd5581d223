// The manifest's tensors, their files, and the memory behind a kernel's ports.
#pragma once

#include "Json.h"
#include "Launch.h"

#include <functional>
#include <memory>

namespace bench {

/// A tensor's elements, row-major and little-endian.
using Bytes = std::string;

/// The manifest's entry for an input, an output, a weight or a workspace.
const Json &tensorNamed(const Json &manifest, const std::string &name);
size_t elementBytes(const Json &tensor);

std::string readWholeFile(const std::string &path);

/// These take NAME.hex in the working folder, or a weight's in bench/: a byte per line.
Bytes loadHex(const Json &tensor);
void saveHex(const Json &tensor, const Bytes &bytes);

/// One run of a kernel. Each port gets memory of its own, of exactly its tensor's size.
class KernelRun {
public:
  using Load = std::function<Bytes(const Json &tensor)>;
  using Save = std::function<void(const Json &tensor, const Bytes &bytes)>;

  KernelRun(const Json &manifest, size_t number, const Load &load);
  void call() { launch->call(); }
  void finish(const Save &save);

private:
  const Json &manifest;
  const Json &kernel;
  std::vector<std::shared_ptr<char>> memories;
  std::unique_ptr<Launch> launch;
};

} // namespace bench
