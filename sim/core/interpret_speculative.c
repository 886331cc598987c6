#define INTERPRET interpret_speculative
#define TIMED 1
#define SPECULATIVE 1
#define WATCHED 0
#include "sim/core/interpreter_loop.h"
