#include "types/assembly.hpp"

#include <array>
#include <bit>

#include "os/files.hpp"
#include "support/text_hash.hpp"
#include "types/dynamic_assembly.hpp"
#include "types/missing_assembly.hpp"
#include "types/names.hpp"
#include "types/on_demand.hpp"
#include "types/type_factory.hpp"

namespace kiln::types {

/// An image's top-level TypeDefs and ExportedTypes, by name.
class NameIndex {
public:
    NameIndex(Owner& owner, const Image& image) {
        size_t count = image.row_count(Table::type_def) + image.row_count(Table::exported_type);
        mask_ = std::bit_ceil(count) - 1;
        buckets_ = static_cast<uint32_t*>(owner.allocate((mask_ + 1) * sizeof(uint32_t)));
        entries_ = static_cast<Entry*>(owner.allocate((count + 1) * sizeof(Entry)));
        // Later entries shadow earlier ones.
        for (Token token : image.rows(Table::exported_type)) {
            auto row = image.exported_type(token);
            if (row.implementation().table() == Table::assembly_ref) add(row.name(), token);
        }
        for (Token token : image.rows(Table::type_def)) {
            auto row = image.type_def(token);
            uint32_t visibility = row.flags() & metadata::type_flags::visibility_mask;
            if (visibility <= metadata::type_flags::public_ && !image.is_deleted(token)) add(row.name(), token);
        }
    }

    Token find(const Image& image, const metadata::TypeName& name) const {
        uint32_t i = bucket(name.name);
        while (i != 0 && image.type_name(entries_[i].token) != name) i = entries_[i].next;
        return entries_[i].token;
    }

private:
    /// Chained, so that adding stays cheap however many types share a name. Entry 0 is nil, and ends each chain.
    struct Entry {
        Token token;
        uint32_t next;
    };

    uint32_t& bucket(std::string_view name) const { return buckets_[hash_text(name) & mask_]; }

    void add(std::string_view name, Token token) {
        ++count_;
        entries_[count_] = {token, std::exchange(bucket(name), count_)};
    }

    uint32_t* buckets_;
    Entry* entries_;
    size_t mask_;
    uint32_t count_ = 0;
};

namespace {

[[noreturn]] void fail_missing_type(std::string_view outer, char separator, std::string_view name, Assembly& assembly) {
    std::string prefix = outer.empty() ? "" : std::string(outer) + separator;
    fail<TypeLoadError>("Could not load type '{}{}' from assembly '{}'.", prefix, name, assembly.name());
}

}  // namespace

namespace {

constexpr size_t rows_per_group = 16;
using RowGroup = std::array<std::atomic<void*>, rows_per_group>;

}  // namespace

// Few of a framework assembly's rows are ever used, so each cell of `cells_` leads to a group that is made when needed.
Assembly::RowCache::RowCache(const Assembly& assembly, Table table)
    : assembly_(assembly),
      rows_(assembly.image().rows(table)),
      cells_(new std::atomic<void*>[rows_.size() / rows_per_group + 1]()) {}

Assembly::RowCache::~RowCache() {
    for (size_t i = 0; i <= rows_.size() / rows_per_group; ++i) delete static_cast<RowGroup*>(cells_[i].load());
    delete[] cells_;
}

std::atomic<void*>& Assembly::RowCache::operator[](Token token) const {
    if (!rows_.contains(token)) return added_later(token);
    const size_t index = rows_.index_of(token);
    std::atomic<void*>& cell = cells_[index / rows_per_group];
    void* group = cell.load(std::memory_order_acquire);
    if (group == nullptr) [[unlikely]] {
        auto made = std::make_unique<RowGroup>();
        if (cell.compare_exchange_strong(group, made.get())) group = made.release();
    }
    return (*static_cast<RowGroup*>(group))[index % rows_per_group];
}

std::atomic<void*>& Assembly::RowCache::added_later(Token token) const {
    const Image& image = assembly_.image();
    if (token.table() != rows_[0].table() || !image.contains(token)) {
        image.fail(fmt::format("token {:#010x} is out of place or range", token.value));
    }
    return assembly_.dynamic_ ? assembly_.dynamic_->cache_cell(token) : assembly_.edited_cell(token);
}

Assembly::Assembly(Loader& loader, std::unique_ptr<Image> image, std::string path, LoadContext context, Owner& owner)
    : loader_(loader),
      owner_(owner),
      original_image_(std::move(image)),
      image_(original_image_.get()),
      dynamic_(image_->builder() != nullptr ? std::make_unique<DynamicAssembly>(*this) : nullptr),
      path_(std::move(path)),
      name_(image_->identity().name),
      culture_(image_->identity().culture),
      context_(context),
      is_in_framework_(loader.options().is_in_framework(path_)),
      type_defs_(*this, Table::type_def),
      type_refs_(*this, Table::type_ref),
      member_refs_(*this, Table::member_ref),
      assembly_refs_(*this, Table::assembly_ref),
      charge_(loader.options().memory, MemoryKind::types, sizeof(Assembly) + sizeof(Image)) {
    for (Table table : {Table::type_def, Table::type_ref, Table::member_ref, Table::assembly_ref})
        charge_.add(image_->row_count(table) * sizeof(void*));
    if (loader.state().allows_all_edits && !is_in_framework_ && !dynamic_) allow_edits();
    if (!is_in_framework_) charge_.add(image_->pe().file().size());  // every process shares the framework's pages
}

Assembly::~Assembly() = default;

bool Assembly::is_corelib() const { return loader_.corelib() == this; }

Method* Assembly::entry_point() {
    Token token = image_->entry_point();
    return token ? resolve_method(token) : nullptr;
}

Assembly* Assembly::find_dependency(std::string_view name) {
    if (Assembly* found = loader_.find_loaded(name, context_)) return found;
    if (Assembly* found = loader_.probe(name)) return found;
    if (path_.empty() || name.find('/') != std::string_view::npos) return nullptr;
    std::string beside = files::parent(path_) + "/" + std::string(name) + ".dll";
    return files::is_file(beside) ? loader_.load_file(beside, context_) : nullptr;
}

const NameIndex& Assembly::names() {
    const NameIndex* index = names_.load(std::memory_order_acquire);
    return *(index != nullptr ? index : publish(names_, owner_.keep(NameIndex(owner_, *image_))));
}

Type* Assembly::find_type(std::string_view name_space, std::string_view name) {
    if (dynamic_ && !dynamic_->is_created(dynamic_->find_type({name_space, name}))) return nullptr;
    return find_type(name_space, name, 0);
}

Type* Assembly::find_type(std::string_view name_space, std::string_view name, unsigned depth) {
    Assembly* home = this;
    for (unsigned hops = 0; hops < Type::max_depth; ++hops) {
        Token token = home->dynamic_ ? home->dynamic_->find_type({name_space, name})
                                     : home->names().find(home->image(), {name_space, name});
        if (!token) return find_on_demand(*home, name_space, name);
        if (token.table() == Table::type_def) return home->type_def(token, depth);
        home = home->resolve_assembly(home->image().exported_type(token).implementation());
    }
    fail<TypeLoadError>("The type '{}' is forwarded in a circle from assembly '{}'.", name, name_);
}

Type* Assembly::get_type(std::string_view name_space, std::string_view name) {
    Type* type = find_type(name_space, name);
    if (type == nullptr) fail_missing_type(name_space, '.', name, *this);
    return type;
}

namespace {

Token find_nested_token(Type* enclosing, const metadata::TypeName& name) {
    if (!enclosing->is_defined()) return {};
    const Image& image = image_of(enclosing);
    for (Token nested : image.nested_types_of(enclosing->token())) {
        auto row = image.type_def(nested);
        if (row.name() == name.name && (name.name_space.empty() || row.name_space() == name.name_space)) return nested;
    }
    return {};
}

}  // namespace

Type* Assembly::find_nested_type(Type* enclosing, std::string_view name) {
    if (!enclosing->is_defined()) return nullptr;
    const Image& image = image_of(enclosing);
    for (Token nested : image.nested_types_of(enclosing->token())) {
        auto [name_space, own] = image.type_name(nested);
        if (name_space.empty() ? name == own : name == fmt::format("{}.{}", name_space, own)) {
            return enclosing->assembly()->type_def(nested);
        }
    }
    return nullptr;
}

Assembly* Assembly::resolve_assembly(Token assembly_ref) {
    std::atomic<void*>& cell = assembly_refs_[assembly_ref];
    if (void* cached = cell.load(std::memory_order_acquire)) return static_cast<Assembly*>(cached);
    metadata::AssemblyIdentity wanted = image_->identity_of(assembly_ref);
    AssemblyResolver* resolver = loader_.resolver();
    Assembly* found = resolver != nullptr ? resolver->resolve(*this, wanted) : find_dependency(wanted.name);
    if (found == nullptr) {
        fail<MissingAssembly>("Could not load file or assembly '{}, Version={}.{}.{}.{}', which '{}' needs.",
                              wanted.name, wanted.version[0], wanted.version[1], wanted.version[2], wanted.version[3],
                              name_);
    }
    if (!owner_.depend_on(owner_of(found))) {
        fail<TypeLoadError>("'{}' is not collectible, so it may not refer to '{}', which is.", name_, found->name());
    }
    const std::lock_guard lock(loader_.state().mutex);
    ++loader_.state().bound_references;
    return static_cast<Assembly*>(publish(cell, found));
}

Type* Assembly::type_def(Token token, unsigned depth) {
    std::atomic<void*>& cell = type_defs_[token];
    void* cached = cell.load(std::memory_order_acquire);
    if (cached != nullptr) return static_cast<Type*>(cached);
    if (dynamic_) dynamic_->require_created(token);
    return static_cast<Type*>(publish(cell, TypeFactory::define(*this, token, depth)));
}

Type* Assembly::type_ref(Token token, unsigned depth) {
    std::atomic<void*>& cell = type_refs_[token];
    if (void* cached = cell.load(std::memory_order_acquire)) return static_cast<Type*>(cached);
    metadata::TypeName name = image_->type_name(token);
    Token scope = image_->type_ref(token).scope();
    if (scope.table() == Table::type_ref) {
        if (depth > Type::max_depth) fail<TypeLoadError>("The type '{}' is nested in itself.", name.name);
        Type* enclosing = type_ref(scope, depth + 1);
        Token nested = find_nested_token(enclosing, name);
        if (!nested) fail_missing_type(full_name(enclosing), '+', name.name, *enclosing->assembly());
        return static_cast<Type*>(publish(cell, enclosing->assembly()->type_def(nested, depth)));
    }
    Assembly* home = scope.table() == Table::assembly_ref ? resolve_assembly(scope) : this;
    Type* type = home->find_type(name.name_space, name.name, depth);
    if (type == nullptr) fail_missing_type(name.name_space, '.', name.name, *home);
    return static_cast<Type*>(publish(cell, type));
}

Type* Assembly::resolve_type(Token token, const GenericContext& context) { return resolve_type(token, context, 0); }

Type* Assembly::resolve_type(Token token, const GenericContext& context, unsigned depth) {
    if (token.table() == Table::type_ref) return type_ref(token, depth);
    if (token.table() != Table::type_spec) return type_def(token, depth);
    BlobReader reader = image_->reader(image_->type_spec(token).signature());
    return read_type(reader, context, depth + 1);
}

}  // namespace kiln::types
