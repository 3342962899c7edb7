#include "sim/process/module_file.hpp"

#include <algorithm>

#include "sim/process/heap.hpp"
#include "sim/process/module_readers.hpp"
#include "sim/process/open_module.hpp"

namespace heddle::sim {
namespace {

bool any_holds(const std::vector<Range>& ranges, Address address) {
  return std::ranges::any_of(ranges, [&](Range range) { return range.contains(address); });
}

}  // namespace

ModuleFile& ModuleFile::at(const std::string& path) {
  const PersistentScope scope;
  ModuleFile& file =
      persistent<std::map<std::string, ModuleFile>>(PersistentRoot::kModuleFiles)[path];
  if (file.path_.empty()) file.path_ = path;
  return file;
}

const Symbols& ModuleFile::symbols() {
  if (!symbols_) {
    const PersistentScope scope;
    symbols_ = read_symbols(OpenModule(path_).elf());
  }
  return *symbols_;
}

const UnwindRule* ModuleFile::rule_at(Address code) {
  std::optional<UnwindRule>* rule = rules_.find(code);
  if (rule == nullptr) {
    const PersistentScope scope;
    rule = &rules_[code];
    *rule = read_unwind_rule(OpenModule(path_).elf(), code);
    if (*rule) (*rule)->is_in_probe = any_holds(symbols().probes, code);
  }
  return *rule ? &**rule : nullptr;
}

std::span<const LocalVariable> ModuleFile::locals_at(Address code) {
  if (const auto* known = locals_.find(code)) return *known;
  const PersistentScope scope;
  if (!any_holds(code_of_read_units_, code)) {
    CompilationUnit unit = read_compilation_unit(OpenModule(path_).elf(), code);
    code_of_read_units_.insert(code_of_read_units_.end(), unit.code.begin(), unit.code.end());
    for (FunctionLocals& function : unit.functions) {
      functions_.try_emplace(function.code.end, std::move(function));
    }
  }
  std::span<const LocalVariable>& locals = locals_[code];
  const auto function = functions_.upper_bound(code);
  if (function != functions_.end() && function->second.code.contains(code)) {
    locals = *function->second.variables;
  }
  return locals;
}

bool ModuleFile::returns_no_pointer(Address code) {
  if (const bool* known = returns_no_pointer_.find(code)) return *known;
  const PersistentScope scope;
  const std::optional<uint64_t> bytes = read_returned_bytes(OpenModule(path_).elf(), code);
  return returns_no_pointer_[code] = bytes && *bytes < sizeof(Address);
}

std::pair<const GlobalVariable*, const GlobalVariable*> ModuleFile::globals_around(
    Address address) {
  const std::vector<GlobalVariable>& globals = symbols().globals;
  const auto after = std::ranges::upper_bound(
      globals, address, {}, [](const GlobalVariable& global) { return global.range.begin; });
  return {after == globals.begin() ? nullptr : &after[-1],
          after == globals.end() ? nullptr : &*after};
}

}  // namespace heddle::sim
