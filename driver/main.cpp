#include "driver/commands.h"

int main(int argc, char** argv) { return static_cast<int>(ingot::run_program(argc, argv)); }
