// The C functions behind the toolkit's C++ headers.

#include <kiln/detail/bridge/assembler.hpp>
#include <kiln/detail/bridge/bench.hpp>
#include <kiln/detail/bridge/disassembler.hpp>
#include <kiln/detail/bridge/ffi.hpp>
