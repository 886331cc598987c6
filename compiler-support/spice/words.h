#include "compiler-support/loops/words.h"
