#pragma once

#include <vector>

#include "cil/writer.hpp"
#include "importer/environment.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

struct Native;

/// Writes the CIL of a runtime-generated method (an IL stub). Access is not checked, and locals start zeroed.
class StubBuilder : public cil::Writer {
public:
    StubBuilder(Thread& current, Method* target) : thread(current), method(target) {}

    using Writer::emit;
    StubBuilder& emit(cil::Op op, Type* type);
    StubBuilder& emit(cil::Op op, Method* callee);
    StubBuilder& emit(cil::Op op, Field* field);
    StubBuilder& emit(cil::Op op, const types::Signature& signature);
    metadata::Token token_of(Type* type);

    StubBuilder& load_string(std::u16string_view text);
    /// Pushes a native integer.
    StubBuilder& load_pointer(const void* pointer);
    /// Pushes the method's arguments from `first` on, where `this` is 0.
    StubBuilder& load_arguments(uint32_t first = 0);
    /// Calls C++ as a static method of `signature`. `native` must outlive the runtime; its names do not matter.
    StubBuilder& call_native(const Native& native, const types::Signature& signature);
    uint32_t add_local(Type* type, bool pinned = false);

    types::Loader& loader() const { return method->loader(); }
    const importer::StubBody* build();

    Thread& thread;
    Method* const method;

private:
    metadata::Token add_entity(metadata::Table table, const void* entity);

    std::vector<const void*> entities_;
    std::vector<types::Local> locals_;
};

using StubGenerator = void (*)(StubBuilder&);

/// Makes a stub method. `generate` writes its CIL when it is first needed, from `stub_target(method)` and the
/// signature. Stubs are interned by these arguments, and are left out of stack traces.
Method* make_stub(Runtime& runtime, Type* owner, std::string_view name, const types::Signature& signature,
                  StubGenerator generate, void* target = nullptr);

/// As `make_stub`, for a `DynamicMethod` that belongs to `memory`; see `Loader::synthesize_in`.
Method* make_stub_in(types::Owner& memory, Runtime& runtime, Type* owner, std::string_view name,
                     const types::Signature& signature, StubGenerator generate, void* target);

/// Makes a method that is implemented by `native`, which must outlive the runtime.
Method* make_native_method(Runtime& runtime, Type* owner, const types::Signature& signature, const Native& native);

/// The `target` that was passed to `make_stub`.
void* stub_target(Method* stub);

}  // namespace kiln::vm
