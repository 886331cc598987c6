/* Loops whose carried values are nearly, but not quite, what the partitioner rearranges. */
#include <stdio.h>

#define APART __attribute__((noinline)) static

enum { ROWS = 300, COLUMNS = 40 };

static volatile int rows = ROWS;
static double table[ROWS][COLUMNS];
static unsigned long in[ROWS], out[ROWS];
static long count, rejected;

APART unsigned long work(unsigned long x, int steps)
{
    for (int i = 0; i < steps; i++)
        x = (x ^ x >> 9) * 33 + i;
    return x;
}

APART void reject(int row)
{
    rejected += row;
}

/* Some trips throw their additions away. */
APART double sum_of_good_rows(int end)
{
    double sum = 0;
    for (int row = 0; row < end; row++) {
        double tentative = sum;
        for (int column = 0; column < COLUMNS; column++) {
            tentative += table[row][column];
            table[row][column] /= 2;
        }
        if (row % 50 == 7) {
            reject(row);
            continue;
        }
        sum = tentative;
    }
    return sum;
}

APART unsigned long advance(unsigned long x, int row)
{
    return in[row] = work(x, 4);
}

/* One variable takes the old value of another, which is made early in the trip. */
APART void one_behind(int end)
{
    unsigned long previous = 0, current = 1;
    for (int row = 0; row < end; row++) {
        unsigned long next = advance(current, row);
        out[row] = work(previous + row, 300);
        previous = current;
        current = next;
    }
}

APART unsigned long counting_work(unsigned long x)
{
    x = work(x, 200);
    count += x & 3;
    return x;
}

/* LLVM carries the counter round these loops in a register too. */
APART void count_around_calls(int end)
{
    for (int row = 0; row < end; row++) {
        count++;
        in[row] += counting_work(row);
        count += 2;
    }
}

APART void count_around_more_calls(int end)
{
    for (int row = 0; row < end; row++) {
        count += 3;
        out[row] += counting_work(row + 5);
        count += 5;
    }
}

int main(void)
{
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            table[row][column] = row + column;
    double sum = sum_of_good_rows(rows);
    one_behind(rows);
    count_around_calls(rows);
    count_around_more_calls(rows);
    unsigned long hash = 0;
    for (int row = 0; row < ROWS; row++)
        hash = hash * 31 + in[row] + out[row];
    printf("%f %ld %lx %ld\n", sum, rejected, hash, count);
    return 0;
}
