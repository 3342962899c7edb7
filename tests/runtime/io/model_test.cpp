// `heddle-workloads model` under the simulator.
#include <gmock/gmock.h>

#include "runtime/io/npy.hpp"
#include "tests/runtime/io/files.hpp"
#include "tests/support/heddle_command.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;

Result run_model(const Words& arguments, const std::string& kernels = "run") {
  Words command = {"run", "--kernels", kernels, "--", built("bin/heddle-workloads"), "model"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_heddle(command);
}

std::string weights(const std::string& name) {
  return write_scratch_file(
      "layer.params", params_file({array_header({2, 2}) + bytes_of(1.F, 2.F, 3.F, 4.F)}, {name}));
}

TEST(Model, RunsFromFileToFile) {
  const std::string output = scratch_folder() / "y.npy";
  const Result result = run_model(
      {"--symbol", write_scratch_file("layer.json", kLayer), "--params", weights("arg:fc_weight"),
       "--input", write_scratch_file("x.npy", npy_file("<i8", "(1, 2)", bytes_of(10L, 1L))),
       "--output", output});
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("fc (1, 2), largest 34 at 1"));
  EXPECT_EQ(read_file(output), runtime::npy_header({{1, 2}}) + bytes_of(12.F, 34.F));
}

TEST(Model, NamesTheNodeThatDoesNotFit) {
  const std::string layer = write_scratch_file("layer.json", kLayer);
  const auto said = [](const Words& arguments) { return run_model(arguments).output; };
  EXPECT_THAT(said({"--symbol", layer, "--params", weights("fc_weight"), "--shape", "1x3"}),
              HasSubstr("node fc: "));
  EXPECT_THAT(said({"--symbol", layer, "--params", weights("0.weight"), "--shape", "1,2"}),
              HasSubstr("no weights for the node fc_weight"));
  EXPECT_THAT(said({"--symbol", layer, "--shape", "1000000,1000000"}),
              HasSubstr("the input has the shape (1000000, 1000000)"));
  const std::string absurd = replaced(kLayer, "\"2\"", "\"2000000000\"");
  EXPECT_THAT(said({"--symbol", write_scratch_file("absurd.json", absurd), "--shape", "1,1000"}),
              HasSubstr("the node fc_weight has the shape (2000000000, 1000)"));
}

TEST(Model, RefusesABadFileEvenWithoutAGpu) {
  const Result result = run_command({built("bin/heddle-workloads"), "model", "--shape", "1,2",
                                     "--symbol", write_scratch_file("cut.json", "{\"nodes\": [")});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, HasSubstr("cut.json: at offset 11"));
}

// Those files are not ours to ship.
TEST(Model, LoadsPublishedNetworks) {
  const char* models = std::getenv("HEDDLE_MODELS");
  if (models == nullptr) GTEST_SKIP() << "HEDDLE_MODELS names no folder with the networks below";
  const std::string folder = std::string(models) + "/";
  for (const char* name : {"squeezenet_v1.1_mx08", "resnet50_preact_mx08", "inception_bn_mx08"}) {
    const Result result = run_model(
        {"--symbol", folder + name + "-symbol.json", "--shape", "1,3,224,224", "--no-verify"},
        "footprint");
    EXPECT_EQ(result.status, 0) << result.output;
    EXPECT_THAT(result.output, testing::ContainsRegex("\\(1, [0-9]+\\)"));
  }
  const Result trained = run_model({"--symbol", folder + "mtcnn_det1-symbol.json", "--params",
                                    folder + "mtcnn_det1-0001.params", "--shape", "1,3,12,12"});
  EXPECT_THAT(trained.output, HasSubstr("prob1 (1, 2, 1, 1), largest 0.9"));
}

}  // namespace
}  // namespace heddle::test
