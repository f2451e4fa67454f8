#include "types/dynamic_assembly.hpp"

#include "types/emitted_types.hpp"
#include "types/loader_state.hpp"
#include "types/missing_assembly.hpp"

namespace kiln::types {
namespace {

constexpr Token global_token(Table::type_def, 1);

std::string dotted(const metadata::TypeName& name) {
    return name.name_space.empty() ? std::string(name.name) : fmt::format("{}.{}", name.name_space, name.name);
}

}  // namespace

std::unique_ptr<Image> DynamicAssembly::new_image(Loader& loader, const metadata::AssemblyIdentity& identity,
                                                  uint32_t hash_algorithm, metadata::Bytes module_id) {
    std::unique_ptr<Image> image = Image::new_dynamic(std::string(identity.name), loader.options().memory);
    metadata::TableBuilder& tables = *image->builder();
    const auto version = [&](int part) -> uint32_t { return identity.version[part]; };
    tables.add_row(Table::module, {0U, "RefEmit_InMemoryManifestModule", module_id, 0U, 0U});
    tables.add_row(Table::assembly, {hash_algorithm, version(0), version(1), version(2), version(3), identity.flags,
                                     identity.public_key, identity.name, identity.culture});
    tables.add_row(Table::type_def, {0U, "<Module>", 0U, 0U, 0U, 0U});
    return image;
}

Token DynamicAssembly::define_type(metadata::TypeName name, uint32_t flags, Token base, Token enclosing) {
    const std::lock_guard lock(mutex_);
    if (types_.contains({enclosing.row(), name.name, name.name_space})) return {};
    const Token type = tables().add_row(Table::type_def, {flags, name.name, name.name_space, base, 0U, 0U});
    if (enclosing) tables().add_row(Table::nested_class, {type, enclosing});
    const metadata::TypeName stored = assembly_.image().type_name(type);
    types_[{enclosing.row(), stored.name, stored.name_space}] = type;
    return type;
}

Token DynamicAssembly::find_type(metadata::TypeName name, Token enclosing) const {
    const std::lock_guard lock(mutex_);
    const auto found = types_.find({enclosing.row(), name.name, name.name_space});
    return found != types_.end() ? found->second : Token();
}

void DynamicAssembly::add_member(Token type, Token member) {
    if (!type) type = global_token;
    const std::lock_guard lock(mutex_);
    if (stages_.contains(type.value)) return;
    if (type == global_token) return hidden_globals_.push_back(member);
    tables().add_member(type, member);
}

// `<Module>` can be loaded from the start, as in any assembly. It is empty until it is created, and is then replaced.
void DynamicAssembly::reveal_globals() {
    for (const Token member : std::exchange(hidden_globals_, {})) tables().add_member(global_token, member);
    assembly_.type_defs_[global_token].store(nullptr, std::memory_order_release);
}

Type* DynamicAssembly::create_type(Token type) {
    if (!type) type = global_token;
    std::unique_lock lock(mutex_);
    stages_[type.value] = Stage::created;  // already, since its base types and fields may mention it
    if (type == global_token) reveal_globals();
    lock.unlock();
    try {
        Type* created = assembly_.resolve_type(type);
        load_emitted_type(created);
        return created;
    } catch (...) {
        if (type == global_token) throw;
        lock.lock();
        stages_[type.value] = Stage::refused;
        lock.unlock();
        assembly_.type_defs_[type].store(nullptr, std::memory_order_release);
        throw;
    }
}

DynamicAssembly::Stage DynamicAssembly::stage_of(Token type) const {
    const std::lock_guard lock(mutex_);
    const auto found = stages_.find(type.value);
    return found != stages_.end() ? found->second : Stage::defined;
}

bool DynamicAssembly::is_created(Token type) const { return stage_of(type) == Stage::created; }

void DynamicAssembly::require_created(Token type) {
    if (type == global_token || is_created(type)) return;
    const std::string name = dotted(assembly_.image().type_name(type));
    if (resolver_ != nullptr) resolver_(assembly_, name);
    const Stage stage = stage_of(type);
    if (stage == Stage::created) return;
    const std::string failure = fmt::format("Could not load type '{}' from assembly '{}'", name, assembly_.name());
    if (stage == Stage::refused) fail<TypeLoadError>("{}: CreateType refused it.", failure);
    fail<UncreatedType>("{}: CreateType has not been called on it.", failure);
}

std::atomic<void*>& DynamicAssembly::cache_cell(Token row) {
    const std::lock_guard lock(mutex_);
    return cache_[row.value];
}

}  // namespace kiln::types
