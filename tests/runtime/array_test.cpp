#include "tests/runtime/support.hpp"

namespace heddle::runtime {
namespace {

class UserCode final : public CustomOperator {
 public:
  explicit UserCode(std::function<Arrays(const Arrays&)> code) : code_(std::move(code)) {}

  const char* name() const override { return "user_code"; }
  Arrays forward(const Arrays& inputs) const override { return code_(inputs); }

 private:
  std::function<Arrays(const Arrays&)> code_;
};

Array through(std::function<Arrays(const Arrays&)> code, const Array& x) {
  return call_custom(std::make_shared<UserCode>(std::move(code)), {x})[0];
}

TEST(Shape, RefusesWhatCannotBeIndexed) {
  EXPECT_EQ(Shape({1 << 20, 1 << 20}).size(), int64_t{1} << 40);
  expect_rejected([] { return Shape{2, -1}; }, "negative");
  expect_rejected([] { return Shape{0, int64_t{1} << 40, int64_t{1} << 40}; }, "too many elements");
  expect_rejected([] { return Shape(Extents(9, 1)); }, "more than 8 axes");
}

TEST(Shape, CountsAxesFromEitherEnd) {
  const Shape shape{2, 3};
  EXPECT_EQ(shape[-1], 3);
  EXPECT_EQ(shape.with(-2, 5), Shape({5, 3}));
  expect_rejected([&] { return shape[2]; }, "the shape (2, 3) has no axis 2");
  expect_rejected([&] { return shape.with(-3, 1); }, "has no axis -3");
}

// `x.rows(0, 1) = y` and `parameter->value() = y` would change nothing.
static_assert(!std::is_assignable_v<Array, Array> && std::is_assignable_v<Array&, Array>);

TEST(Array, ViewsShareMemory) {
  with_runtime([](Runtime& runtime) {
    const Array x = counting(runtime, {3, 2});
    x.rows(1, 2).reshape({-1}) += full(runtime, {1}, 10);
    expect_array(x, {3, 2}, {0, 1, 12, 13, 4, 5});
    x.rows(1, 3).assign(x.rows(0, 2));
    expect_array(x, {3, 2}, {0, 1, 0, 1, 12, 13});
    expect_rejected([&] { x.rows(2, 4); }, "no rows from 2 to 4");
    expect_rejected([&] { x.reshape({4, -1}); }, "cannot make (4, -1)");
  });
}

TEST(Array, MovesIntegersBetweenDevices) {
  with_runtime([](Runtime& runtime) {
    const std::vector<int64_t> values = {-1, int64_t{1} << 40};
    const Array on_host = Array::from_vector(runtime, values, {2}, Device::host());
    const Array moved =
        on_host.copy_to(Device::gpu(runtime.gpu_count() - 1)).copy_to(Device::gpu());
    EXPECT_EQ(moved.to_vector<int64_t>(), values);
    expect_rejected([&] { moved.to_vector(); }, "cannot read an array of int64 (2) as float32");
    expect_rejected([&] { cast(on_host, DType::kFloat32); }, "only on a GPU");
    expect_rejected([&] { concat({moved, on_host}, 0); }, "are on gpu(0) and the host");
    expect_rejected([&] { moved.copy_to(Device::gpu(99)); }, "there is no gpu(99)");
  });
}

TEST(Array, MayBeEmpty) {
  with_runtime([](Runtime& runtime) {
    const Array none = zeros(runtime, {0, 3});
    expect_array(relu(none + none).copy(), {0, 3}, {});
    expect_array(sum(none, {0}), {3}, {0, 0, 0});
    expect_array(dot(none, none, true), {3, 3}, Floats(9, 0));
    expect_array(broadcast_to(Array::from_vector(runtime, {1, 2, 3}, {1, 3}), {0, 3}), {0, 3}, {});
  });
}

TEST(Array, SaysWhenItIsUndefinedOrHasOutlivedItsRuntime) {
  expect_rejected([] { Array() + 1; }, "undefined");
  explore({.runs = 2}, [] {
    Array orphan;
    {
      Runtime runtime;
      orphan = zeros(runtime, {0});
    }
    expect_rejected([&] { orphan + 1; }, "outlived its runtime");
  });
}

TEST(Autograd, SumsOverPathsAndStopsAtDetach) {
  with_runtime([](Runtime& runtime) {
    Array x = counting(runtime, {3});
    x.attach_gradient();
    expect_array(x.gradient(), {3}, {0, 0, 0});
    const Recording recording;
    const Array y = x * x + x.detach() * 100 + x.copy_to(Device::host()).copy_to(Device::gpu());
    backward(y, {.head_gradients = {full(runtime, {3}, 2)}, .keep_records = true});
    expect_array(x.gradient(), {3}, {2, 6, 10});
    backward(y);
    expect_array(x.gradient(), {3}, {1, 3, 5});
    expect_rejected([&] { backward(y); }, "keep_records");
  });
}

TEST(Autograd, GradientsDoNotShareMemory) {
  with_runtime([](Runtime& runtime) {
    Array a = zeros(runtime, {1});
    Array b = zeros(runtime, {1});
    a.attach_gradient();
    b.attach_gradient();
    {
      const Recording recording;
      backward(a + b);
    }
    a.gradient() += a.gradient();
    expect_array(b.gradient(), {1}, {1});
  });
}

TEST(Autograd, NoticesAChangeInPlace) {
  with_runtime([](Runtime& runtime) {
    Array x = counting(runtime, {2});
    const Array factor = counting(runtime, {2});
    x.attach_gradient();
    const Recording recording;
    const Array y = x * factor;
    expect_rejected([&] { x += factor; }, "cannot be recorded");
    factor += factor;
    expect_rejected([&] { backward(y); }, "changed in place");
    expect_rejected([&] { backward(factor); }, "not computed, while recording");
  });
}

TEST(Autograd, ALongChainDoesNotOverflowTheStack) {
  with_runtime(
      [](Runtime& runtime) {
        Array x = zeros(runtime, {1});
        x.attach_gradient();
        const Recording recording;
        Array y = x;
        for (int link = 0; link < 20'000; ++link) y = y.reshape({1});
        backward(y, {.keep_records = true});
        expect_array(x.gradient(), {1}, {1});
      },
      1);
}

TEST(CustomOperator, MistakesOfUserCodeReachTheWait) {
  with_runtime(
      [](Runtime& runtime) {
        const Array x = counting(runtime, {2});
        const auto failure = [&](const std::function<Arrays(const Arrays&)>& code) {
          return error_of<std::exception>([&] { through(code, x).wait(); });
        };
        EXPECT_EQ(failure([](const Arrays&) -> Arrays { throw std::logic_error("mine"); }), "mine");
        expect_text(failure([](const Arrays& in) { return Arrays{sum(in[0])}; }),
                    "result 0 of user_code should be float32 (2), and is float32 (1)");
        expect_text(failure([](const Arrays& in) { return Arrays{in[0] += in[0]}; }),
                    "cannot change its inputs");
        expect_array(x, {2}, {0, 1});
      },
      20);
}

TEST(CustomOperator, ItsInputsExpireWhenItReturns) {
  with_runtime([](Runtime& runtime) {
    Array kept;
    through([&](const Arrays& in) { return Arrays{kept = in[0]}; }, zeros(runtime, {1})).wait();
    runtime.wait_all();
    expect_rejected([&] { kept + 1; }, "was lent to a user-defined operator");
  });
}

}  // namespace
}  // namespace heddle::runtime
