// Dates and their text. The forms without `_r` return one buffer that all threads share.
#include <array>
#include <ctime>

#include "sim/abi/libc/accesses.hpp"

using namespace heddle::sim;
using libc::Accesses;
using libc::pointer;

// The C library's own buffers have no symbols, so the results are handed out in these. Reports show
// their names.
constinit tm result_of_localtime_and_gmtime = {};
constinit std::array<char, 128> result_of_ctime_and_asctime = {};

namespace {

// The members that a date given to the C library must have. mktime fills in the others.
void reads_date(Accesses call, long date) {
  call.read(pointer(date), offsetof(tm, tm_wday));
}

void splits_time(Accesses call, long time, long date) {
  call.read(pointer(time), sizeof(time_t));
  if (date != 0) call.write(pointer(date), sizeof(tm));
}

long share_date(Accesses call, long time, long date) {
  if (date == 0) return 0;
  const auto shared = reinterpret_cast<long>(&result_of_localtime_and_gmtime);
  splits_time(call, time, shared);
  result_of_localtime_and_gmtime = *pointer<tm>(date);
  return shared;
}

long share_text(Accesses call, long text) {
  if (text == 0) return 0;
  char* shared = result_of_ctime_and_asctime.data();
  REAL(strncpy)(shared, pointer(text), result_of_ctime_and_asctime.size() - 1);
  call.write_string(shared);
  return reinterpret_cast<long>(shared);
}

// ctime is asctime of localtime, and changes the hidden state of both.
long share_both(Accesses call, long time) {
  const auto date = reinterpret_cast<long>(REAL(localtime)(pointer<time_t>(time)));
  if (share_date(call, time, date) == 0) return 0;
  return share_text(call, reinterpret_cast<long>(REAL(asctime)(pointer<tm>(date))));
}

void formats_date(Accesses call, const libc::Words& words, long length) {
  call.read_string(pointer(words[2]));
  if (words[3] != 0) reads_date(call, words[3]);
  if (length != 0) call.write(pointer(words[0]), length + 1);
}

}  // namespace

// clang-format off
FORWARD(localtime, return share_date({CALLER}, words[0], real()))
FORWARD(gmtime, return share_date({CALLER}, words[0], real()))
FORWARD(asctime, reads_date({CALLER}, words[0]); return share_text({CALLER}, real()))
FORWARD(ctime, return share_both({CALLER}, words[0]))

AFTER_REAL(localtime_r, splits_time(call, words[0], result))
AFTER_REAL(gmtime_r, splits_time(call, words[0], result))
AFTER_REAL(asctime_r, reads_date(call, words[0]); if (result != 0) call.write_string(pointer(result)))
AFTER_REAL(ctime_r, splits_time(call, words[0], 0);
                    if (result != 0) call.write_string(pointer(result)))

BEFORE_REAL(mktime, call.write(pointer(words[0]), sizeof(tm)))
BEFORE_REAL(timelocal, call.write(pointer(words[0]), sizeof(tm)))
BEFORE_REAL(timegm, call.write(pointer(words[0]), sizeof(tm)))

AFTER_REAL(strftime, formats_date(call, words, result))
AFTER_REAL(strftime_l, formats_date(call, words, result))
AFTER_REAL(strptime, call.read_string(pointer(words[1]));
                     if (result != 0) call.read(pointer(words[0]), result - words[0]);
                     if (result != 0) call.write(pointer(words[2]), offsetof(tm, tm_wday)))
// clang-format on
