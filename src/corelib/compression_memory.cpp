// Under a memory limit, counts what the framework's zlib and Brotli allocate for each stream.

#include <cstdlib>
#include <mutex>

#include "corelib/system.hpp"
#include "vm/interop/native_libraries.hpp"
#include "vm/memory_limit.hpp"

namespace kiln::corelib {
namespace {

// The shim does not let its caller choose zlib's allocator. These are its needs with the framework's settings.
constexpr size_t deflater_size = size_t{352} << 10;
constexpr size_t inflater_size = size_t{44} << 10;

/// The framework reports this as an `IOException`, as it would any exception that was thrown instead.
constexpr int32_t zlib_memory_error = -4;

/// The start of the shim's `PAL_ZStream`.
struct ZStream {
    void *input, *output, *message, *state;
};

struct Streams : vm::Part {
    explicit Streams(vm::Runtime& runtime) : charge(&runtime.memory(), MemoryKind::native) {}

    void add(size_t bytes) {
        std::lock_guard lock(mutex);
        charge.add(bytes);
    }

    void remove(size_t bytes) {
        std::lock_guard lock(mutex);
        charge.remove(bytes);
    }

    std::mutex mutex;
    MemoryCharge charge;
};

template <const char* name, class Result, class... Args>
Result call_original(Thread& thread, Args... arguments) {
    static void* const function = vm::find_framework_function(thread.runtime, compression_library, name);
    return reinterpret_cast<Result (*)(Args...)>(function)(arguments...);
}

/// A stream is charged for as long as it has a state, which even a failed call may leave.
template <const char* name, size_t size, class... Settings>
int32_t start_zlib(Thread& thread, ZStream* stream, Settings... settings) {
    if (!vm::has_room(thread, size)) return zlib_memory_error;
    Streams& streams = thread.runtime.part<Streams>();
    const auto status = call_original<name, int32_t>(thread, stream, settings...);
    if (stream->state != nullptr) streams.add(size);
    return status;
}

template <const char* name, size_t size>
int32_t end_zlib(Thread& thread, ZStream* stream) {
    if (stream->state == nullptr) return 0;  // it was refused, and the shim would crash
    thread.runtime.part<Streams>().remove(size);
    return call_original<name, int32_t>(thread, stream);
}

struct alignas(std::max_align_t) Header {
    size_t size;
};

/// Never refuses for the limit, since Brotli's encoder ends the process when an allocation fails.
void* allocate_for_brotli(void* streams, size_t size) {
    auto* header = static_cast<Header*>(std::malloc(sizeof(Header) + size));
    if (header == nullptr) return nullptr;
    static_cast<Streams*>(streams)->add(header->size = size);
    return header + 1;
}

void free_for_brotli(void* streams, void* memory) {
    if (memory == nullptr) return;
    Header* header = static_cast<Header*>(memory) - 1;
    static_cast<Streams*>(streams)->remove(header->size);
    std::free(header);
}

template <const char* name>
void* start_brotli(Thread& thread, void* /*allocate*/, void* /*free*/, void* /*context*/) {
    constexpr size_t usual_size = size_t{1} << 20;
    vm::require_room(thread, usual_size);
    return call_original<name, void*>(thread, &allocate_for_brotli, &free_for_brotli, &thread.runtime.part<Streams>());
}

template <const char* name, auto function>
Native under_limit() {
    static const Native replacement = native<function>(compression_library, name);
    return vm::redirected(compression_library, name,
                          [](vm::Runtime& runtime) { return runtime.memory().has_limit() ? &replacement : nullptr; });
}

constexpr char deflate_start[] = "CompressionNative_DeflateInit2_";
constexpr char deflate_end[] = "CompressionNative_DeflateEnd";
constexpr char inflate_start[] = "CompressionNative_InflateInit2_";
constexpr char inflate_end[] = "CompressionNative_InflateEnd";
constexpr char encoder_start[] = "BrotliEncoderCreateInstance";
constexpr char decoder_start[] = "BrotliDecoderCreateInstance";

}  // namespace

void add_compression_memory_natives(Natives& natives) {
    using Int = int32_t;
    natives.add({
        under_limit<deflate_start, start_zlib<deflate_start, deflater_size, Int, Int, Int, Int, Int>>(),
        under_limit<deflate_end, end_zlib<deflate_end, deflater_size>>(),
        under_limit<inflate_start, start_zlib<inflate_start, inflater_size, Int>>(),
        under_limit<inflate_end, end_zlib<inflate_end, inflater_size>>(),
        under_limit<encoder_start, start_brotli<encoder_start>>(),
        under_limit<decoder_start, start_brotli<decoder_start>>(),
    });
}

}  // namespace kiln::corelib
