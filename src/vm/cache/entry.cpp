#include "vm/cache/entry.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "os/build_identity.hpp"
#include "vm/objects/statics.hpp"

namespace kiln::vm::cache {

namespace {

constexpr size_t longest_folded_text = 4096;
constexpr int64_t highest_address = int64_t{1} << 48;

int64_t number_of(const void* address) { return reinterpret_cast<int64_t>(address); }

bool is_object(Kind kind) { return kind == Kind::literal || kind == Kind::runtime_type || kind == Kind::static_object; }

/// Adds the assemblies of what a stub names to the dependencies, since it may have found that by name.
struct StubEntityNamer {
    void operator()(Type* type) const { namer.name(type); }
    void operator()(Method* method) const { namer.name(method->owner()); }
    void operator()(Field* field) const { namer.name(field->owner()); }
    void operator()(const void* /*text or signature*/) const {}

    Namer& namer;
};

}  // namespace

EntryWriter::EntryWriter(Runtime& runtime, SymbolTable& symbols, AssemblyTable& assemblies, Method* method)
    : namer(symbols, assemblies), runtime_(runtime), assemblies_(assemblies) {
    refer_to(namer.name(method));
}

Reference EntryWriter::refer_to(Symbol symbol, int32_t offset) {
    if (symbol == no_symbol) give_up();
    symbols_.push_back(symbol);
    return {static_cast<uint32_t>(symbols_.size() - 1), offset};
}

void EntryWriter::add_compilation(const ir::Function& function, std::span<const Note> notes) {
    addresses_ = function.addresses;
    // The backend adds addresses of its own, and one that has no root must still be noticed.
    addresses_.add(highest_address);

    const auto add_root = [&](Kind kind, void* subject) { roots_.push_back({{kind, subject, subject}}); };
    roots_.reserve(notes.size() + function.inlinees.size() + 32);
    for (const Note& note : notes) {
        if (note.address == nullptr) add_condition(note);
        if (note.address != nullptr) roots_.push_back({note});
    }
    for (const ir::Inst& inst : function.insts) {
        if (inst.op != ir::Op::constant) continue;
        void* subject = reinterpret_cast<void*>(inst.imm);
        if (ir::Symbol{inst.aux} == ir::Symbol::type) add_root(Kind::complete_type, subject);
        if (ir::Symbol{inst.aux} == ir::Symbol::method) add_root(Kind::method, subject);
    }
    for (const ir::Region& region : function.regions) {
        if (region.selector == nullptr) continue;
        add_root(region.kind == ir::Region::Kind::filter ? Kind::method : Kind::complete_type, region.selector);
    }
    for (const ir::Inlinee& inlinee : function.inlinees) add_root(Kind::method, inlinee.method);
    uint64_t index = 0;
    for (const void* fixture : fixtures_of(runtime_)) roots_.push_back({{Kind::fixture, nullptr, fixture, index++}});
    roots_.push_back({{Kind::own_code, nullptr, own_code().data()}});
    // Of two for one address, the one that the environment noted has the later kind, and is the one to find.
    std::ranges::sort(roots_, [](const Root& a, const Root& b) {
        return std::pair(number_of(a.note.address), b.note.kind) < std::pair(number_of(b.note.address), a.note.kind);
    });
    addresses_.add(number_of(roots_.front().note.address));
    if (addresses_.are_examined()) return give_up();

    // What was inlined may have left no address behind.
    for (const ir::Inlinee& inlinee : function.inlinees) {
        if (namer.name(static_cast<Method*>(inlinee.method)) == no_symbol) give_up();
    }
    add_objects();
    for (const ir::Addresses::Origin origin : addresses_.origins()) add_origin(origin);
}

void EntryWriter::add_condition(const Note& note) {
    const Symbol symbol = name(note);
    if (std::ranges::count(symbols_, symbol) == 0) refer_to(symbol);
}

/// A static field may hold the same object as another, or as a literal, and comparisons of them have been folded.
void EntryWriter::add_objects() {
    if (std::ranges::none_of(roots_, [](const Root& root) { return root.note.kind == Kind::static_object; })) return;
    const Root* first = nullptr;
    for (Root& root : roots_) {
        if (!is_object(root.note.kind)) continue;
        const Symbol symbol = name(root.note);
        const bool is_same_object = first != nullptr && first->note.address == root.note.address;
        if (is_same_object && symbol == symbols_.back()) continue;
        root.position = refer_to(symbol).position;
        if (!is_same_object) first = &root;
        objects_.insert(objects_.end(), {*root.position, first->position.value_or(0)});
    }
}

EntryWriter::Root* EntryWriter::root_at(int64_t address) {
    const auto found =
        std::ranges::lower_bound(roots_, address, {}, [](const Root& root) { return number_of(root.note.address); });
    return found != roots_.end() && number_of(found->note.address) == address ? &*found : nullptr;
}

EntryWriter::Place* EntryWriter::derived_place(int64_t address) {
    const auto found = std::ranges::lower_bound(derived_, address, {}, &Place::address);
    return found != derived_.end() && found->address == address ? &*found : nullptr;
}

/// The end of one thing may be the start of another, so an address alone does not tell which it belongs to.
void EntryWriter::add_origin(ir::Addresses::Origin origin) {
    const Place* source = derived_place(origin.source);
    Root* root = source != nullptr && origin.address != origin.source ? source->root : root_at(origin.source);
    if (root == nullptr && origin.address == origin.source) {
        const auto holds_address = [&](const Root& each) {
            const auto offset = static_cast<uint64_t>(origin.address - number_of(each.note.address));
            return each.note.kind == Kind::statics &&
                   offset < static_cast<Type*>(each.note.subject)->static_layout().shared.size;
        };
        const auto block = std::ranges::find_if(roots_, holds_address);
        if (block != roots_.end()) root = root_at(number_of(block->note.address));
    }
    if (const Root* exact = root_at(origin.address); exact != nullptr && exact != root) root = nullptr;
    if (Place* known = derived_place(origin.address)) {
        if (known->root != root) known->root = nullptr;
    } else {
        derived_.insert(std::ranges::lower_bound(derived_, origin.address, {}, &Place::address),
                        {origin.address, root});
    }
}

std::optional<Reference> EntryWriter::refer_to_value(uint64_t word) {
    const auto address = static_cast<int64_t>(word);
    if (address == 0) return std::nullopt;
    const Place* derived = derived_place(address);
    Root* root = derived != nullptr ? derived->root : root_at(address);
    const int64_t start_of_code = number_of(own_code().data());
    if (root == nullptr && word - static_cast<uint64_t>(start_of_code) < own_code().size())
        root = root_at(start_of_code);
    const int64_t offset = root != nullptr ? address - number_of(root->note.address) : 0;
    if (root == nullptr || address < ir::Addresses::lowest || !fits_i32(offset)) {
        if (root != nullptr || addresses_.may_include(address)) give_up();
        return std::nullopt;
    }
    if (!root->position) root->position = refer_to(name(root->note)).position;
    return Reference{*root->position, static_cast<int32_t>(offset)};
}

Symbol EntryWriter::name(const Note& note) {
    auto* type = static_cast<Type*>(note.subject);
    auto* method = static_cast<Method*>(note.subject);
    const auto detail = static_cast<uint32_t>(note.detail);
    switch (note.kind) {
    case Kind::complete_type: return namer.name_for_code(type);
    case Kind::method: return method->callable_kind == types::CallableKind::method ? namer.name(method) : no_symbol;
    case Kind::field: return namer.name(static_cast<Field*>(note.subject));
    case Kind::field_data: return namer.make(note.kind, {namer.name(static_cast<Field*>(note.subject))});
    case Kind::literal:
        return namer.make(note.kind, {}, words_of(static_cast<String*>(const_cast<void*>(note.address))->view()));
    case Kind::fixture: return namer.make(note.kind, {detail});
    case Kind::own_code: return namer.make(note.kind, {});
    case Kind::native: return namer.make(note.kind, {namer.name(method), detail});
    case Kind::dispatch_key: return namer.make(note.kind, {namer.name(method)});
    case Kind::thread_statics: return namer.make(note.kind, {namer.name(type), detail});
    case Kind::static_value:
    case Kind::static_object: return name_static(note);
    case Kind::same_stub: {
        const auto& body = *reinterpret_cast<const importer::StubBody*>(note.detail);
        for_each_entity(body, StubEntityNamer{namer});
        return namer.make(note.kind, {namer.name(method)},
                          std::bit_cast<std::array<uint32_t, 2>>(fingerprint_of(body)));
    }
    default: return namer.make(note.kind, {namer.name(type)});
    }
}

Symbol EntryWriter::name_static(const Note& note) {
    auto* owner = static_cast<Type*>(note.subject);
    const auto offset = static_cast<uint32_t>(note.detail);
    std::vector<uint32_t> details;
    if (note.kind == Kind::static_value) {
        const auto size = static_cast<uint32_t>(note.detail >> 32);
        details.resize((size + 3) / 4);
        std::memcpy(details.data(), static_block(runtime_, owner) + offset, size);
        return namer.make(note.kind, {namer.name(owner), offset, size}, details);
    }
    auto* object = static_cast<Object*>(const_cast<void*>(note.address));
    if (object->type->is_array()) details = {static_cast<Array*>(object)->length};
    if (object->type->is(Known::string)) {
        if (static_cast<String*>(object)->length > longest_folded_text) return no_symbol;
        details = words_of(static_cast<String*>(object)->view());
    }
    return namer.make(note.kind, {namer.name(owner), offset, namer.name(object->type)}, details);
}

std::optional<Bytes> EntryWriter::finish() {
    if (has_failed_ || !assemblies_.add_references(namer.dependencies)) return std::nullopt;
    for (Type* module : assemblies_.initialized_modules(namer.dependencies)) add_condition({Kind::initialized, module});
    RecordWriter whole;
    whole.bytes.reserve(bytes.size() + sizeof(Dependencies) + 4 * (symbols_.size() + objects_.size() + 8));
    namer.dependencies.write(whole);
    whole.put_all(symbols_);
    whole.put_all(objects_);
    whole.put_rest(*this);
    return std::move(whole.bytes);
}

bool Entry::resolve(Thread& thread, Resolver& resolver, Method* method) {
    const std::span<const Symbol> symbols = in.get_all<Symbol>();
    addresses_.reserve(symbols.size());
    for (const Symbol symbol : symbols) {
        addresses_.push_back(resolver.resolve(thread, symbol));
        if (addresses_.back() == nullptr || addresses_.front() != method) return false;
    }
    const std::span<const uint32_t> objects = in.get_all<uint32_t>();
    for (size_t i = 0; i < objects.size(); i += 2) {
        for (size_t j = 0; j < i; j += 2) {
            if ((addresses_[objects[i]] == addresses_[objects[j]]) != (objects[i + 1] == objects[j + 1])) return false;
        }
    }
    in.enter();
    return true;
}

}  // namespace kiln::vm::cache
