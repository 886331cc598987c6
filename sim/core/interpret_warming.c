#define INTERPRET interpret_warming
#define TIMED 0
#define PARALLEL 0
#define WATCHED 0
#define WARM 1
#define OUT_OF_ORDER 0
#define LOCAL 0
#include "sim/core/interpreter_loop.h"
