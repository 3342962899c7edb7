// What Heddle::sim calls in the simulator. Tests keep the copy of Heddle::sim that they were linked
// with, so these signatures must not change.
#pragma once

extern "C" {

// `options` are those of `heddle check`, one a line. Returns the JSON report, which is good until
// the next call.
const char* heddle_hook_explore(const char* options, void (*body)(const void*),
                                const void* context);

// These end the body's execution with a finding, and do not return. The first is heddle::fail. The
// second takes the name of a cause, and is for what the test framework reports inside the body.
void heddle_hook_fail(const char* message, const char* file, int line);
void heddle_hook_end_body(const char* cause, const char* message, const char* file, int line);
}
