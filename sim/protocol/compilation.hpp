// What the simulator asks of heddle-compile, the process in which NVRTC and nvJitLink really run.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::sim {

inline constexpr const char* kCompileHelper = "heddle-compile";

struct CompilerInput {
  std::string name;
  std::string bytes;
  int type = 0;  // For a link: an nvJitLinkInputType.
};

struct CompileRequest {
  std::string library;    // The path of the one that the program has loaded.
  bool links = false;     // With nvJitLink. Otherwise the inputs are a source and its headers.
  bool completes = true;  // Whether a link goes further than taking its inputs.
  std::vector<std::string> options;
  std::vector<CompilerInput> inputs;
  std::vector<std::string> name_expressions;
};

struct CompileReply {
  int status = 0;
  // By the word in the name of the call that gives it, such as "PTX" or "ErrorLog". Texts have
  // their final null. One whose call failed is absent.
  std::map<std::string, std::string> products;
  std::map<std::string, int> failures;  // The statuses of those calls.
  std::map<std::string, std::string> lowered_names;
  std::vector<int> architectures;  // NVRTC's, if the request has no input.
};

std::string encode(const CompileRequest& request);
std::string encode(const CompileReply& reply);
CompileRequest decode_compile_request(std::string_view bytes);
CompileReply decode_compile_reply(std::string_view bytes);

}  // namespace heddle::sim
