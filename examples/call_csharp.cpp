// Calls C# through typed functions, and lets it call back. Run it from the project's folder.

#include <iostream>
#include <kiln/runtime.hpp>

int main() {
    kiln::Runtime runtime({.heap_limit = 64 << 20});
    runtime.bind("Log", [](std::string_view text) { std::cout << text; });

    auto game = runtime.load("examples/call_csharp.cs");
    auto add = game.function<int(int, int)>("Game.Rules.Add");
    std::cout << add(2, 3) << '\n';

    auto player = game.create("Game.Player", "Ada");
    auto greet = player.method<std::string(std::string_view)>("Greet");
    std::cout << greet("Hello") << '\n';
    std::cout << player.get<int>("Greetings") << '\n';
}
