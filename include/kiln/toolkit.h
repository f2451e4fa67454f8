#ifndef KILN_TOOLKIT_H
#define KILN_TOOLKIT_H

/* The machine-code toolkit for C and other languages: <kiln/assembler.hpp>, <kiln/disassembler.hpp> and
 * <kiln/bench.hpp> say more about each part. It needs no .NET. Text is UTF-8. In a struct of options, zero is the
 * default, and `size` is its sizeof. Each result is one block, which its `_free` releases with all that it points to.
 */

#include <kiln/error.h>

/* Assembling */

enum {
    KILN_X86_DEFAULT_ABI, /* The one that the parsed text was written for, if it shows one; else the host's. */
    KILN_X86_SYSV,
    KILN_X86_WIN64
};

/* KILN_X86_mov, KILN_X86_add, KILN_X86_xor_ and so on. */
enum {
#define KILN_OP(name) KILN_X86_##name,
#include <kiln/x86/mnemonics.def>
#undef KILN_OP
    KILN_X86_MNEMONIC_COUNT
};

enum { KILN_X86_LOCK = 1, KILN_X86_REP = 2, KILN_X86_REPNE = 4 };

/* `kind` is a `kiln::x86::RegisterKind`, and 0 for no register. */
typedef struct kiln_x86_register {
    uint8_t kind, number;
} kiln_x86_register;

/* No register if the name, in lower case, is not one. */
KILN_API kiln_x86_register kiln_x86_find_register(const char* name);

enum { KILN_X86_REGISTER = 1, KILN_X86_MEMORY, KILN_X86_IMMEDIATE, KILN_X86_LABEL, KILN_X86_ROUNDING };

typedef struct kiln_x86_operand {
    uint8_t kind;
    uint8_t scale;
    uint16_t bytes;        /* The size of memory; 0 to infer it. */
    kiln_x86_register reg; /* The register, or a memory operand's segment. */
    kiln_x86_register base, index, mask;
    bool zeroes, broadcasts;
    uint8_t lanes;
    int64_t value; /* An immediate, a displacement, or a `kiln::x86::Rounding`. */
    uint64_t label;
} kiln_x86_operand;

/* For one thread at a time. A call that fails leaves the code as it was. */
typedef struct kiln_x86_assembler kiln_x86_assembler;

KILN_API kiln_x86_assembler* kiln_x86_assembler_new(kiln_error** error);
KILN_API void kiln_x86_assembler_free(kiln_x86_assembler* assembler);

KILN_API bool kiln_x86_emit(kiln_x86_assembler* assembler, uint32_t prefixes, uint32_t mnemonic,
                            const kiln_x86_operand* operands, size_t count, kiln_error** error);
/* A label to bind later; never 0. */
KILN_API uint64_t kiln_x86_label(kiln_x86_assembler* assembler, kiln_error** error);
KILN_API bool kiln_x86_bind(kiln_x86_assembler* assembler, uint64_t label, kiln_error** error);
/* An integer or a label's address, in 1, 2, 4 or 8 bytes. */
KILN_API bool kiln_x86_value(kiln_x86_assembler* assembler, const kiln_x86_operand* value, size_t size,
                             kiln_error** error);
KILN_API bool kiln_x86_data(kiln_x86_assembler* assembler, const void* bytes, size_t size, kiln_error** error);
KILN_API bool kiln_x86_align(kiln_x86_assembler* assembler, size_t boundary, kiln_error** error);
KILN_API bool kiln_x86_parse(kiln_x86_assembler* assembler, const char* text, size_t length, kiln_error** error);
KILN_API bool kiln_x86_define(kiln_x86_assembler* assembler, const char* name, int64_t value, kiln_error** error);

typedef struct kiln_x86_bytes {
    const uint8_t* data;
    size_t count;
} kiln_x86_bytes;

/* The code as written, unchecked, to run at `address`. */
KILN_API kiln_x86_bytes* kiln_x86_to_bytes(const kiln_x86_assembler* assembler, uint64_t address, kiln_error** error);
KILN_API void kiln_x86_bytes_free(kiln_x86_bytes* bytes);

enum { KILN_X86_INTEGER, KILN_X86_FLOATING, KILN_X86_STRUCTURE };

/* How a parameter or a result is passed. Only a structure needs its size. */
typedef struct kiln_x86_shape {
    uint32_t kind, bytes;
} kiln_x86_shape;

typedef struct kiln_x86_function_options {
    size_t size;
    const kiln_x86_shape* parameters;
    size_t parameter_count;
    const char* name;
    const char* entry;
    kiln_x86_shape result;
    uint32_t abi;
    bool leave_registers; /* Adds no wrapper for the callee-saved registers that the code writes. */
    bool skip_processor_check;
} kiln_x86_function_options;

typedef struct kiln_x86_function {
    const void* address;      /* To call in its own convention. */
    const void* host_address; /* To call in the host's. */
    size_t code_size;
    uint32_t abi;
} kiln_x86_function;

KILN_API kiln_x86_function* kiln_x86_to_function(const kiln_x86_assembler* assembler,
                                                 const kiln_x86_function_options* options, kiln_error** error);
KILN_API void kiln_x86_function_free(kiln_x86_function* function);

/* Disassembling */

typedef struct kiln_x86_code {
    const uint8_t* bytes;
    size_t count;
    uint64_t address; /* Where the first byte runs. */
    bool is_32_bit;
    bool is_live; /* Its addresses are this process's, whose symbols then name them. */
} kiln_x86_code;

/* The function of this process that starts at `function`, if anything records where it ends. */
KILN_API bool kiln_x86_live_code(const void* function, kiln_x86_code* code, kiln_error** error);

enum { KILN_X86_ATT_SYNTAX = 1, KILN_X86_SHOW_BYTES = 2, KILN_X86_ADDRESS_LABELS = 4, KILN_X86_INLINE_NAMES = 8 };

typedef struct kiln_x86_instruction {
    uint64_t address;
    size_t length;
    const char* text;
    const char* comment;
} kiln_x86_instruction;

typedef struct kiln_x86_listing {
    const char* text;
    const kiln_x86_instruction* instructions;
    size_t count;
} kiln_x86_listing;

KILN_API kiln_x86_listing* kiln_x86_disassemble(const kiln_x86_code* code, uint32_t flags, kiln_error** error);
KILN_API void kiln_x86_listing_free(kiln_x86_listing* listing);

enum { KILN_X86_CALL, KILN_X86_JUMP, KILN_X86_INDIRECT_CALL, KILN_X86_INDIRECT_JUMP };

typedef struct kiln_x86_target {
    uint64_t address; /* For the indirect kinds, that of the pointer. */
    uint64_t from;
    const char* symbol;
    uint32_t kind;
} kiln_x86_target;

typedef struct kiln_x86_targets {
    const kiln_x86_target* items;
    size_t count;
} kiln_x86_targets;

/* The calls, and the jumps out of the code, that are reachable from its first byte. */
KILN_API kiln_x86_targets* kiln_x86_find_targets(const kiln_x86_code* code, kiln_error** error);
KILN_API void kiln_x86_targets_free(kiln_x86_targets* targets);

/* Measuring */

typedef struct kiln_bench_options {
    size_t size;
    double seconds;   /* The time to sample for; 0.5 by default. */
    double warmup;    /* The least time to warm up for. */
    double timeout;   /* The further time after which a snippet or a function hangs; 3 by default. */
    const char* init; /* Of a snippet. */
    uint32_t unroll;  /* Of a snippet. */
    bool unpinned;
} kiln_bench_options;

typedef struct kiln_bench_estimate {
    double value, low, high;
} kiln_bench_estimate;

typedef struct kiln_bench_result {
    kiln_bench_estimate cycles, ns;
    double allocated_bytes; /* Negative if they were not counted. */
    const double* samples;  /* In cycles, sorted. */
    size_t sample_count;
    const char* noise;  /* Why the result should not be trusted; empty if it can be. */
    const char* report; /* The estimates and a histogram, for a terminal. */
} kiln_bench_result;

/* These two run the code in a child process, so that a fault or a hang is an error. */
KILN_API kiln_bench_result* kiln_bench_snippet(const char* text, const kiln_bench_options* options, kiln_error** error);
KILN_API kiln_bench_result* kiln_bench_function(const kiln_x86_function* function, const int64_t* arguments,
                                                size_t count, const kiln_bench_options* options, kiln_error** error);

typedef struct kiln_bench_work {
    size_t size;
    /* Makes `count` calls of the subject, or with `is_empty` of an empty function. Returns NULL, or an error. */
    kiln_error* (*run)(void* context, uint64_t count, bool is_empty);
    /* The bytes allocated so far; may be NULL. */
    uint64_t (*allocated)(void* context);
    void* context;
    uint64_t operations; /* How many executions one call stands for; 1 by default. */
} kiln_bench_work;

/* The mean time of an execution, in this thread, less that of the empty function. */
KILN_API kiln_bench_result* kiln_bench_calls(const kiln_bench_work* work, const kiln_bench_options* options,
                                             kiln_error** error);
KILN_API void kiln_bench_result_free(kiln_bench_result* result);

#endif
