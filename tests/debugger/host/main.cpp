// A host for the debugger's tests. It obeys a command on each line of its input, and answers on one line.

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <kiln/control.hpp>
#include <kiln/runtime.hpp>
#include <optional>
#include <string>
#include <thread>

using namespace std::chrono_literals;

namespace {

struct Game {
    Game(const char* path, bool is_debuggable) : runtime({.call_timeout = 1s, .debuggable = is_debuggable}) {
        runtime.bind("CallBack", [this](int frame) { return script->function<int(int)>("Script.Nested")(frame); });
        script = runtime.load(path);
    }

    std::string update() try {
        const kiln::CallLimit limit(runtime, {.timeout = 1s});
        return std::to_string(script->function<int(int)>("Script.Update")(20));
    } catch (const kiln::Error& error) {
        return error.what();
    }

    kiln::Runtime runtime;
    std::optional<kiln::Assembly> script;
};

void say(const std::string& line) { std::cout << line + '\n' << std::flush; }

}  // namespace

int main(int /*count*/, char** arguments) {
    Game bystander(arguments[1], false);
    std::optional<Game> game;
    std::thread caller;
    say(std::to_string(getpid()) + " ready");
    for (std::string command; std::getline(std::cin, command);) {
        if (command == "start") {
            game.emplace(arguments[1], true);
            say("started");
        } else if (command == "update") {
            if (caller.joinable()) caller.join();
            caller = std::thread([&] { say("updated " + game->update()); });
        } else if (command == "other") {
            say("other " + bystander.update());
        } else if (command == "destroy") {
            if (caller.joinable()) caller.join();
            game.reset();
            say("destroyed");
        }
    }
    if (caller.joinable()) caller.join();
}
