/* Before C++20, std::string's code is taken ready-made from libstdc++.so, where it has no probes.
 * This has the compiler instantiate it instead, as _GLIBCXX_ASSERTIONS does, with no other effect.
 */
#include_next <bits/c++config.h>

#if defined(_GLIBCXX_EXTERN_TEMPLATE) && _GLIBCXX_EXTERN_TEMPLATE > 0
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1
#endif
