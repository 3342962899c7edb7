// Streams and events, in process: what orders their work, and what is found when nothing does.
#include <array>

#include "sim/device/host_functions.hpp"
#include "sim/device/kernels.hpp"
#include "tests/sim/device/support.hpp"

namespace heddle::sim::device {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

TEST(Streams, RunTheirWorkInOrderAndInterleaveWithOthers) {
  const auto logs = logs_of([](std::string& log) {
    Stream& first = new_stream();
    Stream& second = new_stream();
    log_on(first, log, 'a');
    log_on(first, log, 'b');
    log_on(second, log, 'x');
  });
  EXPECT_THAT(logs, ElementsAre("abx", "axb", "xab"));
}

TEST(Streams, FinishTheirWorkAfterTheyAreDestroyed) {
  expect_to_pass([] {
    const DeviceWord word;
    Stream& stream = new_stream();
    word.write_on(stream, 7);
    must([&] { destroy_stream(stream.handle<cudaStream_t>()); });
    synchronize_all();
    EXPECT_EQ(word.read_on(new_stream()), 7);
  });
}

TEST(Streams, ReportTheUseOfADestroyedHandle) {
  cudaStream_t handle = nullptr;
  const Execution execution = test::run([&] {
    handle = new_stream().handle<cudaStream_t>();
    must([&] { destroy_stream(handle); });
    status_of([&] { stream_named(handle); });
  });
  ASSERT_THAT(causes_of(execution), ElementsAre(name_of(Cause::kDestroyedHandle)));
  const RecordedFinding& finding = execution.findings[0];
  EXPECT_EQ(finding.object.type, Object::Type::kHandle);
  EXPECT_EQ(finding.object.address, reinterpret_cast<Address>(handle));
  EXPECT_EQ(finding.parties.at(1).role, Role::kFreed);
}

TEST(Events, OrderOnlyTheWorkBeforeTheirRecord) {
  const auto logs = logs_of([](std::string& log) {
    Stream& first = new_stream();
    Stream& second = new_stream();
    log_on(first, log, 'a');
    order(first, second);
    log_on(first, log, 'b');
    log_on(second, log, 'x');
  });
  EXPECT_THAT(logs, ElementsAre("abx", "axb"));
}

TEST(Events, AWaitBindsToTheRecordThatIsThereWhenItIsCalled) {
  expect_always(Cause::kDeviceRace, [] {
    const DeviceWord word;
    Stream& first = new_stream();
    Stream& second = new_stream();
    Event& event = new_event();
    must([&] { record_event(event, first); });
    must([&] { wait_for_event(second, event); });
    word.write_on(first, 1);
    must([&] { record_event(event, first); });
    word.write_on(second, 2);
  });
}

TEST(Events, AreReadyOnlyAfterTheWorkBeforeThem) {
  const auto logs = logs_of([](std::string& log) {
    Stream& stream = new_stream();
    Event& event = new_event();
    log_on(stream, log, 'a');
    must([&] { record_event(event, stream); });
    log += status_of([&] { return query_event(event); }) == cudaSuccess ? '+' : '-';
  });
  EXPECT_THAT(logs, ElementsAre("-a", "a+", "a-"));
}

// The logs of work on a stream that `pick` gives, then on the legacy stream, then on the first.
std::set<std::string> logs_around_legacy_work(const std::function<Stream&()>& pick) {
  return logs_of([&](std::string& log) {
    Stream& stream = pick();
    log_on(stream, log, 'a');
    log_on(stream_named(nullptr), log, 'L');
    log_on(stream, log, 'b');
  });
}

TEST(DefaultStreams, TheLegacyOneIsABarrierForBlockingStreams) {
  EXPECT_THAT(logs_around_legacy_work([]() -> Stream& { return new_stream(cudaStreamDefault); }),
              ElementsAre("aLb"));
  EXPECT_THAT(
      logs_around_legacy_work([]() -> Stream& { return stream_named(cudaStreamPerThread); }),
      ElementsAre("aLb"));
}

TEST(DefaultStreams, TheLegacyOneDoesNotOrderANonBlockingStream) {
  EXPECT_THAT(logs_around_legacy_work([]() -> Stream& { return new_stream(); }),
              ElementsAre("Lab", "aLb", "abL"));
}

TEST(DefaultStreams, EachThreadHasItsOwn) {
  expect_always(Cause::kDeviceRace, [] {
    const DeviceWord word;
    test::join(test::start_thread([&] { word.write_on(stream_named(cudaStreamPerThread), 1); }));
    word.write_on(stream_named(cudaStreamPerThread), 2);
  });
}

TEST(Waits, ForAStreamCoverOnlyThatStream) {
  const auto logs = logs_of([](std::string& log) {
    Stream& first = new_stream();
    log_on(first, log, 'a');
    log_on(new_stream(), log, 'x');
    synchronize(first);
    log += '|';
  });
  EXPECT_THAT(logs, ElementsAre("ax|", "a|x", "xa|"));
}

TEST(Waits, OrderWhatTheThreadEnqueuesNext) {
  const std::array<std::function<void(Stream&)>, 3> waits = {
      synchronize, [](Stream&) { synchronize_all(); },
      [](Stream& stream) {
        while (status_of([&] { return query_stream(stream); }) == cudaErrorNotReady) {
        }
      }};
  for (const auto& wait : waits) {
    expect_to_pass([&] {
      const DeviceWord word;
      Stream& writer = new_stream();
      word.write_on(writer, 5);
      wait(writer);
      EXPECT_EQ(word.read_on(new_stream()), 5);
    });
  }
}

TEST(Waits, ReturnAFaultOfTheDeviceWhoseLaterWorkIsDropped) {
  std::string log;
  const Execution execution = test::run([&] {
    Stream& stream = new_stream();
    must([&] {
      enqueue(stream, work_of_call([](Stream& runner) {
                runner.device().failure = cudaErrorIllegalAddress;
                return Progress::kDone;
              }));
      enqueue(stream, logging_work(log, 'a'));
    });
    EXPECT_EQ(status_of([&] { synchronize_stream(stream); }), cudaErrorIllegalAddress);
    EXPECT_EQ(status_of([] {}), cudaErrorIllegalAddress);
    log += '|';
  });
  EXPECT_THAT(causes_of(execution), IsEmpty());
  EXPECT_EQ(log, "|");
}

// The main thread waits for one stream, which waits for another, whose host function joins a thread
// that waits for the first.
TEST(Deadlocks, NameWhomEachStreamAndThreadAwaits) {
  AgentId main{};
  AgentId first{};
  AgentId second{};
  AgentId callback{};
  const Execution execution = test::run([&] {
    Stream& blocked = new_stream();
    Stream& waiting = new_stream();
    main = scheduler().current().id();
    first = blocked.id();
    second = waiting.id();
    pthread_t other = 0;
    must([&] {
      add_callback(blocked, [&](cudaError_t) {
        const SimulatorScope scope;
        callback = scheduler().current().id();
        test::join(other);
      });
    });
    order(blocked, waiting);
    other = test::start_thread([&] { synchronize(waiting); });
    synchronize(waiting);
  });
  ASSERT_EQ(execution.findings.size(), 1);
  EXPECT_EQ(execution.findings[0].kind(), Kind::kDeadlock);
  std::map<AgentId, std::vector<AgentId>> awaited;
  for (const Party& party : execution.findings[0].parties) {
    if (party.role == Role::kWaits) awaited[party.agent.value()] = party.awaited;
  }
  EXPECT_THAT(awaited[main], ElementsAre(second));
  EXPECT_THAT(awaited[second], ElementsAre(first));
  EXPECT_THAT(awaited[first], ElementsAre(callback));
}

TEST(Races, NameBothStreamsAndTheBlock) {
  AgentId first{};
  AgentId second{};
  Address block = 0;
  explore(
      [&] {
        const DeviceWord word;
        Stream& writer = new_stream();
        Stream& reader = new_stream();
        first = writer.id();
        second = reader.id();
        block = reinterpret_cast<Address>(word.pointer());
        word.write_on(writer, 1);
        word.read_on(reader);
      },
      [&](const Execution& execution) {
        ASSERT_THAT(causes_of(execution), ElementsAre(name_of(Cause::kDeviceRace)));
        const RecordedFinding& race = execution.findings[0];
        ASSERT_EQ(race.parties.size(), 3);
        EXPECT_EQ(race.parties[0].agent, second);
        EXPECT_EQ(race.parties[0].access, Access::kRead);
        EXPECT_EQ(race.parties[1].agent, first);
        EXPECT_EQ(race.parties[1].access, Access::kWrite);
        EXPECT_EQ(race.parties[2].role, Role::kCreated);
        EXPECT_EQ(race.object.address, block);
      });
}

TEST(Races, AreMendedByAnEvent) {
  expect_to_pass([] {
    const DeviceWord word;
    Stream& writer = new_stream();
    Stream& reader = new_stream();
    word.write_on(writer, 1);
    order(writer, reader);
    EXPECT_EQ(word.read_on(reader), 1);
  });
}

// The first threads of two warps store different values in one word, at lines 10 and 20.
constexpr const char* kRacyKernel = R"(
.version 8.0
.target sm_80
.address_size 64
.file 1 "racy.cu"
.visible .entry racy(.param .u64 word) {
  .reg .pred %p<2>;
  .reg .b32 %r<2>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [word];
  mov.u32 %r1, %tid.x;
  setp.eq.u32 %p1, %r1, 0;
  .loc 1 10 1
  @%p1 st.global.u32 [%rd1], 1;
  setp.eq.u32 %p1, %r1, 32;
  .loc 1 20 1
  @%p1 st.global.u32 [%rd1], 2;
  ret;
})";

TEST(Races, InsideAKernelNameItsStreamItsLaunchAndBothLines) {
  Epoch launched;
  const Execution execution = test::run(
      [&] {
        const DeviceWord word;
        Stream& stream = new_stream();
        word.write_on(stream, 0);
        synchronize(stream);
        launched = stream.epoch();
        must([&] {
          void* pointer = word.pointer();
          void* argument = &pointer;
          const Function& kernel = function_in(load_image(kRacyKernel), "racy");
          launch_kernel({kernel.handle<void*>(), 1, 64, 0, &argument}, stream);
        });
      },
      {.detailed = true});
  ASSERT_EQ(execution.findings.size(), 1);
  EXPECT_EQ(execution.findings[0].kind(), Kind::kRace);
  std::set<int> lines;
  for (const Party& party : execution.findings[0].parties) {
    EXPECT_EQ(party.agent, launched.agent);
    EXPECT_EQ(party.when, launched);
    EXPECT_EQ(party.access, Access::kWrite);
    lines.insert(party.place.stack.at(0).line);
  }
  EXPECT_THAT(lines, ElementsAre(10, 20));
}

TEST(Worlds, TheSecondHasNothingOfTheFirst) {
  struct Seen {
    cudaStream_t stream = nullptr;
    void* memory = nullptr;
    uint64_t used = 0;
    size_t devices = 0;
    std::byte first_byte{};
  };
  const auto leave_things_behind = [](int devices) {
    Seen seen;
    const auto body = [&] {
      seen.devices = machine().devices.size();
      seen.used = machine().memory.used_bytes(0);
      const DeviceWord word;
      Stream& stream = new_stream();
      seen.stream = stream.handle<cudaStream_t>();
      seen.memory = word.pointer();
      Allocation& allocation = *machine().memory.find(reinterpret_cast<Address>(word.pointer()));
      seen.first_byte = *allocation.bytes(allocation.range);
      word.write_on(stream, 0xff);
      word.write_on(new_stream(), 0xff);
    };
    EXPECT_THAT(causes_of(test::run(body, {.settings = {.devices = devices}})),
                Contains(name_of(Cause::kDeviceRace)));
    return seen;
  };
  const Seen first = leave_things_behind(1);
  const Seen second = leave_things_behind(3);
  EXPECT_EQ(second.devices, 3);
  EXPECT_EQ(second.stream, first.stream);
  EXPECT_EQ(second.memory, first.memory);
  EXPECT_EQ(second.used, 0);
  EXPECT_EQ(second.first_byte, std::byte{0});
}

}  // namespace
}  // namespace heddle::sim::device
