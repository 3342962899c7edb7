// NVRTC's programs. The front only gathers a request and hands out the real library's reply.
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "sim/abi/compilers/job.hpp"
#include "sim/abi/program_file.hpp"
#include "sim/host/files.hpp"
#include "sim/ptx/load/cubin.hpp"

namespace heddle::sim::compilers {
namespace nvrtc {
namespace {

namespace fs = std::filesystem;
using libraries::require;

constexpr StandIn kLibrary = {.statuses = {.invalid_value = {3, "NVRTC_ERROR_INVALID_INPUT"},
                                           .bad_handle = {4, "NVRTC_ERROR_INVALID_PROGRAM"}}};
constexpr int kInvalidProgram = 4;
constexpr int kInvalidOption = 5;
constexpr int kExpressionAfterCompilation = 8;
constexpr int kNameBeforeCompilation = 9;
constexpr int kUnknownExpression = 10;

struct Program : Job {
  bool is_compiled = false;
};
constexpr libraries::HandleType<void*, Program> kPrograms{"NVRTC program"};

std::vector<fs::path> include_folders(const std::vector<std::string>& options) {
  std::vector<fs::path> folders = {"."};
  for (size_t index = 0; index < options.size(); ++index) {
    for (const std::string flag : {"-I", "--include-path"}) {
      if (!options[index].starts_with(flag)) continue;
      const std::string rest = options[index].substr(flag.size());
      if (rest.empty() && index + 1 < options.size()) folders.emplace_back(options[index + 1]);
      if (!rest.empty()) folders.emplace_back(rest.substr(rest.find_first_not_of("= ")));
    }
  }
  return folders;
}

// The helper sees only real files. So each text that this execution has written in a folder of
// headers goes with the request.
void add_written_headers(CompileRequest& request) {
  constexpr uintmax_t kMostBytes = 8 << 20;
  std::vector<fs::path> copies;
  std::error_code error;
  for (const std::string& changed : host::changed_files()) {
    const fs::path copy = host::redirect(AT_FDCWD, changed.c_str(), host::FileUse::kRead, true);
    copies.push_back(copy);
    copies.insert(copies.end(), fs::recursive_directory_iterator(copy, error), {});
  }
  for (const fs::path& folder : include_folders(request.options)) {
    const fs::path real = host::redirect(AT_FDCWD, folder.c_str(), host::FileUse::kRead, true);
    const fs::path known = host::path_as_known(fs::weakly_canonical(real, error).native());
    for (const fs::path& copy : copies) {
      const std::string name =
          fs::path(host::path_as_known(copy.native())).lexically_relative(known);
      if (name.starts_with("..") || fs::file_size(copy, error) > kMostBytes) continue;
      const std::string text = contents_of_file(known / name).value_or("");
      const bool is_given = std::ranges::count(request.inputs, name, &CompilerInput::name) > 0;
      if (!is_given && text.find('\0') == std::string::npos) request.inputs.push_back({name, text});
    }
  }
}

template <size_t kCopy>
int create(void** handle, const char* source, const char* name, int count,
           const char* const* headers, const char* const* header_names) {
  return compiler_call(kLibrary, "nvrtcCreateProgram", [&] {
    if (handle == nullptr) return kInvalidProgram;
    require(source != nullptr, "the source is null");
    require(count == 0 || (count > 0 && headers != nullptr && header_names != nullptr),
            "the headers are missing");
    CompileRequest request = {.library = state<LoadedCompilers>().nvrtc.at(kCopy),
                              .inputs = {{name != nullptr ? name : "", source}}};
    for (int index = 0; index < count; ++index) {
      require(headers[index] != nullptr && header_names[index] != nullptr, "a header is null");
      request.inputs.push_back({header_names[index], headers[index]});
    }
    *handle = kPrograms.create();
    Program& program = kPrograms.get(*handle);
    program.request = std::move(request);
    program.reply.products = {{"ProgramLog", {'\0'}}, {"PTX", {'\0'}}};
    return 0;
  });
}

const std::vector<int>& architectures_of(size_t copy) {
  return ask_compiler({.library = state<LoadedCompilers>().nvrtc.at(copy)}).architectures;
}

template <size_t kCopy>
int count_architectures(int* count) {
  return compiler_call(kLibrary, "nvrtcGetNumSupportedArchs", [&] {
    libraries::required(count) = static_cast<int>(architectures_of(kCopy).size());
    return 0;
  });
}

template <size_t kCopy>
int list_architectures(int* list) {
  return compiler_call(kLibrary, "nvrtcGetSupportedArchs", [&] {
    std::ranges::copy(architectures_of(kCopy), &libraries::required(list));
    return 0;
  });
}

int destroy(void** handle) {
  return compiler_call(kLibrary, "nvrtcDestroyProgram", [&] {
    if (handle == nullptr) return kInvalidProgram;
    kPrograms.destroy(*handle) = {};
    *handle = nullptr;
    return 0;
  });
}

int add_name_expression(void* handle, const char* expression) {
  return compiler_call(kLibrary, "nvrtcAddNameExpression", [&] {
    Program& program = kPrograms.get(handle);
    require(expression != nullptr, "the expression is null");
    if (program.is_compiled) return kExpressionAfterCompilation;
    program.request.name_expressions.emplace_back(expression);
    return 0;
  });
}

int compile(void* handle, int count, const char* const* options) {
  return compiler_call(kLibrary, "nvrtcCompileProgram", [&] {
    Program& program = kPrograms.get(handle);
    if (count > 0 && options == nullptr) return kInvalidOption;
    CompileRequest request = program.request;
    request.options = options_in(options, count);
    // So that findings have their lines, as the wrappers see to for nvcc.
    const auto gives_lines = [](const std::string& option) {
      return option == "-G" || option == "--device-debug" || option == "-lineinfo" ||
             option == "--generate-line-info";
    };
    if (std::ranges::none_of(request.options, gives_lines))
      request.options.emplace_back("-lineinfo");
    add_written_headers(request);
    program.reply = ask_compiler(request);
    program.is_compiled = program.reply.status == 0;
    auto& products = program.reply.products;
    if (products.contains("CUBIN")) {
      products["CUBIN"] = ptx::cubin_with_ptx(products["CUBIN"], {products["PTX"]});
    }
    return program.reply.status;
  });
}

int get_lowered_name(void* handle, const char* expression, const char** name) {
  return compiler_call(kLibrary, "nvrtcGetLoweredName", [&] {
    const Program& program = kPrograms.get(handle);
    require(expression != nullptr && name != nullptr, "a pointer is null");
    if (!program.is_compiled) return kNameBeforeCompilation;
    const auto found = program.reply.lowered_names.find(expression);
    if (found == program.reply.lowered_names.end()) return kUnknownExpression;
    *name = found->second.c_str();
    return 0;
  });
}

template <const char* kProduct>
int get_size(void* handle, size_t* size) {
  return compiler_call(kLibrary, "an nvrtcGet...Size call",
                       [&] { return kPrograms.get(handle).give_size(kProduct, size); });
}

template <const char* kProduct>
int get(void* handle, char* bytes) {
  return compiler_call(kLibrary, "an nvrtcGet... call",
                       [&] { return kPrograms.get(handle).give(kProduct, bytes); });
}

constexpr char kLog[] = "ProgramLog";
constexpr char kPtx[] = "PTX";
constexpr char kCubin[] = "CUBIN";
constexpr char kLtoIr[] = "LTOIR";
constexpr char kNvvm[] = "NVVM";
constexpr char kOptixIr[] = "OptiXIR";

template <size_t kCopy>
FrontTable fronts() {
  return {front("nvrtcGetNumSupportedArchs", count_architectures<kCopy>),
          front("nvrtcGetSupportedArchs", list_architectures<kCopy>),
          front("nvrtcCreateProgram", create<kCopy>),
          front("nvrtcDestroyProgram", destroy),
          front("nvrtcAddNameExpression", add_name_expression),
          front("nvrtcCompileProgram", compile),
          front("nvrtcGetLoweredName", get_lowered_name),
          front("nvrtcGetProgramLogSize", get_size<kLog>),
          front("nvrtcGetProgramLog", get<kLog>),
          front("nvrtcGetPTXSize", get_size<kPtx>),
          front("nvrtcGetPTX", get<kPtx>),
          front("nvrtcGetCUBINSize", get_size<kCubin>),
          front("nvrtcGetCUBIN", get<kCubin>),
          front("nvrtcGetLTOIRSize", get_size<kLtoIr>),
          front("nvrtcGetLTOIR", get<kLtoIr>),
          front("nvrtcGetNVVMSize", get_size<kNvvm>),
          front("nvrtcGetNVVM", get<kNvvm>),
          front("nvrtcGetOptiXIRSize", get_size<kOptixIr>),
          front("nvrtcGetOptiXIR", get<kOptixIr>)};
}

}  // namespace
}  // namespace nvrtc

FrontTable nvrtc_fronts(size_t copy) {
  constexpr std::array<FrontTable (*)(), kMostCopies> kCopies = {
      nvrtc::fronts<0>, nvrtc::fronts<1>, nvrtc::fronts<2>, nvrtc::fronts<3>};
  return kCopies.at(copy)();
}

}  // namespace heddle::sim::compilers
