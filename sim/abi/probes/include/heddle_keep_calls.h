/* gcc expands a copy or fill of a known size into plain moves after it has added the probes, so
 * nothing would see it. probes.specs turns that off for memcpy and its kin. This header, which the
 * specs put before each source file, does the same where the C++ library and _FORTIFY_SOURCE ask
 * for the built-in forms by name. The functions called are the C library's own. */
#if !defined(HEDDLE_KEEP_CALLS_H) && !defined(__ASSEMBLER__)
#define HEDDLE_KEEP_CALLS_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

#define HEDDLE_SIZE __SIZE_TYPE__
#define HEDDLE_LIST __builtin_va_list
#define HEDDLE_CALL(result, name, parameters) \
  extern result heddle_call_##name parameters __asm__(#name) __attribute__((__nothrow__, __leaf__));

HEDDLE_CALL(void*, memcpy, (void*, const void*, HEDDLE_SIZE))
HEDDLE_CALL(void*, memmove, (void*, const void*, HEDDLE_SIZE))
HEDDLE_CALL(void*, memset, (void*, int, HEDDLE_SIZE))
HEDDLE_CALL(void*, __memcpy_chk, (void*, const void*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(void*, __memmove_chk, (void*, const void*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(void*, __mempcpy_chk, (void*, const void*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(void*, __memset_chk, (void*, int, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(char*, __strcpy_chk, (char*, const char*, HEDDLE_SIZE))
HEDDLE_CALL(char*, __stpcpy_chk, (char*, const char*, HEDDLE_SIZE))
HEDDLE_CALL(char*, __strcat_chk, (char*, const char*, HEDDLE_SIZE))
HEDDLE_CALL(char*, __strncpy_chk, (char*, const char*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(char*, __stpncpy_chk, (char*, const char*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(char*, __strncat_chk, (char*, const char*, HEDDLE_SIZE, HEDDLE_SIZE))
HEDDLE_CALL(int, __sprintf_chk, (char*, int, HEDDLE_SIZE, const char*, ...))
HEDDLE_CALL(int, __vsprintf_chk, (char*, int, HEDDLE_SIZE, const char*, HEDDLE_LIST))
HEDDLE_CALL(int, __snprintf_chk, (char*, HEDDLE_SIZE, int, HEDDLE_SIZE, const char*, ...))
HEDDLE_CALL(int, __vsnprintf_chk, (char*, HEDDLE_SIZE, int, HEDDLE_SIZE, const char*, HEDDLE_LIST))

#undef HEDDLE_CALL
#undef HEDDLE_LIST
#undef HEDDLE_SIZE

#ifdef __cplusplus
}
#endif

/* With parameters, so that __has_builtin still finds the names. */
#define __builtin_memcpy(...) heddle_call_memcpy(__VA_ARGS__)
#define __builtin_memmove(...) heddle_call_memmove(__VA_ARGS__)
#define __builtin_memset(...) heddle_call_memset(__VA_ARGS__)
#define __builtin___memcpy_chk(...) heddle_call___memcpy_chk(__VA_ARGS__)
#define __builtin___memmove_chk(...) heddle_call___memmove_chk(__VA_ARGS__)
#define __builtin___mempcpy_chk(...) heddle_call___mempcpy_chk(__VA_ARGS__)
#define __builtin___memset_chk(...) heddle_call___memset_chk(__VA_ARGS__)
#define __builtin___strcpy_chk(...) heddle_call___strcpy_chk(__VA_ARGS__)
#define __builtin___stpcpy_chk(...) heddle_call___stpcpy_chk(__VA_ARGS__)
#define __builtin___strcat_chk(...) heddle_call___strcat_chk(__VA_ARGS__)
#define __builtin___strncpy_chk(...) heddle_call___strncpy_chk(__VA_ARGS__)
#define __builtin___stpncpy_chk(...) heddle_call___stpncpy_chk(__VA_ARGS__)
#define __builtin___strncat_chk(...) heddle_call___strncat_chk(__VA_ARGS__)
#define __builtin___sprintf_chk(...) heddle_call___sprintf_chk(__VA_ARGS__)
#define __builtin___vsprintf_chk(...) heddle_call___vsprintf_chk(__VA_ARGS__)
#define __builtin___snprintf_chk(...) heddle_call___snprintf_chk(__VA_ARGS__)
#define __builtin___vsnprintf_chk(...) heddle_call___vsnprintf_chk(__VA_ARGS__)

#endif
