// Lua's host for scripts/benchmark_embedding.py, through its C API. It has only the mode `calls`.

#include <lua.hpp>

#include "embedding/calls.hpp"

namespace {

using namespace embedding;

constexpr char script[] = R"(
    item = {weight = 1}
    function two(a, b) return a + b end
    function five(a, b, c, d, e) return a + b + c + d + e end
    function object(item) return item.weight end
    function text(text) return #text end
    function bound(entity) return entity.health end
    function loop_two(count) local f, n = host_two, 0 for _ = 1, count do n = f(n, 1) end return n end
    function loop_five(count) local f, n = host_five, 0 for _ = 1, count do n = f(n, 1, 2, 3, -5) end return n end
    function loop_object(count) local f, o, n = host_object, item, 0 for _ = 1, count do n = n + f(o) end return n end
    function loop_text(text, count) local f, n = host_text, 0 for _ = 1, count do n = n + f(text) end return n end
    function loop_field(count) local e, n = entity, 0 for _ = 1, count do n = n + e.health end return n end
)";

struct Entity {
    int health = 1;
};

/// A value that the registry holds, which is Lua's quickest handle.
struct Reference {
    int index;
};

int give(lua_State* lua, lua_Integer result) {
    lua_pushinteger(lua, result);
    return 1;
}

int sum_arguments(lua_State* lua) {
    lua_Integer sum = 0;
    for (int at = lua_gettop(lua); at > 0; --at) sum += luaL_checkinteger(lua, at);
    return give(lua, sum);
}

int read_field(lua_State* lua) {
    const auto* entity = static_cast<const Entity*>(luaL_checkudata(lua, 1, "Entity"));
    return std::strcmp(luaL_checkstring(lua, 2), "health") == 0 ? give(lua, entity->health) : 0;
}

void push(lua_State* lua, int number) { lua_pushinteger(lua, number); }
void push(lua_State* lua, Reference value) { lua_rawgeti(lua, LUA_REGISTRYINDEX, value.index); }
void push(lua_State* lua, const std::string& text) { lua_pushlstring(lua, text.data(), text.size()); }

Reference global(lua_State* lua, const char* name) {
    lua_getglobal(lua, name);
    return {luaL_ref(lua, LUA_REGISTRYINDEX)};
}

auto function(lua_State* lua, const char* name) {
    return [lua, callee = global(lua, name)](const auto&... arguments) {
        push(lua, callee);
        (push(lua, arguments), ...);
        require(lua_pcall(lua, sizeof...(arguments), 1, 0) == LUA_OK, "a call");
        const auto result = int(lua_tointeger(lua, -1));
        lua_pop(lua, 1);
        return result;
    };
}

}  // namespace

int main() {
    lua_State* lua = luaL_newstate();
    lua_register(lua, "host_two", sum_arguments);
    lua_register(lua, "host_five", sum_arguments);
    lua_register(lua, "host_object", [](lua_State* own) { return give(own, lua_istable(own, 1)); });
    lua_register(lua, "host_text", [](lua_State* own) { return give(own, *luaL_checkstring(own, 1) != '\0'); });
    new (lua_newuserdatauv(lua, sizeof(Entity), 0)) Entity;
    luaL_newmetatable(lua, "Entity");
    lua_pushcfunction(lua, read_field);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    lua_setglobal(lua, "entity");
    require(luaL_dostring(lua, script) == LUA_OK, "the script");

    report_call("to_script_two", [call = function(lua, "two")] { return call(2, 3) == 5; });
    report_call("to_script_five", [call = function(lua, "five")] { return call(1, 2, 3, 4, 5) == 15; });
    report_call("to_script_object",
                [call = function(lua, "object"), item = global(lua, "item")] { return call(item); });
    report_call("to_script_bound",
                [call = function(lua, "bound"), entity = global(lua, "entity")] { return call(entity); });
    report_loop("to_host_two", function(lua, "loop_two"));
    report_loop("to_host_five", function(lua, "loop_five"));
    report_loop("to_host_object", function(lua, "loop_object"));
    report_loop("to_host_field", function(lua, "loop_field"));
    // Lua's strings are bytes, so it has no long ones to convert.
    report_call("to_script_text", [call = function(lua, "text")] { return call(short_text) > 0; });
    report_loop("to_host_text", [call = function(lua, "loop_text")](int count) { return call(short_text, count); });
    lua_close(lua);
}
