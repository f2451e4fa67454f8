// Calls to C functions. One variadic prototype serves every function with few enough arguments, so start-up generates
// no code. The rest get an ffi stub.

#include <algorithm>
#include <bit>
#include <map>
#include <mutex>

#include "ffi/stubs.hpp"
#include "interp/step.hpp"

namespace kiln::interp::handlers {

namespace {

constexpr size_t integer_registers = 6;
constexpr size_t floating_registers = 8;
constexpr size_t win64_words = 10;

/// The stubs are few, and stay for the life of the process.
NativeStub stub_for(const ir::Signature& signature, bool takes_thread) {
    auto spelling = [](ir::Type type) { return ir::is_float(type) ? "f64," : "u64,"; };
    std::string results;
    std::string parameters = takes_thread ? "ptr," : "";
    for (ir::Type type : signature.results) results += spelling(type);
    for (ir::Type type : signature.parameters) parameters += spelling(type);
    if (!results.empty()) results.back() = '}';
    std::string text = (results.empty() ? "void" : "{" + results) + "(" + parameters + "...)";

    static std::mutex mutex;
    static auto& stubs = *new std::map<std::string, code::OwnedBlock>;
    std::lock_guard lock(mutex);
    code::OwnedBlock& stub = stubs[text];
    if (stub.entry() == nullptr) stub = ffi::generate_caller(abi::Signature::parse(text));
    return reinterpret_cast<NativeStub>(stub.entry());
}

void call_with_stub(const CallSite& site, void* function, std::byte* base, uint64_t* results) {
    auto* arguments = static_cast<void**>(__builtin_alloca(site.arguments.size() * sizeof(void*)));
    for (size_t i = 0; i < site.arguments.size(); ++i) arguments[i] = base + site.arguments[i];
    site.stub(function, results, arguments);
}

template <class Result>
uint64_t call_prototype(void* function, const uint64_t* i, const double* f) {
    auto* callee = reinterpret_cast<Result (*)(uint64_t, ...)>(function);
    return std::bit_cast<uint64_t>(
        callee(i[0], i[1], i[2], i[3], i[4], i[5], f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7]));
}

/// Win64 places arguments by position, and passes a variadic `double` in the registers of both banks. GCC does that
/// only if a named parameter comes first.
template <class Result>
uint64_t call_win64_prototype(void* function, const double* w, bool first_is_float) {
    const auto call = [&]<class First>(First first) {
        return reinterpret_cast<Result (*)(First, ...)>(function)(first, w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                                                  w[9]);
    };
    return std::bit_cast<uint64_t>(first_is_float ? call(w[0]) : call(std::bit_cast<uint64_t>(w[0])));
}

void call_function(const CallSite& site, void* function, std::byte* base, uint64_t* results) {
    if (site.stub != nullptr) return call_with_stub(site, function, base, results);
    const bool gives_float = !site.signature.results.empty() && ir::is_float(site.signature.results[0]);
    if constexpr (host_abi == Abi::win64) {
        double words[win64_words] = {};
        for (size_t n = 0; n < site.arguments.size(); ++n) words[n] = read<double>(base, site.arguments[n]);
        results[0] = (gives_float ? call_win64_prototype<double>
                                  : call_win64_prototype<uint64_t>)(function, words, (site.floating & 1) != 0);
        return;
    }
    // System V and AAPCS64 fill the two banks independently.
    uint64_t integers[integer_registers] = {};
    double floats[floating_registers] = {};
    uint64_t* next_integer = integers;
    double* next_float = floats;
    for (size_t n = 0; n < site.arguments.size(); ++n) {
        if ((site.floating >> n & 1) != 0) {
            *next_float++ = read<double>(base, site.arguments[n]);
        } else {
            *next_integer++ = read<uint64_t>(base, site.arguments[n]);
        }
    }
    results[0] = (gives_float ? call_prototype<double> : call_prototype<uint64_t>)(function, integers, floats);
}

[[gnu::noinline]] void call_while_stopped(const CallSite& site, void* function, std::byte* base, uint64_t* results) {
    ir::ThreadState& thread = *activation(base).thread;
    thread.stopped_stack.store(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)), std::memory_order_release);
    call_function(site, function, base, results);
    thread.stopped_stack.store(0, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);  // the collector's membarrier makes this a full fence
}

/// Spills every callee-saved register into its frame, so that the collector sees the references that outer frames keep
/// in them.
[[gnu::noinline]] void leave_managed_code(const CallSite& site, void* function, std::byte* base, uint64_t* results) {
    __builtin_unwind_init();
    call_while_stopped(site, function, base, results);
    Activation& frame = activation(base);
    if (reinterpret_cast<uintptr_t>(base) < frame.thread->limit.load(std::memory_order_acquire)) {
        frame.host->services.poll(frame.thread, reinterpret_cast<uintptr_t>(base));
    }
}

template <auto make_call>
[[gnu::noinline]] bool call_and_store(Ip ip, std::byte* base, bool may_throw) {
    const CallSite& site = *ip->wide<const CallSite*>();
    Activation& frame = call_out(ip, base);
    uint64_t results[ir::max_results];
    make_call(site, read<void*>(base, ip->a), base, results);
    if (may_throw && frame.thread->pending != nullptr) return false;
    for (size_t i = 0; i < site.signature.results.size(); ++i) write(base + 8 * i, ip->to, results[i]);
    return true;
}

template <auto make_call, bool may_throw>
Ip call_c(Ip ip, std::byte* base) {
    if (!call_and_store<make_call>(ip, base, may_throw)) [[unlikely]]
        return unwind(base);
    return go(ip + 1, base);
}

}  // namespace

Handler native_call(ir::Op op) {
    if (op == ir::Op::call_native) return call_c<leave_managed_code, true>;
    return op == ir::Op::call_runtime ? call_c<call_function, true> : call_c<call_function, false>;
}

Ip call_bare_leaf(Ip ip, std::byte* base) {
    read<void (*)()>(base, ip->a)();
    return go(ip + 1, base);
}

void prepare_native_call(CallSite& site, ir::Op op) {
    bool takes_thread = op == ir::Op::call_runtime;
    std::span<const ir::Type> parameters = site.signature.parameters;
    auto floats = static_cast<size_t>(std::count_if(parameters.begin(), parameters.end(), ir::is_float));
    const bool fits = host_abi == Abi::win64
                          ? site.arguments.size() <= win64_words
                          : floats <= floating_registers && site.arguments.size() - floats <= integer_registers;
    if (!fits || site.signature.results.size() > 1) {
        site.stub = stub_for(site.signature, takes_thread);
        return;
    }
    for (size_t n = 0; n < parameters.size(); ++n) {
        if (ir::is_float(parameters[n])) site.floating |= 1U << (n + takes_thread);
    }
}

}  // namespace kiln::interp::handlers
