#include "types/type.hpp"

#include <unordered_set>

#include "types/constraints.hpp"
#include "types/names.hpp"
#include "types/type_factory.hpp"

namespace kiln::types {
namespace {

/// The first method of `type` or its parents that has this name and passes `accept`.
template <class Accept>
Method* find_named_method(Type* type, std::string_view name, const Accept& accept) {
    for (; type != nullptr; type = type->parent()) {
        const Image& image = image_of(type);
        for (Token token : type->method_tokens()) {
            auto row = image.method_def(token);
            if (row.has_name(name) && accept(type, token, image.reader(row.signature()).method_header())) {
                return type->method(token);
            }
        }
    }
    return nullptr;
}

/// The parameterless instance or class constructor.
Token find_constructor(const Type& type, std::string_view name) {
    const Image& image = image_of(&type);
    for (Token token : type.method_tokens()) {
        auto row = image.method_def(token);
        if ((row.flags() & metadata::method_flags::rt_special_name) != 0 && row.has_name(name) &&
            image.reader(row.signature()).method_header().parameter_count == 0) {
            return token;
        }
    }
    return {};
}

/// The interfaces that a type lists itself.
std::vector<Type*> listed_interfaces(Type* type) {
    if (type->is_generic_parameter()) return constraints_of(type);
    Loader& loader = type->loader();
    std::vector<Type*> listed;
    if (type->is_vector() && !type->element()->is_pointer() && !type->element()->is_function_pointer()) {
        listed.push_back(loader.instantiate(loader.known(Known::list_interface), type->element()));
        listed.push_back(loader.instantiate(loader.known(Known::read_only_list_interface), type->element()));
    } else if (type->is_defined()) {
        const Image& image = image_of(type);
        for (Token row : image.interface_impls_of(type->token())) {
            listed.push_back(type->assembly()->resolve_type(image.interface_impl(row).interface(), type->context()));
            if (!listed.back()->is_interface()) {
                fail<TypeLoadError>("'{}' implements '{}', which is not an interface.", full_name(type),
                                    full_name(listed.back()));
            }
        }
    }
    return listed;
}

/// Types in the order in which they were first added.
class OrderedTypeSet {
public:
    explicit OrderedTypeSet(TypeList first) : list_(first.begin(), first.end()) {}

    /// False if the type was already in the set.
    bool add(Type* type) {
        constexpr size_t longest_searched = 100;
        if (list_.size() > longest_searched && index_.empty()) index_.insert(list_.begin(), list_.end());
        bool is_new = index_.empty() ? !contains(list_, type) : index_.insert(type).second;
        if (is_new) list_.push_back(type);
        return is_new;
    }
    TypeList list() const { return list_; }

private:
    std::vector<Type*> list_;
    std::unordered_set<Type*> index_;
};

}  // namespace

Loader& Type::loader() const { return assembly()->loader(); }

std::string_view Type::name_space() const { return is_defined() ? image_of(this).type_def(token_).name_space() : ""; }

bool Type::is_corelib(std::string_view wanted_name_space, std::string_view name) const {
    return name_ == name && assembly()->is_corelib() && name_space() == wanted_name_space;
}

Type* Type::enclosing() const {
    if (!is_defined() || (flags_ & metadata::type_flags::visibility_mask) <= metadata::type_flags::public_)
        return nullptr;
    Token outer = image_of(this).enclosing_type_of(token_);
    return outer ? assembly()->resolve_type(outer) : nullptr;
}

bool Type::has_attribute(std::string_view attribute_name_space, std::string_view name) const {
    return token_ && image_of(this).find_attribute(token_, attribute_name_space, name);
}

TypeList Type::arguments() {
    if (!is_generic()) return {};
    Type* const* known = arguments_.load(std::memory_order_acquire);
    if (known == nullptr) known = publish(arguments_, TypeFactory::parameters_of(*assembly(), token_).data());
    return {known, count_};
}

Token Type::parameter_owner() const { return image_of(this).generic_param(token_).owner(); }

Type* Type::parent() {
    Type* known = parent_.load(std::memory_order_acquire);
    if (known != nullptr || ancestry_ == 0) return known;
    return publish(parent_, assembly()->resolve_type(image_of(this).type_def(token_).extends(), context()));
}

bool Type::derives_from(Type* base) {
    Type* type = this;
    while (type != nullptr && type != base) type = type->parent();
    return type != nullptr;
}

TypeList Type::interfaces() { return load_interfaces(0); }

TypeList Type::load_interfaces(unsigned depth) {
    if (const TypeList* known = interfaces_.load(std::memory_order_acquire)) return *known;
    if (depth > max_depth) {
        fail<TypeLoadError>("'{}' inherits from itself, or through more than {} interfaces.", name_, max_depth);
    }
    TypeList inherited = parent() != nullptr ? parent()->load_interfaces(depth + 1) : TypeList();
    OrderedTypeSet all(inherited);
    for (Type* listed : listed_interfaces(this)) {
        if (listed->is_interface() && !all.add(listed)) continue;  // a constraint may be a class
        for (Type* base : listed->load_interfaces(depth + 1)) all.add(base);
        if (all.list().size() > UINT16_MAX) fail<TypeLoadError>("'{}' has more than 65,535 interfaces.", name_);
    }
    TypeList stored = all.list().size() == inherited.size() ? inherited : owner_of(this).copy(all.list());
    return *publish(interfaces_, owner_of(this).keep(stored));
}

metadata::TokenRange Type::field_tokens() const {
    return is_defined() ? image_of(this).fields_of(token_) : metadata::TokenRange();
}

metadata::TokenRange Type::laid_out_field_tokens() const {
    return is_defined() ? image_of(this).laid_out_fields_of(token_) : metadata::TokenRange();
}

metadata::TokenRange Type::method_tokens() const {
    return is_defined() ? image_of(this).methods_of(token_) : metadata::TokenRange();
}

std::span<Field* const> Type::instance_fields() {
    if (const auto* known = instance_fields_.load(std::memory_order_acquire)) return *known;
    std::vector<Field*> fields;
    for (Token token : laid_out_field_tokens()) {
        if ((image_of(this).field(token).flags() & metadata::field_flags::static_) == 0) fields.push_back(field(token));
    }
    return *publish(instance_fields_,
                    owner_of(this).keep<std::span<Field* const>>(owner_of(this).copy<Field*>(fields)));
}

Field* Type::find_field(std::string_view name) {
    for (Type* type = this; type != nullptr; type = type->parent()) {
        for (Token token : type->field_tokens()) {
            if (image_of(type).field(token).has_name(name)) return type->field(token);
        }
    }
    return nullptr;
}

Method* Type::find_method(std::string_view name, int parameter_count) {
    return find_named_method(this, name, [&](Type*, Token, const metadata::MethodSignatureHeader& header) {
        return parameter_count < 0 || header.parameter_count == static_cast<uint32_t>(parameter_count);
    });
}

Method* Type::find_method(std::string_view name, TypeList parameters) {
    return find_named_method(this, name, [&](Type* type, Token token, const metadata::MethodSignatureHeader& header) {
        return header.parameter_count == parameters.size() &&
               same_types(type->method(token)->signature().parameters, parameters);
    });
}

Field* Type::get_field(std::string_view name) {
    Field* found = find_field(name);
    if (found == nullptr) fail<MissingFieldError>("Field not found: '{}.{}'.", full_name(this), name);
    return found;
}

Method* Type::get_method(std::string_view name, int parameter_count) {
    Method* found = find_method(name, parameter_count);
    if (found == nullptr) fail<MissingMethodError>("Method not found: '{}.{}'.", full_name(this), name);
    return found;
}

Method* Type::class_constructor() {
    std::atomic<uint32_t>& cell = definition_->class_constructor_;
    Token token(cell.load(std::memory_order_relaxed));
    if (token.value == unknown_token) {
        token = find_constructor(*this, ".cctor");
        cell.store(token.value, std::memory_order_relaxed);
    }
    return token ? method(token) : nullptr;
}

Method* Type::default_constructor() {
    Token token = find_constructor(*this, ".ctor");
    return token ? method(token) : nullptr;
}

namespace {

void unlink(std::atomic<const LookupCell*>& bucket, const LookupCell* cell) {
    const LookupCell* before = bucket.load(std::memory_order_relaxed);
    if (before == cell) return bucket.store(cell->next, std::memory_order_relaxed);
    while (before->next != cell) before = before->next;
    const_cast<LookupCell*>(before)->next = cell->next;
}

}  // namespace

// The cell lives only as long as both the type and the key, and keeps neither alive.
void Type::remember(const void* key, uintptr_t value) {
    LoaderState& state = loader().state();
    Owner& own = owner_of(this);
    if (lookup_.load(std::memory_order_acquire) == &state.empty_lookup_table) {
        own.with_arena([&](Arena& arena) {
            if (lookup_.load(std::memory_order_relaxed) != &state.empty_lookup_table) return;
            auto* table = arena.make<LookupTable>();
            for (auto& bucket : table->buckets) bucket.store(&state.sentinel, std::memory_order_relaxed);
            lookup_.store(table, std::memory_order_release);
        });
    }
    LookupTable* table = lookup_.load(std::memory_order_acquire);
    auto& bucket = table->buckets[LookupTable::bucket_of(key)];
    Owner& shared = join(own, state.owners.at(key));
    const LookupCell* added = shared.with_arena([&](Arena& arena) -> const LookupCell* {
        if (table->find(key) != nullptr) return nullptr;
        const auto* cell = arena.make<LookupCell>(key, value, bucket.load(std::memory_order_relaxed));
        bucket.store(cell, std::memory_order_release);
        return cell;
    });
    if (added != nullptr && &shared != &own) shared.on_free([&bucket, added] { unlink(bucket, added); });
}

}  // namespace kiln::types
