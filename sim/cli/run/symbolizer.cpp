#include "sim/cli/run/symbolizer.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>

#include "sim/base/demangle.hpp"

namespace heddle::sim {
namespace {

namespace fs = std::filesystem;

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_library(const Frame& frame) {
  constexpr std::array kSystemModules = {"/libc.so",         "/libstdc++.so", "/libgcc_s.so",
                                         "/ld-linux",        "/lib/heddle/",  "/libgtest",
                                         "/libboost_context"};
  constexpr std::array kSystemFolders = {"/usr/include/", "/usr/lib/", "/usr/local/include/"};
  constexpr std::array kLibraryPaths = {"/include/c++/", "/include/heddle/", "/include/cccl/",
                                        "/include/crt/", "/tmpxft_",         ".cudafe1.stub.c",
                                        "/sim/client/",  "/googletest/",     "/sim/abi/probes/"};
  constexpr std::array kLibraryNames = {
      "std::",          "void std::",     "__gnu_cxx::", "__gthread", "testing::",
      "void testing::", "bool testing::", "rc::",        "__tsan_",   "__device_stub_"};
  const auto any = [](const auto& list, auto test) { return std::ranges::any_of(list, test); };
  const std::string& file = frame.file;
  const bool in_toolkit =
      contains(file, "/include/") &&
      (contains(file, "/cuda/") || contains(file, "/cuda-") || contains(file, "/nvidia/cu") ||
       contains(file, "/targets/x86_64-linux/"));
  return in_toolkit || frame.function == "_start" || (frame.function.empty() && file.empty()) ||
         any(kSystemModules, [&](const char* name) { return contains(frame.module, name); }) ||
         any(kSystemFolders, [&](const char* name) { return file.starts_with(name); }) ||
         any(kLibraryPaths, [&](const char* name) { return contains(file, name); }) ||
         any(kLibraryNames, [&](const char* name) { return frame.function.starts_with(name); });
}

std::string function_name_in(Dwarf_Die& function) {
  for (const unsigned name : {DW_AT_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    if (const char* text = dwarf_formstring(dwarf_attr_integrate(&function, name, &attribute))) {
      return text;
    }
  }
  return "";
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number);
  return number;
}

std::string full_path(Dwarf_Die* unit, const char* file) {
  if (file == nullptr) return "";
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return (fs::path(folder != nullptr ? folder : "") / file).lexically_normal();
}

// Appends the inlined calls that hold `address`, outermost first. Lambdas and local classes are
// described inside the function around them, whose own code lies elsewhere.
bool find_scopes(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes) {
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    const bool holds = dwarf_haspc(&child, address) == 1;
    if (holds && tag == DW_TAG_inlined_subroutine) scopes.push_back(child);
    if (!holds && tag == DW_TAG_inlined_subroutine) continue;
    if (find_scopes(child, address, scopes) || holds) return true;
  }
  return false;
}

}  // namespace

class Symbolizer::Module {
 public:
  explicit Module(const std::string& path) : path_(path) {
    static constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = dwfl_standard_find_debuginfo};
    session_.reset(dwfl_begin(&kCallbacks));
    module_ = dwfl_report_elf(session_.get(), "", path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
  }

  // Innermost first.
  const std::vector<Frame>& frames_at(uint64_t offset) {
    const auto [entry, is_new] = known_.try_emplace(offset);
    if (is_new) entry->second = look_up(offset);
    return entry->second;
  }

  // The source file of the function that begins there. Far quicker than `frames_at`.
  const std::string& file_at(uint64_t offset) {
    const auto [entry, is_new] = files_.try_emplace(offset);
    Dwarf_Addr bias = 0;
    if (Dwarf_Die* unit = is_new && module_ != nullptr ? unit_at(offset, bias) : nullptr) {
      if (Dwarf_Line* line = dwarf_getsrc_die(unit, offset - bias)) {
        entry->second = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
      }
    }
    return entry->second;
  }

  // Empty if no symbol holds it.
  std::string variable_at(uint64_t offset) const {
    GElf_Off inside = 0;
    GElf_Sym symbol;
    const char* name = module_ == nullptr ? nullptr
                                          : dwfl_module_addrinfo(module_, offset, &inside, &symbol,
                                                                 nullptr, nullptr, nullptr);
    if (name == nullptr || inside >= symbol.st_size) return "";
    return fmt::format("{}the global variable '{}'",
                       inside == 0 ? "" : fmt::format("offset {} of ", inside), demangle(name));
  }

 private:
  // libdw goes by an index that clang leaves out, or leaves incomplete.
  Dwarf_Die* unit_at(Dwarf_Addr address, Dwarf_Addr& bias) const {
    const auto holds = [&](Dwarf_Die* unit) { return dwarf_haspc(unit, address - bias) == 1; };
    Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
    if (unit != nullptr && holds(unit)) return unit;
    for (unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
      if (holds(unit)) break;
    }
    return unit;
  }

  std::vector<Frame> look_up(uint64_t offset) const {
    Frame frame = {.module = path_, .offset = offset};
    if (module_ == nullptr) return {frame};
    const Dwarf_Addr address = offset - 1;  // Inside the call.
    Dwarf_Addr bias = 0;
    std::vector<Frame> frames;
    if (Dwarf_Die* unit = unit_at(address, bias)) {
      if (Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias)) {
        frame.file = full_path(unit, dwarf_linesrc(line, nullptr, nullptr));
        dwarf_lineno(line, &frame.line);
      }
      std::vector<Dwarf_Die> scopes;
      find_scopes(*unit, address - bias, scopes);
      Dwarf_Files* files = nullptr;
      dwarf_getsrcfiles(unit, &files, nullptr);
      for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
        frame.function = function_name_in(*scope);
        frames.push_back(frame);
        frame.file = full_path(
            unit, dwarf_filesrc(files, number_of(*scope, DW_AT_call_file), nullptr, nullptr));
        frame.line = static_cast<int>(number_of(*scope, DW_AT_call_line));
      }
    }
    const char* symbol = dwfl_module_addrname(module_, address);
    frame.function = symbol != nullptr ? symbol : "";
    frames.push_back(frame);
    return frames;
  }

  std::string path_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::map<uint64_t, std::vector<Frame>> known_;
  std::map<uint64_t, std::string> files_;
};

Symbolizer::Symbolizer(std::string executable) : executable_(std::move(executable)) {
  unsetenv("DEBUGINFOD_URLS");  // A report must not wait on the network.
}

Symbolizer::~Symbolizer() = default;

Symbolizer::Module& Symbolizer::module_named(const std::string& name) {
  const std::string& path = path_of(name);
  std::unique_ptr<Module>& module = modules_[path];
  if (!module) module = std::make_unique<Module>(path);
  return *module;
}

const ElfFile& Symbolizer::elf_of(const std::string& module) {
  const auto [entry, is_new] = files_.try_emplace(module);
  if (is_new) entry->second = read_elf(path_of(module)).value_or(ElfFile());
  return entry->second;
}

const std::vector<std::string>& Symbolizer::libraries_needed_by(const std::string& module) {
  const auto [entry, is_new] = needed_.try_emplace(module);
  if (is_new) entry->second = read_needed_libraries(path_of(module));
  return entry->second;
}

bool Symbolizer::is_library_kernel(Frame kernel) {
  std::string_view name = kernel.function;
  if (name.starts_with("void ")) name.remove_prefix(5);
  // The name tells even where the program was built with no line table.
  for (const char* space : {"cub::", "thrust::", "cuda::"}) {
    if (name.starts_with(space)) return true;
  }
  if (kernel.offset == 0) return false;
  // What nvcc generates for a kernel is the program's, though its frames count as a library's.
  kernel.file = module_named(kernel.module).file_at(kernel.offset);
  return !contains(kernel.file, "/tmpxft_") && !contains(kernel.file, ".cudafe1.") &&
         is_library(kernel);
}

Site Symbolizer::resolve(const Place& place) {
  Site site;
  for (const std::string& label : place.labels) {
    site.what += (site.what.empty() ? ", in the NVTX range '" : " > ") + label;
  }
  if (!place.labels.empty()) site.what += "'";
  std::vector<Frame> stack;
  for (Frame raw : place.stack) {
    if (raw.offset == 0) {
      raw.file = fs::path(raw.file).lexically_normal();
      stack.push_back(raw);
      continue;
    }
    const std::vector<Frame>& frames = module_named(raw.module).frames_at(raw.offset);
    stack.insert(stack.end(), frames.begin(), frames.end());
  }
  bool after_stub = false;
  for (Frame& frame : stack) {
    frame.function = demangle(frame.function);
    // nvcc launches through a stub, called by a host function that has the kernel's name and line.
    frame.library = is_library(frame) || after_stub;
    after_stub = contains(frame.function, "__device_stub_");
  }
  site.stack = std::move(stack);
  auto own = std::ranges::find(site.stack, false, &Frame::library);
  if (own == site.stack.end()) own = site.stack.begin();
  // Before a thread's function and after it, the program is nowhere.
  if (own == site.stack.end() || own->function.starts_with("__libc_start") ||
      own->function == "make_fcontext") {
    return site;
  }
  site.file = own->file;
  site.line = own->line;
  site.function = own->function;
  return site;
}

std::vector<Site> Symbolizer::resolve(const std::vector<Party>& parties) {
  std::vector<Site> sites;
  for (const Party& party : parties) {
    Site& site = sites.emplace_back(resolve(party.place));
    site.who = party.who;
    site.what = party.what + site.what;
  }
  return sites;
}

Finding Symbolizer::resolve(const RecordedFinding& raw) {
  std::string message = raw.message;
  if (const Object& object = raw.object; object.name_position) {
    const std::string name = module_named(object.module).variable_at(object.address);
    message.insert(std::min(*object.name_position, message.size()),
                   name.empty() ? "a global variable" : name);
  }
  Finding finding = make_finding(raw.cause, std::move(message));
  if (raw.trace_hash) finding.trace_hash = fmt::format("{:016x}", *raw.trace_hash);
  finding.sites = resolve(raw.parties);
  finding.last_steps = resolve(raw.last_steps);
  for (const BackgroundNote& note : raw.background) {
    finding.background.push_back({note.message, resolve(note.parties)});
  }
  finding.output = raw.output;
  return finding;
}

}  // namespace heddle::sim
