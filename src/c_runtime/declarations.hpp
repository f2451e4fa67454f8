#pragma once

#include <kiln/kiln.h>

#include <deque>
#include <kiln/detail/descriptions.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

// C has no types to deduce a host function's signature from, so it declares that in C#'s syntax:
//
//     declaration   { "static" | "readonly" } [ type ] [ name ] [ "(" [ parameter { "," parameter } ] ")" ]
//     parameter     type [ name ]
//     type          [ "ref" | "owned" ] name [ "<" type { "," type } ">" ] { "*" | "?" | "[]" }  |  "struct<" size ">"

namespace kiln::c {

class HostTypes;

/// A type in a declaration.
struct HostType : detail::ValueType {
    kiln_kind value_kind = KILN_KIND_NULL;  ///< Of the `kiln_value` that C sees.
    bool is_class = false;                  ///< Whether it is a pointer to an object of a bound class.
    std::string spelling;

    const HostType& inner() const { return static_cast<const HostType&>(*element); }
};

struct HostSignature {
    explicit HostSignature(std::vector<const detail::ValueType*> result_and_parameters)
        : types(std::move(result_and_parameters)), type{types[0], {types.data() + 1, types.size() - 1}} {}
    HostSignature(const HostSignature&) = delete;

    size_t count() const { return types.size() - 1; }
    const HostType& result() const { return static_cast<const HostType&>(*types[0]); }
    const HostType& parameter(size_t index) const { return static_cast<const HostType&>(*types[index + 1]); }

    const std::vector<const detail::ValueType*> types;
    const detail::FunctionType type;
};

struct HostDeclaration {
    bool is_static = false;
    bool is_read_only = false;
    const HostType* type = nullptr;  ///< Null for a constructor.
    std::string name;
    bool has_parameters = false;
    std::vector<const detail::ValueType*> parameters;
    std::vector<std::string> parameter_names;  ///< Empty unless every parameter has one.
};

inline constexpr size_t most_parameters = 32;

}  // namespace kiln::c

struct kiln_class {
    kiln_class(kiln::c::HostTypes& all, std::string_view full_name, kiln::detail::ClassDescription::Form kind)
        : types(all), name(full_name), form(kind) {}
    kiln_class(const kiln_class&) = delete;

    kiln::c::HostTypes& types;
    const std::string name;
    const kiln::detail::ClassDescription::Form form;
    const kiln::detail::Identity identity{name.c_str()};
    kiln::detail::Ownership ownership{};
    kiln_class* base = nullptr;
    kiln::c::HostType value{};    ///< The object, struct or number itself.
    kiln::c::HostType pointer{};  ///< As an argument; for a class it may be null.
    kiln::c::HostType self{};     ///< As `this`.
    kiln::c::HostType owned{};
};

struct kiln_event {
    kiln::c::HostTypes& types;
    const kiln::c::HostSignature& signature;
    std::shared_ptr<kiln::detail::EventSource> source;
};

namespace kiln::c {

/// The types that C has declared to one runtime. They must outlive it, so each function holds them too.
class HostTypes : public std::enable_shared_from_this<HostTypes> {
public:
    explicit HostTypes(detail::RuntimeState& owner) : state(owner) {}

    HostDeclaration parse(std::string_view text);

    /// Declarations can name it only after `publish`.
    kiln_class& new_class(std::string_view name, detail::ClassDescription::Form form);
    void publish(const kiln_class& bound);
    kiln_event& new_event(const HostSignature& signature);

    /// The type of a delegate.
    const HostType& callable(const std::vector<const detail::ValueType*>& result_and_parameters);
    const HostSignature& signature(const std::vector<const detail::ValueType*>& result_and_parameters);
    const HostType& scalar(kiln_kind kind);

    detail::RuntimeState& state;

private:
    class Parser;
    const HostType& intern(HostType type);
    const kiln_class* find_class(std::string_view name);

    std::mutex mutex_;
    std::map<std::string, HostType> types_;
    std::map<std::vector<const detail::ValueType*>, HostSignature> signatures_;
    std::deque<kiln_class> classes_;
    std::vector<const kiln_class*> published_;
    std::deque<kiln_event> events_;
};

}  // namespace kiln::c
