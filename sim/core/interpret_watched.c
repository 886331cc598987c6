#define INTERPRET interpret_watched
#define TIMED 0
#define PARALLEL 0
#define WATCHED 1
#include "sim/core/interpreter_loop.h"
