// Defines HEDDLE_ADDRESS_SANITIZER, and declares that sanitizer's interface, in builds that have
// it. Only tests that start no process are built so: the preloaded simulator replaces malloc
// itself.
#pragma once

#if defined(__SANITIZE_ADDRESS__)
#define HEDDLE_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HEDDLE_ADDRESS_SANITIZER
#endif
#endif

#ifdef HEDDLE_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
#endif
