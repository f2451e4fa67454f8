#include "debugger/views/items.hpp"

#include <algorithm>

#include "debugger/expressions/operators.hpp"
#include "debugger/values/harmless.hpp"
#include "debugger/values/members.hpp"
#include "debugger/values/numbers.hpp"
#include "debugger/views/display.hpp"
#include "support/error.hpp"
#include "types/source_names.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/threads/thread.hpp"

namespace kiln::debugger {
namespace {

using metadata::Token;
using Items = std::vector<Item>;

/// For a client that does not ask for pages.
constexpr size_t usual_page = 1000, largest_page = 10'000;

std::string extend(const std::string& expression, const std::string& rest) {
    return expression.empty() ? "" : expression + rest;
}

bool is_hidden(const metadata::Image& image, Token member) {
    const Token attribute = image.find_attribute(member, "System.Diagnostics", "DebuggerBrowsableAttribute");
    if (!attribute) return false;
    const metadata::Bytes value = image.custom_attribute(attribute).value();
    return value.size() > 2 && value[2] == 0;  // Never
}

/// Lists the fields and properties of an object, or the static ones of a type.
class Members {
public:
    Members(Workspace& workspace, Type* type, const Value& self, std::string expression, bool with_private)
        : w_(workspace), type_(type), self_(self), expression_(std::move(expression)), with_private_(with_private) {}

    Items list() {
        for (Type* type = type_; type != nullptr && type->is_defined(); type = type->parent()) {
            for (const Token token : type->field_tokens()) add_field(type->field(token));
            for (const Token token : type->assembly()->image().properties_of(type->token())) add_property(type, token);
        }
        return std::move(items_);
    }

    bool has_private() const { return has_private_; }

private:
    /// The framework's private members are shown only in the raw view.
    bool wants(Type* type, std::string_view name, bool is_static, uint32_t flags) {
        if (is_static != (self_.type == nullptr) || name.find_first_of("<.") != std::string_view::npos) return false;
        const bool is_public = (flags & metadata::access::mask) == metadata::access::public_;
        if (!is_public && type->assembly()->is_in_framework() && !with_private_) return !(has_private_ = true);
        return std::ranges::count(items_, name, &Item::name) == 0;
    }

    void add_field(Field* field) {
        std::string_view name = field->name();
        if (name.starts_with('<') && name.ends_with(">P")) name = name.substr(1, name.size() - 3);
        if (!wants(field->owner(), name, field->is_static(), field->flags())) return;
        if (name == field->name() && is_hidden(field->assembly()->image(), field->token())) return;
        add(field->owner(), std::string(name), true);
    }

    void add_property(Type* type, Token property) {
        const metadata::Image& image = type->assembly()->image();
        const std::string name(image.property(property).name());
        Method* getter = nullptr;
        bool has_setter = false;
        for (const Token token : image.method_semantics_of(property)) {
            const metadata::MethodSemanticsRow row = image.method_semantics(token);
            if (row.semantics() == metadata::semantics::getter) getter = type->method(row.method());
            has_setter |= row.semantics() == metadata::semantics::setter;
        }
        if (getter == nullptr || !getter->signature().parameters.empty() || name == "EqualityContract") return;
        if (getter->signature().result->is_byref_like() || is_hidden(image, property)) return;
        if (!wants(type, name, getter->is_static(), getter->flags())) return;
        const bool is_stored = storage_named(type, name) != nullptr;
        add(type, name, has_setter || is_stored, !is_stored && !is_harmless(getter));
    }

    void add(Type* type, const std::string& name, bool is_settable, bool is_lazy = false) {
        Item item{name, extend(expression_, '.' + name)};
        const auto read = [&w = w_, type, self = self_](Item read_item) {
            read_item.note =
                failure_of(w.thread, [&] { read_item.value = read_member(w, type, self, read_item.name); });
            return read_item;
        };
        if (is_settable)
            item.assign = [&w = w_, type, self = self_, name](const Value& value) {
                write_member(w, type, self, name, value);
            };
        if (is_lazy) {
            item.list = [read, item](const Page&) { return Items{read(item)}; };
            item.is_lazy = true;
            items_.push_back(std::move(item));
        } else {
            const OnlyLooking only_looking(w_);
            items_.push_back(read(std::move(item)));
        }
    }

    Workspace& w_;
    Type* type_;
    const Value self_;
    const std::string expression_;
    const bool with_private_;
    bool has_private_ = false;
    Items items_;
};

void add_statics(Workspace& workspace, Type* type, Items& items) {
    const auto is_shown = [&](Token token) {
        return type->field(token)->is_static() && !type->field(token)->name().starts_with("<>");
    };
    if (type == nullptr || type->is_open() || type->assembly()->is_in_framework()) return;
    bool has_any = false;
    for (const Token token : type->field_tokens()) has_any |= is_shown(token);
    if (!has_any) return;
    items.push_back({.name = "Static members", .list = [&workspace, type](const Page&) {
                         return Members(workspace, type, {}, types::source_name(type), false).list();
                     }});
}

std::string index_text(const Value& owner, size_t position) {
    if (owner.type->is_vector() || !owner.type->is_array()) return fmt::format("[{}]", position);
    auto* array = static_cast<vm::Array*>(owner.object());
    std::string text;
    for (uint32_t i = owner.type->rank(); i-- != 0; position /= array->lengths()[i]) {
        const int64_t index =
            static_cast<int64_t>(position % array->lengths()[i]) + array->lower_bounds(owner.type->rank())[i];
        text = fmt::format("{}{}", i != 0 ? ", " : "", index) + text;
    }
    return '[' + text + ']';
}

/// An entry of a dictionary is named by its key.
Item enumerated_item(Workspace& w, const Value& owner, const std::string& expression, size_t position,
                     const Value& element) {
    Value key = w.make(Known::i32, static_cast<int32_t>(position));
    Item item{fmt::format("[{}]", position), "", element};
    if (collection_interface(owner.type, "IDictionary`2") != nullptr) {
        const Value pair = w.actual(element);
        key = w.actual(w.field(pair, pair.type->instance_fields()[0]));
        item.value = w.field(pair, pair.type->instance_fields()[1]);
        item.name = '[' + (key.is(Known::char_) ? '\'' + to_string(w, key) + '\'' : display(w, key)) + ']';
    } else if (collection_interface(owner.type, "IList`1") == nullptr) {
        return item;
    }
    if (is_simple(key.type) && !key.is_null() && !key.type->is_enum()) item.expression = extend(expression, item.name);
    item.assign = [&w, owner, key](const Value& value) {
        const Value arguments[] = {key, w.actual(value)};
        if (!call_best(w, methods_named(owner.type, "set_Item"), owner, arguments))
            fail("the collection does not take that value");
    };
    return item;
}

void add_enumerated(Workspace& w, const Value& owner, const std::string& expression, size_t start, size_t count,
                    Items& items) {
    vm::Runtime& runtime = w.thread.runtime;
    Type* enumerable = collection_interface(owner.type, "IEnumerable`1");
    if (enumerable == nullptr) enumerable = collection_interface(owner.type, "IEnumerable");
    const Value declared = w.call(enumerable->get_method("GetEnumerator"), owner), enumerator = w.actual(declared);
    Method* move_next = vm::corelib_method(runtime, "System.Collections.IEnumerator", "MoveNext");
    Method* current = declared.type->get_method("get_Current");
    for (size_t i = 0; i < start + count && truth_of(w, w.call(move_next, enumerator)); ++i) {
        if (i >= start) items.push_back(enumerated_item(w, owner, expression, i, w.call(current, enumerator)));
    }
    if (declared.type->is_generic()) w.call(vm::corelib_method(runtime, "System.IDisposable", "Dispose"), enumerator);
}

void add_elements(Workspace& w, const Value& owner, const std::string& expression, size_t length, const Page& page,
                  Items& items) {
    const size_t start = std::min(page.start, length);
    const size_t count = std::min({page.count != 0 ? page.count : usual_page, largest_page, length - start});
    if (owner.type->is_array() || is_span(owner.type)) {
        for (size_t i = start; i < start + count; ++i) {
            const std::string name = index_text(owner, i);
            items.push_back(item_of(w, name, extend(expression, name), w.element(owner, i)));
        }
    } else if (Type* list = collection_interface(owner.type, "IReadOnlyList`1")) {
        for (size_t i = start; i < start + count; ++i) {
            const Value index = w.make(Known::i32, static_cast<int32_t>(i));
            items.push_back(
                enumerated_item(w, owner, expression, i, w.call(list->get_method("get_Item"), owner, {&index, 1})));
        }
    } else {
        add_enumerated(w, owner, expression, start, count, items);
    }
    if (page.count == 0 && start + count < length) {
        items.push_back({.name = "More",
                         .note = fmt::format("{} more", length - start - count),
                         .list = [&w, owner, expression, length, next = start + count](const Page&) {
                             Items more;
                             add_elements(w, owner, expression, length, {.start = next}, more);
                             return more;
                         }});
    }
}

void add_members(Workspace& w, const Value& value, const std::string& expression, bool has_elements, Items& items) {
    if (value.type->is_array() || is_span(value.type)) return;
    Members members(w, value.type, value, expression, false);
    if (!has_elements || !value.type->assembly()->is_in_framework()) {
        for (Item& item : members.list()) items.push_back(std::move(item));
    }
    if (!has_elements && collection_interface(value.type, "IEnumerable") != nullptr) {
        items.push_back(
            {.name = "Results view", .note = "expanding this enumerates it", .list = [&w, value](const Page&) {
                 Items results;
                 add_enumerated(w, value, "", 0, usual_page, results);
                 return results;
             }});
    }
    add_statics(w, value.type, items);
    if (!has_elements && !members.has_private()) return;
    items.push_back({.name = "Raw view", .list = [&w, value, expression](const Page&) {
                         return Members(w, value.type, value, expression, true).list();
                     }});
}

}  // namespace

Item item_of(Workspace& workspace, std::string name, std::string expression, const Value& given) {
    const Value value = Workspace::target(given);
    Item item{std::move(name), std::move(expression), value};
    if (value.is_variable)
        item.assign = [&workspace, value](const Value& from) {
            workspace.store(value, convert(workspace, from, value.type));
        };
    return item;
}

Items items_in(Workspace& workspace, const Scope& scope) {
    Items items;
    for (const Scope::Variable& variable : scope.variables)
        items.push_back(item_of(workspace, variable.name, variable.name, variable.value));
    return items;
}

Items statics_of(Workspace& workspace, Type* type) {
    Items group;
    add_statics(workspace, type, group);
    return group;
}

bool has_children(Workspace& workspace, const Item& item) {
    return item.value ? !is_simple(workspace.actual(*item.value).type) : item.list != nullptr;
}

std::optional<size_t> element_count(Workspace& workspace, const Item& item) {
    const Value value = item.value ? workspace.actual(*item.value) : Value{};
    if (value.is_null()) return std::nullopt;
    if (value.type->is_array() || is_span(value.type)) return length_of(value);
    std::optional<size_t> count;
    if (!is_framework_collection(value.type)) return count;
    const OnlyLooking only_looking(workspace);
    failure_of(workspace.thread, [&] {
        const std::optional<Value> member = read_member(workspace, value.type, value, "Count");
        if (member && is_integral(member->type)) count = static_cast<size_t>(integer_of(*member));
    });
    return count;
}

Items children_of(Workspace& workspace, const Item& item, const Page& page) {
    if (!item.value) return item.list(page);
    const Value value = workspace.actual(*item.value);
    const std::optional<size_t> length = element_count(workspace, item);
    Items items;
    if (is_simple(value.type)) return items;
    if (length && page.has_elements) add_elements(workspace, value, item.expression, *length, page, items);
    if (page.has_members) add_members(workspace, value, item.expression, length.has_value(), items);
    return items;
}

}  // namespace kiln::debugger
