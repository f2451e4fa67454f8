#include "backend/test_runtime.hpp"

#include "ir/graph.hpp"
#include "ir/text.hpp"
#include "ir/verifier.hpp"
#include "support/error.hpp"

namespace kiln::backend {

namespace {

TestRuntime& enter_service(ir::ThreadState* thread) {
    auto& runtime = static_cast<TestRuntime&>(*thread);
    KILN_CHECK(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) % 16 == 0);
    runtime.last_walk = runtime.walk();
    TestRuntime::destroy_registers();
    return runtime;
}

/// A Callable without code doubles each argument, and returns the last ones.
void* dispatch(ir::ThreadState* thread, void* callable, Registers* registers) {
    enter_service(thread);
    const auto& target = *static_cast<Compiled*>(callable);
    if (target.code.block.executable != nullptr) {
        static_cast<Compiled*>(callable)->entry = target.code.block.executable;
        return callable;
    }
    const ir::Signature& signature = target.function->signature;
    Words words(signature.parameters.size());
    unpack_arguments(signature, *registers, words.data());
    for (uint64_t& word : words) word *= 2;
    pack_results(signature, words.data() + words.size() - signature.results.size(), *registers);
    return nullptr;
}

}  // namespace

TestRuntime::TestRuntime() : heap_(*this, {.limit = 1 << 20}), backend_(services(), dispatch) {}

TestRuntime::~TestRuntime() {
    for (Compiled& compiled : functions_) code::release(compiled.code.block);
}

void TestRuntime::destroy_registers() {
#if defined(__aarch64__)
    asm volatile(
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17\n mov x\\n, #0x5555555555555555\n .endr\n"
        ".irp n,0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n dup v\\n\\().2d, x0\n .endr\n"
        ".irp n,8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], x0\n .endr" ::
            : "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
              "x16", "x17", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19", "v20", "v21",
              "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31");
#else
    asm volatile(
        ".irp r,ax,cx,dx,si,di,8,9,10,11\n movabs $0x5A5A5A5A5A5A5A5A, %%r\\r\n .endr\n"
        ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n vmovq %%rax, %%xmm\\n\n .endr" ::
            : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4",
              "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
#endif
}

ir::Services TestRuntime::services() {
    return {
        .poll =
            [](ThreadState* thread, uintptr_t stack) {
                TestRuntime& runtime = enter_service(thread);
                ++runtime.polls;
                if (stack < runtime.real_limit) runtime.pending = &runtime;
            },
        .trap =
            [](ThreadState* thread, ir::Trap trap) {
                enter_service(thread).last_trap = trap;
                thread->pending = thread;
            },
        .allocate = [](ThreadState* thread, void*) -> void* {
            ++enter_service(thread).slow_calls;
            return static_cast<TestRuntime*>(thread)->slow_object;
        },
        .allocate_array = [](ThreadState* thread, void*, int64_t length) -> void* {
            enter_service(thread).last_length = length;
            return static_cast<TestRuntime*>(thread)->slow_object;
        },
        .lookup =
            [](ThreadState* thread, void*, void* key) {
                ++enter_service(thread).slow_calls;
                return reinterpret_cast<uintptr_t>(key) + 1;
            },
        .initialize = [](ThreadState* thread, void*) { ++enter_service(thread).slow_calls; },
        .unwind = [](ThreadState* thread) { return enter_service(thread).unwind(); },
        .heap = &heap_,
    };
}

Compiled& TestRuntime::declare() {
    return functions_.emplace_back(Compiled{backend_.dispatch_entry(), arena_.make<ir::Function>(arena_)});
}

Compiled& TestRuntime::parse(Compiled& target, std::string_view text) {
    ir::parse(text, *target.function);
    return target;
}

Compiled& TestRuntime::compile(Compiled& target, Options options) {
    ir::Function& function = *target.function;
    ir::verify(function);
    ir::estimate_weights(function, ir::Loops(function, ir::BlockOrder(function)));
    target.code = backend_.compile(function, options);
    return target;
}

std::optional<Words> TestRuntime::call(const Compiled& target, const Words& arguments) {
    const ir::Signature& signature = target.function->signature;
    Words stack(arguments.size());
    Registers registers{.stack = stack.data()};
    pack_arguments(signature, arguments.data(), registers);
    backend_.enter(*this, &target, registers);
    if (std::exchange(pending, nullptr) != nullptr) return std::nullopt;
    Words results(signature.results.size());
    unpack_results(signature, registers, results.data());
    for (size_t i = 0; i < results.size(); ++i) {
        if (ir::size_of(ir::access_of(signature.results[i])) == 4) results[i] &= UINT32_MAX;
    }
    return results;
}

const Compiled* TestRuntime::find(uintptr_t return_address, ir::SiteId& site) const {
    for (auto each = functions_.rbegin(); each != functions_.rend(); ++each) {
        uintptr_t offset = return_address - reinterpret_cast<uintptr_t>(each->code.block.executable);
        if (offset >= each->code.code_size) continue;
        for (const CodeSite& known : each->code.return_sites) {
            site = known.site;
            if (known.offset == offset) return &*each;
        }
        KILN_UNREACHABLE();
    }
    return nullptr;
}

std::vector<ir::SiteId> TestRuntime::walk() const {
    std::vector<ir::SiteId> sites;
    const uintptr_t* frame = exit.frame;
    ir::SiteId site = 0;
    for (uintptr_t address = exit.stack[-1]; find(address, site) != nullptr;) {
        sites.push_back(site);
        address = frame[1];
        frame = reinterpret_cast<const uintptr_t*>(frame[0]);
    }
    return sites;
}

/// Every region catches everything.
ir::Landing TestRuntime::unwind() {
    const uintptr_t* frame = exit.frame;
    uintptr_t address = exit.stack[-1];
    ir::SiteId site = 0;
    while (const Compiled* compiled = find(address, site)) {
        if (ir::RegionId region = compiled->function->sites[site].region; region != ir::no_region) {
            pending = nullptr;
            return {compiled->code.block.executable + compiled->code.pad_offsets[region], frame};
        }
        address = frame[1];
        frame = reinterpret_cast<const uintptr_t*>(frame[0]);
    }
    return {reinterpret_cast<const void*>(address), frame};
}

}  // namespace kiln::backend
