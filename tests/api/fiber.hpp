#pragma once

#ifdef _WIN32
#include "api/windows/fiber.hpp"
#else
#include "api/unix/fiber.hpp"
#endif
