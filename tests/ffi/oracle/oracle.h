/* What the generated C and the runner share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Every function of the generated file has this convention: gcc is slow to switch between two. */
#ifdef ORACLE_WIN64
#define ORACLE_ABI __attribute__((ms_abi))
#else
#define ORACLE_ABI
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct OracleType {
    size_t size;
    void(ORACLE_ABI* clear_padding)(void* value); /* null for a scalar */
};

struct OracleCase {
    const char* signature;
    /* Gives each argument to `oracle_receive`, and returns the value at `oracle_result`. */
    void* callee;
    /* Calls `function` with the values at `arguments`, and gives its result to `oracle_receive`. */
    void(ORACLE_ABI* call)(void* function, void* const* arguments);
    const struct OracleType* const* types; /* the result's, then the parameters', then null */
};

extern const struct OracleCase oracle_cases[];
extern const size_t oracle_case_count;

extern void* oracle_result;
ORACLE_ABI void oracle_receive(const void* value, size_t size);
/* For integers narrower than `int`, whose extension the other side may rely on. */
ORACLE_ABI void oracle_receive_widened(int32_t value, size_t size, int is_signed);

#ifdef __cplusplus
}
#endif
