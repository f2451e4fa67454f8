#include <cstdio>

#include "interp/chaining.hpp"

int main() { std::puts(kiln::interp::handlers_nest() ? "nested" : "chained"); }
