// cp.async, and the commits and waits of all copies. The thread that asks moves the bytes at once,
// with plain loads and stores. Commits and waits matter only to checks/copies.hpp.
#include "sim/ptx/decode/opcodes/cluster.hpp"

namespace heddle::sim::ptx {
namespace {

// Returns whether the statement commits or waits.
bool decode_group(Decoder& decoder, CopyKind kind) {
  const bool is_all = decoder.take(".wait_all");
  const bool commits = is_all || decoder.take(".commit_group");
  const bool waits = is_all || decoder.take(".wait_group");
  if (commits) decoder.emit({.op = Op::kCommitCopies, .copies = kind}, {}, {});
  if (waits) {
    const bool only_reads = kind != CopyKind::kSmall && decoder.take(".read");
    const Operand newest = is_all ? decoder.constant(0, kU32) : decoder.input(0, kU32);
    decoder.emit({.op = Op::kWaitForCopies, .copies = kind, .only_reads = only_reads}, {},
                 {newest});
  }
  return commits || waits;
}

// Part of a cp.async. What is not loaded is stored as zeros.
struct CopyPiece {
  uint32_t skip = 0;
  Type type;
  uint8_t count = 1;
  Operand loads;   // The guard of its load, if that has one.
  Operand stores;  // The guard of its store.
};

void emit_piece(Decoder& decoder, Cache cache, const CopyPiece& piece) {
  std::vector<Operand> values(piece.count);
  for (Operand& value : values) {
    value = decoder.temporary(piece.type);
    decoder.move(value, decoder.constant(0, piece.type), piece.type);
  }
  const MemoryUse load{.space = Space::kGlobal,
                       .elements = piece.count,
                       .reads = true,
                       .cache = cache,
                       .copy = CopyKind::kSmall};
  const MemoryUse store{
      .space = Space::kShared, .elements = piece.count, .writes = true, .copy = CopyKind::kSmall};
  emit_access(decoder, decoder.term(1), piece.skip, load, piece.type, values).guard = piece.loads;
  emit_access(decoder, decoder.term(0), piece.skip, store, piece.type, values).guard = piece.stores;
}

// For a copy of `bytes`, of which only the first `given` come from the source.
void emit_partial_copy(Decoder& decoder, Cache cache, uint32_t bytes, Operand given) {
  const auto gives = [&](uint32_t least, uint32_t most) {
    const Operand result = decoder.temporary(kPred);
    decoder.emit({Op::kIsWithin, kU32}, {result},
                 {given, decoder.constant(least, kU32), decoder.constant(most, kU32)});
    return result;
  };
  const Operand some = gives(1, bytes - 1);
  emit_piece(decoder, cache,
             {0, kU32, static_cast<uint8_t>(bytes / 4), gives(bytes, UINT32_MAX), some.inverted()});
  for (uint32_t skip = 0; skip < bytes; ++skip) {
    emit_piece(decoder, cache, {skip, {Family::kBits, 1}, 1, gives(skip + 1, bytes - 1), some});
  }
}

// `cp.async [to], [from], bytes`, then perhaps how many bytes the source gives or whether to ignore
// it, then perhaps a cache policy.
void decode_small_copy(Decoder& decoder) {
  Decoder::require(decoder.take(".global") && decoder.take_space() == Space::kShared);
  const bool has_policy = decoder.has(".L2::cache_hint") && decoder.term_count() > 3 &&
                          decoder.storage(decoder.term(decoder.term_count() - 1)) == Storage::kWide;
  const Cache cache = take_cache(decoder);
  const uint64_t bytes = decoder.term(2).value;
  Decoder::require(bytes == 4 || bytes == 8 || bytes == 16);
  const Term& given = decoder.term(decoder.term_count() > (has_policy ? 4 : 3) ? 3 : 2);
  CopyPiece whole{.type = kU32, .count = static_cast<uint8_t>(bytes / 4)};
  if (decoder.storage(given) == Storage::kPredicate) {
    whole.loads = decoder.input(given, kPred).inverted();
  } else if (!given.is_number() || given.value != bytes) {
    return emit_partial_copy(decoder, cache, bytes, decoder.input(given, kU32));
  }
  emit_piece(decoder, cache, whole);
}

}  // namespace

void decode_asynchronous_copy(Decoder& decoder) {
  Decoder::require(decoder.take(".async"));
  if (decoder.take(".bulk")) {
    if (decode_group(decoder, CopyKind::kBulkToGlobal)) return;
    return decode_bulk_copy(decoder, decoder.take(".reduce"));
  }
  if (decoder.take(".mbarrier")) return decode_arrival_of_copies(decoder);
  if (!decode_group(decoder, CopyKind::kSmall)) decode_small_copy(decoder);
}

}  // namespace heddle::sim::ptx
