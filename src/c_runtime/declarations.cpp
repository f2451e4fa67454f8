#include "c_runtime/declarations.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "api/dynamic/scalars.hpp"
#include "c_runtime/host_values.hpp"
#include "c_runtime/scalar_types.hpp"
#include "support/error.hpp"

namespace kiln::c {

using detail::Kind;
using detail::ValueType;
using Form = detail::ClassDescription::Form;

class HostTypes::Parser {
public:
    Parser(HostTypes& types, std::string_view text) : types_(types), text_(text), rest_(text) {}

    HostDeclaration declaration() {
        HostDeclaration parsed;
        for (;;) {
            if (take_word("static")) {
                parsed.is_static = true;
            } else if (take_word("readonly")) {
                parsed.is_read_only = true;
            } else {
                break;
            }
        }
        if (!peek("(")) parsed.type = &type(0);
        parsed.name = word();
        parsed.has_parameters = take("(");
        if (parsed.has_parameters && !take(")")) parameters(parsed);
        if (!peek("") || !rest_.empty()) refuse(fmt::format("`{}` is unexpected", rest_));
        return parsed;
    }

private:
    [[noreturn]] void refuse(const std::string& cause) const { fail("in the declaration `{}`, {}", text_, cause); }

    bool peek(std::string_view symbol) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        return rest_.starts_with(symbol);
    }

    bool take(std::string_view symbol) {
        if (!peek(symbol)) return false;
        rest_.remove_prefix(symbol.size());
        return true;
    }

    void expect(std::string_view symbol) {
        if (!take(symbol)) refuse(fmt::format("`{}` is missing", symbol));
    }

    /// Empty if none follows.
    std::string_view word() {
        peek("");
        const auto ends_word = [](unsigned char c) { return c < 0x80 && !std::isalnum(c) && c != '_' && c != '.'; };
        const std::string_view found = rest_.substr(0, std::ranges::find_if(rest_, ends_word) - rest_.begin());
        rest_.remove_prefix(found.size());
        return found;
    }

    bool take_word(std::string_view wanted) {
        const std::string_view before = rest_;
        if (word() == wanted) return true;
        rest_ = before;
        return false;
    }

    void parameters(HostDeclaration& parsed) {
        do {
            if (parsed.parameters.size() + 1 == most_parameters) refuse("there are too many parameters");
            parsed.parameters.push_back(&not_void(type(0)));
            parsed.parameter_names.emplace_back(word());
        } while (take(","));
        expect(")");
        if (std::ranges::count(parsed.parameter_names, "") != 0) parsed.parameter_names.clear();
    }

    const HostType& not_void(const HostType& type) const {
        if (type.kind == Kind::none) refuse("only a result can be void");
        return type;
    }

    /// A type that wraps `element`, which must be plain data.
    const HostType& around(const HostType& element, ValueType wrapper, kiln_kind kind, std::string spelling) const {
        if (not_void(element).kind > Kind::structure || element.is_class || element.element != nullptr) {
            refuse(fmt::format("{} needs a number, an enum, a pointer or a struct: use `object`", spelling));
        }
        wrapper.element = &element;
        return types_.intern({wrapper, kind, false, std::move(spelling)});
    }

    const HostType& type(unsigned depth) {
        constexpr unsigned deepest = 16;
        if (depth > deepest) refuse("types nest too deeply");
        if (take_word("owned")) return owned_class(word());
        if (take_word("ref")) {
            const HostType& target = type(depth + 1);
            ValueType reference = scalar_type(KILN_KIND_POINTER);
            if (target.kind == Kind::structure) reference.identity = target.identity;
            return around(target, reference, KILN_KIND_POINTER, "ref " + target.spelling);
        }
        for (const HostType* found = &named(word(), depth);;) {
            if (take("*")) {
                found = &types_.scalar(KILN_KIND_POINTER);
            } else if (take("[")) {
                expect("]");
                found = &around(*found, {.kind = Kind::vector, .resize = Received::resize}, KILN_KIND_BYTES,
                                found->spelling + "[]");
            } else if (!take("?")) {
                return *found;
            } else if (found->kind <= Kind::structure && !found->is_class) {
                found = &around(*found, {.kind = Kind::optional, .resize = Received::resize}, found->value_kind,
                                found->spelling + '?');
            }
        }
    }

    const HostType& owned_class(std::string_view name) {
        const kiln_class* bound = types_.find_class(name);
        if (bound == nullptr || bound->ownership.destroy == nullptr) {
            refuse(fmt::format("`owned {}` needs a class that was bound with a `destroy` function", name));
        }
        return bound->owned;
    }

    const HostType& named(std::string_view name, unsigned depth) {
        if (name.empty()) refuse("a type is missing");
        if (name == "void") return types_.scalar(KILN_KIND_NULL);
        for (kiln_kind kind = KILN_KIND_BOOL; kind <= KILN_KIND_F64; ++kind) {
            if (name == api::kind_name(kind)) return types_.scalar(kind);
        }
        if (name == "string") {
            return types_.intern(
                {{.kind = Kind::string, .resize = Received::resize}, KILN_KIND_STRING, false, "string"});
        }
        if (name == "object") return types_.intern({detail::Marshal<Object>::type, KILN_KIND_OBJECT, false, "object"});
        if (name == "struct") return sized_struct();
        if (name == "Span" || name == "ReadOnlySpan") return span(name, depth);
        if (name == "Action" || name == "Func") return delegate(name == "Func", depth);
        const kiln_class* bound = types_.find_class(name);
        if (bound == nullptr) refuse(fmt::format("`{}` is neither a type that C can pass nor one that is bound", name));
        return bound->form == Form::reference ? bound->pointer : bound->value;
    }

    const HostType& sized_struct() {
        expect("<");
        const std::string_view digits = word();
        uint16_t size = 0;
        if (std::from_chars(digits.begin(), digits.end(), size).ptr != digits.end() || size == 0) {
            refuse("a struct needs its size in bytes, as in struct<12>");
        }
        expect(">");
        return types_.intern({{Kind::structure, size, 1}, KILN_KIND_BYTES, false, fmt::format("struct<{}>", size)});
    }

    const HostType& span(std::string_view name, unsigned depth) {
        expect("<");
        const HostType& element = type(depth + 1);
        expect(">");
        const bool is_writable = name == "Span";
        return around(element, {is_writable ? Kind::span : Kind::read_only_span},
                      is_writable ? KILN_KIND_BUFFER : KILN_KIND_BYTES, fmt::format("{}<{}>", name, element.spelling));
    }

    const HostType& delegate(bool has_result, unsigned depth) {
        std::vector<const ValueType*> parts{&types_.scalar(KILN_KIND_NULL)};
        if (has_result || peek("<")) {
            expect("<");
            do {
                parts.push_back(&not_void(type(depth + 1)));
            } while (take(","));
            expect(">");
        }
        if (has_result) {
            parts[0] = parts.back();
            parts.pop_back();
        }
        return types_.callable(parts);
    }

    HostTypes& types_;
    const std::string_view text_;
    std::string_view rest_;
};

HostDeclaration HostTypes::parse(std::string_view text) { return Parser(*this, text).declaration(); }

const HostType& HostTypes::intern(HostType type) {
    const std::lock_guard lock(mutex_);
    return types_.try_emplace(type.spelling, type).first->second;
}

const HostType& HostTypes::scalar(kiln_kind kind) {
    const char* spelling = kind == KILN_KIND_NULL ? "void" : kind == KILN_KIND_POINTER ? "void*" : api::kind_name(kind);
    return intern({scalar_type(kind), kind, false, spelling});
}

const HostSignature& HostTypes::signature(const std::vector<const ValueType*>& result_and_parameters) {
    const std::lock_guard lock(mutex_);
    return signatures_.try_emplace(result_and_parameters, result_and_parameters).first->second;
}

const HostType& HostTypes::callable(const std::vector<const ValueType*>& result_and_parameters) {
    const HostSignature& described = signature(result_and_parameters);
    std::string spelling = described.result().spelling + '(';
    for (size_t at = 0; at < described.count(); ++at)
        spelling += (at > 0 ? ", " : "") + described.parameter(at).spelling;
    return intern({{.kind = Kind::callable, .function = &described.type}, KILN_KIND_OBJECT, false, spelling + ')'});
}

kiln_class& HostTypes::new_class(std::string_view name, Form form) {
    const std::lock_guard lock(mutex_);
    return classes_.emplace_back(*this, name, form);
}

void HostTypes::publish(const kiln_class& bound) {
    const std::lock_guard lock(mutex_);
    published_.push_back(&bound);
}

kiln_event& HostTypes::new_event(const HostSignature& signature) {
    const std::lock_guard lock(mutex_);
    return events_.emplace_back(kiln_event{*this, signature});
}

/// The namespace may be left out where that is unambiguous.
const kiln_class* HostTypes::find_class(std::string_view name) {
    const std::lock_guard lock(mutex_);
    std::vector<const kiln_class*> found;
    for (const kiln_class* bound : published_) {
        if (bound->name == name) return bound;
        if (bound->name.ends_with('.' + std::string(name))) found.push_back(bound);
    }
    if (found.size() > 1) fail("{} could be {} or {}", name, found[0]->name, found[1]->name);
    return found.empty() ? nullptr : found[0];
}

}  // namespace kiln::c
