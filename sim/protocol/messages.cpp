#include "sim/protocol/messages.hpp"

#include "sim/protocol/fields.hpp"
#include "sim/protocol/timeline_fields.hpp"

namespace heddle::sim {

void fields(auto& field, Settings& settings) {
  field("device_memory", settings.device_memory);
  field("devices", settings.devices);
  field("cpus", settings.cpus);
  field("fail_allocations", settings.fail_allocations);
  field("documented_rules", settings.documented_rules);
  field("footprint", settings.footprint);
  field("fitting", settings.fitting);
  field("keep_going", settings.keep_going);
  field("ignored_kinds", settings.ignored_kinds);
  field("max_steps", settings.max_steps);
  field("max_polls", settings.max_polls);
}

void fields(auto& field, Job& job) {
  field("settings", job.settings);
  field("strategy", job.strategy);
  field("preemption_bound", job.preemption_bound);
  field("seed", job.seed);
  field("shrink", job.shrink);
  field("fork", job.fork);
  field("has_suppressions", job.has_suppressions);
  field("runs", job.runs);
  field("worker", job.worker);
  field("workers", job.workers);
  field("shard", job.shard);
  field("shards", job.shards);
  field("seconds", job.seconds);
  field("single", job.single);
  field("script", job.script);
  field("expected_steps", job.expected_steps);
  field("debug", job.debug);
  field("timeline", job.timeline);
  field("capture_output", job.capture_output);
  field("last_words", job.last_words);
  field("hides_errors", job.hides_errors);
  field("private_folder", job.private_folder);
}

void fields(auto& field, Statistics& statistics) {
  field("threads", statistics.threads);
  field("streams", statistics.streams);
  field("launches", statistics.launches);
  field("device_accesses", statistics.device_accesses);
  field("steps", statistics.steps);
  field("peak_device_bytes", statistics.peak_device_bytes);
  field("host_probes", statistics.host_probes);
}

void fields(auto& field, Failure& failure) {
  field("execution", failure.execution);
  field("findings", failure.findings);
  field("script", failure.script);
  field("preemptions", failure.preemptions);
  field("final", failure.final);
  field("steps", failure.steps);
}

void fields(auto& field, Message& message) {
  field("type", message.type);
  field("text", message.text);
  field("failure", message.failure);
  field("question", message.question);
  field("timeline", message.timeline);
  field("executions", message.executions);
  field("statistics", message.statistics);
  field("assumptions", message.assumptions);
}

std::string encode(const Job& job) {
  return json::print(json::encode(job), -1);
}

std::string encode(const Message& message) {
  return json::print(json::encode(message), -1);
}

Job decode_job(const std::string& line) {
  Job job;
  json::decode(json::parse(line), job);
  return job;
}

Message decode_message(const std::string& line) {
  Message message;
  json::decode(json::parse(line), message);
  return message;
}

}  // namespace heddle::sim
