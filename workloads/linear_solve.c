/* Solves a dense linear system: LU factors in single precision with partial pivoting, then
 * iterative refinement of the solution in double precision.
 *
 * Arguments: unknowns, seed. */
#include "support.h"

#include <math.h>

enum { REFINEMENTS = 4 };

struct factors {
    int size;
    float *storage;
    float **rows; /* in pivot order; L lies below the diagonal, and U on and above it */
};

static void factorise(const struct factors *factors)
{
    float **rows = factors->rows;
    int size = factors->size;
    for (int column = 0; column < size; column++) {
        int largest = column;
        for (int row = column + 1; row < size; row++)
            if (fabsf(rows[row][column]) > fabsf(rows[largest][column]))
                largest = row;
        float *pivot = rows[largest];
        if (pivot[column] == 0)
            fail("the matrix is singular");
        rows[largest] = rows[column];
        rows[column] = pivot;
        for (int row = column + 1; row < size; row++) {
            float *target = rows[row];
            float multiple = target[column] /= pivot[column];
            for (int i = column + 1; i < size; i++)
                target[i] -= multiple * pivot[i];
        }
    }
}

static void substitute(const struct factors *factors, const double *right_side, double *unknowns)
{
    for (int row = 0; row < factors->size; row++) {
        const float *entries = factors->rows[row];
        double value = right_side[(entries - factors->storage) / factors->size];
        for (int i = 0; i < row; i++)
            value -= entries[i] * unknowns[i];
        unknowns[row] = value;
    }
    for (int row = factors->size - 1; row >= 0; row--) {
        const float *entries = factors->rows[row];
        double value = unknowns[row];
        for (int i = row + 1; i < factors->size; i++)
            value -= entries[i] * unknowns[i];
        unknowns[row] = value / entries[row];
    }
}

/* Every equation's right side is 1. Returns the largest residual. */
static double find_residuals(int size, const double *matrix, const double *solution,
                             double *residuals)
{
    double largest = 0;
    for (int row = 0; row < size; row++) {
        double residual = 1;
        for (int i = 0; i < size; i++)
            residual -= matrix[row * size + i] * solution[i];
        residuals[row] = residual;
        largest = fmax(largest, fabs(residual));
    }
    return largest;
}

int main(int argc, char **argv)
{
    int size = argument(argc, argv, 1, (struct parameter){"unknowns", 200, 1, 20000});
    struct random random = seed_argument(argc, argv, 2);

    double *matrix = allocate(size * size, sizeof *matrix);
    struct factors factors = {size, allocate(size * size, sizeof(float)),
                              allocate(size, sizeof(float *))};
    for (int row = 0; row < size; row++) {
        factors.rows[row] = factors.storage + row * size;
        for (int i = 0; i < size; i++)
            factors.rows[row][i] = (float)(matrix[row * size + i] = random_signed(&random));
    }
    factorise(&factors);

    double *solution = allocate(size, sizeof *solution);
    double *residuals = allocate(size, sizeof *residuals);
    double *correction = allocate(size, sizeof *correction);
    find_residuals(size, matrix, solution, residuals);
    for (int step = 0; step < REFINEMENTS; step++) {
        substitute(&factors, residuals, correction);
        for (int i = 0; i < size; i++)
            solution[i] += correction[i];
        printf("largest residual %.6e\n", find_residuals(size, matrix, solution, residuals));
    }
    printf("first unknown %a, last %a\n", solution[0], solution[size - 1]);
    free(matrix);
    free(factors.storage);
    free(factors.rows);
    free(solution);
    free(residuals);
    free(correction);
    return 0;
}
