// What most tests include, precompiled.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "standard.hpp"
