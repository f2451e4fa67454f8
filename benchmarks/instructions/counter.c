// A plugin for qemu-aarch64. Each time the program calls close(MARK), it prints how many instructions all threads have
// executed since the last time. Debian has no header for plugins, so this declares what it uses.

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

enum { MARK = -4242, CLOSE = 57, COUNTERS = 1024, READS_NO_REGISTERS = 0 };

typedef uint64_t Plugin;
typedef struct Block Block;
typedef void OnSystemCall(Plugin plugin, unsigned thread, int64_t number, uint64_t first, uint64_t, uint64_t, uint64_t,
                          uint64_t, uint64_t, uint64_t, uint64_t);

size_t qemu_plugin_tb_n_insns(const Block* block);
void qemu_plugin_register_vcpu_tb_trans_cb(Plugin plugin, void (*callback)(Plugin, Block*));
void qemu_plugin_register_vcpu_tb_exec_cb(Block* block, void (*callback)(unsigned, void*), int flags, void* data);
void qemu_plugin_register_vcpu_syscall_cb(Plugin plugin, OnSystemCall* callback);

const int qemu_plugin_version = PLUGIN_VERSION;

static uint64_t executed[COUNTERS];  // by thread
static uint64_t reported;

static void on_execution(unsigned thread, void* length) { executed[thread % COUNTERS] += (uintptr_t)length; }

static void on_translation(Plugin plugin, Block* block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, READS_NO_REGISTERS, (void*)qemu_plugin_tb_n_insns(block));
}

static void on_system_call(Plugin plugin, unsigned thread, int64_t number, uint64_t first, uint64_t second,
                           uint64_t third, uint64_t fourth, uint64_t fifth, uint64_t sixth, uint64_t seventh,
                           uint64_t eighth) {
    if (number != CLOSE || (int32_t)first != MARK) return;
    uint64_t total = 0;
    for (size_t i = 0; i < COUNTERS; ++i) total += executed[i];
    fprintf(stderr, "instructions %" PRIu64 "\n", total - reported);
    reported = total;
}

int qemu_plugin_install(Plugin plugin, const void* information, int count, char** arguments) {
    qemu_plugin_register_vcpu_tb_trans_cb(plugin, on_translation);
    qemu_plugin_register_vcpu_syscall_cb(plugin, on_system_call);
    return 0;
}
