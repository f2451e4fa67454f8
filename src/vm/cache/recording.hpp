#pragma once

#include "vm/cache/symbols.hpp"
#include "vm/tiering/import_environment.hpp"

namespace kiln::vm::cache {

/// One thing that a compilation learnt from the runtime.
struct Note {
    Kind kind;
    void* subject;                  ///< the type, method or field that the symbol starts with
    const void* address = nullptr;  ///< null for a condition
    uint64_t detail = 0;
};

/// Notes every answer that could be different in another process, and so decides when the code can be used again.
class RecordingEnvironment final : public ImportEnvironment {
public:
    /// Notes nothing unless the runtime has a cache that could hold `method`.
    RecordingEnvironment(Thread& thread, Arena& arena, Method* method, const interp::Code* running = nullptr);

    bool is_recording() const { return is_recording_; }
    std::span<const Note> notes() const { return notes_.span(); }

    const importer::Implementation* implementation(Method* method, bool needed) override;
    void add_dispatch_key(Method* method) override;
    Object* string_literal(metadata::Bytes utf16) override;
    Object* runtime_type(Type* type) override;
    std::byte* statics(Type* type) override;
    uint32_t thread_statics_index(Type* type) override;
    const void* pending_initialization(Type* type) override;
    void note_handle(Field* field) override;
    void note_folded(Field* field) override;
    bool lookup(void* type, void* key, uintptr_t& value) override;

private:
    void note(const Note& note) {
        if (is_recording_) notes_.push_back(arena_, note);
    }

    Runtime& runtime_;
    Arena& arena_;
    Method* method_;
    bool is_recording_;
    ArenaVector<Note> notes_;
};

}  // namespace kiln::vm::cache
