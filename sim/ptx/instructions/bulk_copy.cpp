// cp.async.bulk, without tensors. The thread that asks makes the copy at once, in a loop of plain
// loads and stores, and then tells the barrier. So there is nothing to commit or to wait for.
#include "sim/ptx/instructions/lanewise.hpp"
#include "sim/ptx/instructions/memory_barrier.hpp"
#include "sim/ptx/instructions/table.hpp"

namespace heddle::sim::ptx {
namespace {

constexpr uint32_t kBulkStep = 16;  // Sizes and addresses are multiples of it.

bool has_more(uint64_t done, uint32_t bytes) {
  return done < bytes;
}

Decoder::Pointer advanced(Decoder& decoder, Decoder::Pointer pointer, Operand done) {
  const Type type = pointer.space == Space::kShared ? kU32 : kU64;
  const Operand distance = decoder.temporary(type);
  const Operand sum = decoder.temporary(type);
  decoder.move(distance, done, type);
  decoder.emit(add_handler(storage_of(type)), {sum}, {pointer.base, distance}).mode.type = type;
  pointer.base = sum;
  return pointer;
}

void emit_copy_loop(Decoder& decoder, const Decoder::Pointer& to, const Decoder::Pointer& from,
                    Operand bytes) {
  const Operand done = decoder.temporary(kU64);
  const Operand more = decoder.temporary(kPred);
  std::vector<Operand> words(kBulkStep / 4);
  for (Operand& word : words) word = decoder.temporary(kU32);
  const auto count = static_cast<uint8_t>(words.size());

  decoder.move(done, decoder.constant(0, kU64), kU64);
  const size_t top = decoder.next_instruction();
  decoder.emit(lanewise<has_more>(), {more}, {done, bytes});
  emit_access(decoder, advanced(decoder, from, done), {from.space, count, true}, kU32, words)
      .guard = more;
  emit_access(decoder, advanced(decoder, to, done), {to.space, count, false, true}, kU32, words)
      .guard = more;
  decoder.emit(add_handler(Storage::kWide), {done}, {done, decoder.constant(kBulkStep, kU64)})
      .mode.type = kU64;
  decoder.branch_back(top).guard = more;
}

}  // namespace

void decode_bulk_copy(Decoder& decoder) {
  if (decoder.take_one({".commit_group", ".wait_group"})) return void(decoder.take(".read"));
  decoder.ignore_prefixed(".L2");
  Decoder::require(decoder.take(".global"));
  if (decoder.take(".prefetch")) return;
  const bool to_shared = decoder.need_one({".bulk_group", ".mbarrier::complete_tx::bytes"}) == 1;
  Decoder::require(decoder.take_space() == Space::kShared);
  const Operand bytes = decoder.input(2, kU32);
  emit_copy_loop(
      decoder, decoder.address(decoder.term(0), to_shared ? Space::kShared : Space::kGlobal),
      decoder.address(decoder.term(1), to_shared ? Space::kGlobal : Space::kShared), bytes);
  if (to_shared) emit_bytes_arrived(decoder, decoder.term(3), bytes);
}

}  // namespace heddle::sim::ptx
