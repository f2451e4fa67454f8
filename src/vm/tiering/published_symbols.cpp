#include "vm/tiering/published_symbols.hpp"

#include <fmt/core.h>

#include <kiln/abi.hpp>

#include "disasm/frame_rules.hpp"
#include "os/profiler.hpp"
#include "types/source_names.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/method_state.hpp"

namespace kiln::vm {

namespace {

uint32_t distance(const void* from, const void* to) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from));
}

std::string symbol_name(Method* method, const LoopEntry* loop) {
    Method* written = is_filter(method) ? method->target() : method;
    const std::string name = types::source_name(written) + types::source_parameters(written);
    if (loop != nullptr) return fmt::format("{} [loop at IL_{:04x}]", name, loop->il_offset);
    if (is_filter(method)) return name + " [filter]";
    return method->kind() == types::MethodKind::defined ? name : name + " [stub]";
}

}  // namespace

PublishedSymbols::PublishedSymbols(Runtime& runtime) {
    const std::vector<code::Symbol>& stubs = runtime.engine().backend().stubs();
    std::vector<uint32_t> entries;
    for (const code::Symbol& stub : stubs) {
        if (!stub.name.ends_with(backend::shared_tail_suffix)) entries.push_back(distance(stubs[0].start, stub.start));
    }
    stubs_ = publish(stubs, distance(stubs[0].start, stubs.back().start) + stubs.back().size, entries);
}

std::shared_ptr<DebuggerEntry> PublishedSymbols::add(Method* method, const LoopEntry* loop,
                                                     const backend::CompiledCode& compiled) {
    const code::Symbol symbols[] = {{symbol_name(method, loop), compiled.block.executable, compiled.code_size}};
    constexpr uint32_t entries[] = {0};
    return publish(symbols, compiled.block.size, entries);
}

std::shared_ptr<DebuggerEntry> PublishedSymbols::publish(std::span<const code::Symbol> symbols, size_t block_size,
                                                         std::span<const uint32_t> entries) {
    std::vector<DebuggerEntry::Function> functions;
    for (const auto& [name, start, size] : symbols) {
        name_code_for_profiler(start, size, name);
        functions.push_back({name, start, size});
    }
    const auto* start = static_cast<const uint8_t*>(symbols[0].start);
    const size_t code_size = distance(start, symbols.back().start) + symbols.back().size;
    std::string rules;
    if constexpr (host_abi == Abi::sysv) rules = disasm::derive_frame_rules({start, block_size}, code_size, entries);
    if constexpr (host_abi == Abi::aarch64) rules = disasm::derive_arm64_frame_rules({start, code_size}, entries);
    return std::make_shared<DebuggerEntry>(functions, rules);
}

void Engine::publish_symbols() { published_symbols_ = &runtime_.part<PublishedSymbols>(); }

}  // namespace kiln::vm
