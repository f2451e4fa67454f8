#include "vm/cache/recording.hpp"

#include "importer/lowering.hpp"
#include "vm/cache/code_cache.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"
#include "vm/tiering/services.hpp"

namespace kiln::vm::cache {

using importer::Implementation;

RecordingEnvironment::RecordingEnvironment(Thread& thread, Arena& arena, Method* method, const interp::Code* running)
    : ImportEnvironment(thread, arena, running),
      runtime_(thread.runtime),
      arena_(arena),
      method_(method),
      is_recording_(runtime_.engine().cache() != nullptr && runtime_.engine().cache()->would_store(method)) {}

const Implementation* RecordingEnvironment::implementation(Method* method, bool needed) {
    const Implementation* found = ImportEnvironment::implementation(method, needed);
    if (!is_recording_ || found == nullptr || found->kind == Implementation::Kind::cil) return found;
    if (found->kind != Implementation::Kind::stub) {
        note({Kind::native, method, found->source, static_cast<uint64_t>(found->kind)});
    } else if (!method->is_pinvoke()) {
        note({Kind::same_stub, method, nullptr, reinterpret_cast<uint64_t>(found->source)});
    } else if (method == method_) {
        is_recording_ = false;  // it has the address of a library's function; other methods do not inline it
    }
    return found;
}

void RecordingEnvironment::add_dispatch_key(Method* method) {
    ImportEnvironment::add_dispatch_key(method);
    note({Kind::dispatch_key, method});
}

Object* RecordingEnvironment::string_literal(metadata::Bytes utf16) {
    Object* literal = ImportEnvironment::string_literal(utf16);
    note({Kind::literal, nullptr, literal});
    return literal;
}

Object* RecordingEnvironment::runtime_type(Type* type) {
    Object* object = ImportEnvironment::runtime_type(type);
    note({Kind::runtime_type, type, object});
    return object;
}

std::byte* RecordingEnvironment::statics(Type* type) {
    std::byte* block = ImportEnvironment::statics(type);
    note({Kind::statics, type, block});
    return block;
}

uint32_t RecordingEnvironment::thread_statics_index(Type* type) {
    const uint32_t index = ImportEnvironment::thread_statics_index(type);
    note({Kind::thread_statics, type, nullptr, index});
    return index;
}

const void* RecordingEnvironment::pending_initialization(Type* type) {
    const void* flag = ImportEnvironment::pending_initialization(type);
    if (!is_recording_ || !has_initializer(runtime_, type)) return flag;
    // Other programs initialise classes in another order.
    if (runtime_.engine().cache()->purpose() == Purpose::framework) flag = initialization_flag(type);
    note({flag != nullptr ? Kind::initialization_flag : Kind::initialized, type, flag});
    return flag;
}

void RecordingEnvironment::note_handle(Field* field) {
    if (!is_recording_) return;
    note({Kind::field, field, field});
    if (field->has_rva()) note({Kind::field_data, field, field->rva_data().data()});
}

void RecordingEnvironment::note_folded(Field* field) {
    if (!is_recording_) return;
    Type* owner = field->owner();
    for (const ir::Leaf leaf : importer::layout_of(field->type())->leaves) {
        const uint32_t offset = field->offset() + leaf.offset;
        auto* object =
            leaf.access == ir::Access::ref ? load_unaligned<Object*>(static_block(runtime_, owner) + offset) : nullptr;
        if (object == nullptr) {
            note({Kind::static_value, owner, nullptr, uint64_t{ir::size_of(leaf.access)} << 32 | offset});
            continue;
        }
        note({Kind::static_object, owner, object, offset});
        if (object->type->is(Known::runtime_type))
            note({Kind::runtime_type, Type::from_handle(static_cast<types::RuntimeType*>(object)->handle), object});
    }
}

bool RecordingEnvironment::lookup(void* type, void* key, uintptr_t& value) {
    if (!ImportEnvironment::lookup(type, key, value)) return false;
    if (is_recording_ && runtime_.dispatch_keys().contains(key)) {
        auto* target = reinterpret_cast<Method*>(value);
        note({Kind::method, target, target});
    }
    return true;
}

}  // namespace kiln::vm::cache
