#include <kiln/disassembler.hpp>
#include <map>

#include "code/symbol_map.hpp"
#include "os/loaded_code.hpp"
#include "support/error.hpp"

namespace kiln::x86 {

Code live_code(const void* start, size_t size) {
    return {{static_cast<const uint8_t*>(start), size}, reinterpret_cast<uintptr_t>(start), 64, host_processor};
}

Code live_code(const void* function) {
    if (std::optional<code::Symbol> symbol = code::find_symbol(function); symbol && symbol->size != 0) {
        const auto* end = static_cast<const uint8_t*>(symbol->start) + symbol->size;
        return live_code(function, static_cast<size_t>(end - static_cast<const uint8_t*>(function)));
    }
    if (std::optional<size_t> size = distance_to_function_end(function)) return live_code(function, *size);
    fail("nothing records the size of the code at {}: pass it to live_code", function);
}

struct ProcessSymbols::State {
    /// Null for a module with no readable file, such as the kernel's vDSO.
    const ElfFile* file_of(const LoadedModule& module) {
        auto [entry, added] = files.try_emplace(module.path);
        try {
            if (added) entry->second = std::make_unique<ElfFile>(module.path);
        } catch (const Error&) {
            return nullptr;
        }
        return entry->second.get();
    }

    std::map<std::string, std::unique_ptr<ElfFile>> files;
};

ProcessSymbols::ProcessSymbols() : state_(std::make_unique<State>()) {}
ProcessSymbols::~ProcessSymbols() = default;

std::string ProcessSymbols::name(const Reference& reference) const {
    if (reference.kind == Reference::Kind::field) return {};
    auto address = static_cast<uintptr_t>(reference.value);
    if (std::optional<code::Symbol> symbol = code::find_symbol(reinterpret_cast<const void*>(address))) {
        uintptr_t offset = address - reinterpret_cast<uintptr_t>(symbol->start);
        return offset == 0 ? symbol->name : fmt::format("{}+{:#x}", symbol->name, offset);
    }
    std::optional<LoadedModule> module = module_containing(address);
    const ElfFile* file = module ? state_->file_of(*module) : nullptr;
    return file ? file->name({Reference::Kind::memory, address - module->bias}) : std::string();
}

}  // namespace kiln::x86
