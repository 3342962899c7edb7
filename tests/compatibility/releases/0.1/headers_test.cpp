// A program written against the public headers of release 0.1.
#include <heddle/annotate.h>

#include <heddle/annotated_resource.hpp>
#include <heddle/property.hpp>

#include "runtime/io/npy.hpp"
#include "runtime/runtime.hpp"

namespace {

TEST(Release01, CheckTakesEveryOptionAndReports) {
  const heddle::Report report = heddle::check({.runs = 3,
                                               .seconds = 60,
                                               .seed = 7,
                                               .strategy = "random",
                                               .device_memory = 1 << 30,
                                               .devices = 1,
                                               .fail_allocations = false,
                                               .keep_going = false,
                                               .shrink = true,
                                               .ignore = {"leak"},
                                               .needs_gpu = false},
                                              [] {
                                                heddle_name_thread("only");
                                                heddle::fail("on purpose");
                                              });
  ASSERT_TRUE(report.found("crash")) << report;
  EXPECT_EQ(report.verdict, heddle::Verdict::kFail);
  EXPECT_FALSE(report.passed() || report.skipped() || report.exhaustive);
  const heddle::Finding& finding = report.findings[0];
  EXPECT_EQ(finding.message, "on purpose");
  EXPECT_EQ(finding.execution, report.executions);
  EXPECT_TRUE(finding.sites.at(0).file.ends_with("headers_test.cpp"));
  EXPECT_EQ(finding.replay.at(1), "replay");
}

TEST(Release01, ForAllShrinks) {
  const heddle::Outcome<int> outcome =
      heddle::for_all(rc::gen::inRange(0, 1000),
                      {.inputs = 50, .runs_per_input = 1, .runs_per_shrink = 1}, [](int number) {
                        RC_PRE(number != 3);
                        RC_ASSERT(number < 3);
                      });
  EXPECT_EQ(outcome.input, 4) << outcome;
  EXPECT_NE(outcome.report.findings.at(0).message.find("number < 3"), std::string::npos);
}

struct OneBlock {
  void* allocate(size_t /*bytes*/, cudaStream_t /*stream*/) { return block; }
  void deallocate(void* /*block*/, size_t /*bytes*/, cudaStream_t /*stream*/) {}

  void* block = nullptr;
};

TEST(Release01, AnAnnotatedResourceIsChecked) {
  const heddle::Report report = heddle::check({.runs = 1}, [] {
    OneBlock pool;
    cudaMalloc(&pool.block, 1024);
    heddle::AnnotatedResource resource{&pool};
    cudaMemset(resource.allocate(size_t{16}, cudaStream_t{}), 0, 17);
    cudaDeviceSynchronize();
  });
  EXPECT_TRUE(report.found("out-of-bounds")) << report;
}

TEST(Release01, TheRuntimeDifferentiatesAndSaves) {
  const heddle::Report report = heddle::check({.runs = 2}, [] {
    using namespace heddle::runtime;
    Runtime runtime;
    const BlockPtr network = sequential({dense(2), activation("relu")});
    network->initialize(runtime);
    network->hybridize();
    Array loss;
    {
      const Recording recording;
      loss = mean((*network)(zeros(runtime, {4, 3}))) + 1.0F;
    }
    backward(loss);
    const ParameterPtr weight = network->parameters().at(0);
    weight->value() -= 0.1F * weight->gradient();
    EXPECT_EQ(weight->gradient().to_vector(), std::vector<float>(6));
    save_npy("loss.npy", loss);
    EXPECT_EQ(load_npy("loss.npy").to_device(runtime).to_vector().at(0), 1.0F);
  });
  EXPECT_TRUE(report.passed()) << report;
}

}  // namespace
