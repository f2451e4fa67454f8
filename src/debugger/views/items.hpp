#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "debugger/expressions/scope.hpp"

namespace kiln::debugger {

struct Item;

/// Which of an item's children are wanted.
struct Page {
    bool has_elements = true;
    bool has_members = true;
    size_t start = 0;  ///< among the elements
    size_t count = 0;  ///< 0 for as many as is reasonable
};

/// A row in the tree of variables. Its functions refer to the workspace that made it.
struct Item {
    std::string name;
    std::string expression;  ///< that gives its value, if any does
    std::optional<Value> value = {};
    std::string note = {};  ///< in place of a value
    /// For a row that has no value: lists what is under it.
    std::function<std::vector<Item>(const Page&)> list = {};
    /// Listing runs code that may change the program, so the user must ask for it. It gives one row, with the value.
    bool is_lazy = false;
    std::function<void(const Value&)> assign = {};
    /// The client's number for the frame in which a new value for a child is evaluated; 0 for the innermost.
    size_t frame = 0;
};

/// A row that can be assigned if the value is a variable.
Item item_of(Workspace& workspace, std::string name, std::string expression, const Value& value);

/// One row, for the static members of a class of the program; or none, if it has no static fields.
std::vector<Item> statics_of(Workspace& workspace, Type* type);
std::vector<Item> items_in(Workspace& workspace, const Scope& scope);

bool has_children(Workspace& workspace, const Item& item);
/// None unless it is an array, a span or a collection.
std::optional<size_t> element_count(Workspace& workspace, const Item& item);
std::vector<Item> children_of(Workspace& workspace, const Item& item, const Page& page);

}  // namespace kiln::debugger
