/* Follows an earthquake through a block of layered ground, by explicit time steps over a mesh of
 * linear elastic tetrahedra. Each step multiplies the displacements by the sparse stiffness matrix,
 * of which only the upper half is stored, in blocks of 3 by 3.
 *
 * Arguments: nodes along each side, nodes from top to bottom, steps, seed. */
#include "support.h"

#include <math.h>
#include <string.h>

enum { AXES = 3, DEPTH = 2, CORNERS = 4, MOST_NEIGHBOURS = 27 };

/* Lengths are in cells, and the density is 1. */
static const double time_step = 0.02, rise_time = 1.5;
static const double ground_damping = 0.02, boundary_damping = 2;

typedef double vector[AXES];
typedef double block[AXES][AXES];

/* Row i is from first[i] up to first[i + 1], and starts with its diagonal block. */
struct matrix {
    int *first, *column;
    block *blocks;
};

struct model {
    int extent[AXES], nodes;
    vector *position;
    double *mass, *damping;
    struct matrix stiffness;
    vector *fault_force; /* once the fault has slipped all the way */
    vector *before, *now, *after;
};

/* A row of the matrix while it is being assembled. */
struct row {
    int count, column[MOST_NEIGHBOURS];
    block blocks[MOST_NEIGHBOURS];
};

static double dot(const vector a, const vector b)
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(vector product, const vector a, const vector b)
{
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

static int node_at(const struct model *model, const int place[AXES])
{
    return (place[2] * model->extent[1] + place[1]) * model->extent[0] + place[0];
}

static void place_of(const struct model *model, int node, int place[AXES])
{
    for (int axis = 0; axis < AXES; axis++) {
        place[axis] = node % model->extent[axis];
        node /= model->extent[axis];
    }
}

/* The ground starts with a faint tremor. All its faces but the surface absorb waves. */
static void make_nodes(struct model *model, struct random *random)
{
    for (int node = 0; node < model->nodes; node++) {
        int place[AXES];
        place_of(model, node, place);
        model->damping[node] = ground_damping;
        for (int axis = 0; axis < AXES; axis++) {
            model->position[node][axis] = place[axis] + 0.12 * random_signed(random);
            model->before[node][axis] = model->now[node][axis] = 1e-4 * random_signed(random);
            if (place[axis] == model->extent[axis] - 1 || (place[axis] == 0 && axis != DEPTH))
                model->damping[node] = boundary_damping;
        }
    }
}

/* Finds the gradients of a tetrahedron's four shape functions, and returns its volume. */
static double shape(const struct model *model, const int nodes[CORNERS], vector gradient[CORNERS])
{
    vector edge[AXES];
    for (int i = 0; i < AXES; i++)
        for (int axis = 0; axis < AXES; axis++)
            edge[i][axis] = model->position[nodes[i + 1]][axis] - model->position[nodes[0]][axis];
    for (int i = 0; i < AXES; i++)
        cross(gradient[i + 1], edge[(i + 1) % AXES], edge[(i + 2) % AXES]);
    double determinant = dot(edge[0], gradient[1]);
    if (fabs(determinant) < 1e-3)
        fail("an element is flat");
    for (int axis = 0; axis < AXES; axis++) {
        gradient[0][axis] = 0;
        for (int i = 1; i < CORNERS; i++) {
            gradient[i][axis] /= determinant;
            gradient[0][axis] -= gradient[i][axis];
        }
    }
    return fabs(determinant) / 6;
}

static block *block_at(struct row *row, int column)
{
    for (int i = 0; i < row->count; i++)
        if (row->column[i] == column)
            return &row->blocks[i];
    row->column[row->count] = column;
    return &row->blocks[row->count++];
}

static void add_element(struct model *model, struct row *rows, const int nodes[CORNERS])
{
    vector gradient[CORNERS];
    double volume = shape(model, nodes, gradient);

    /* Lame's constants: soft sediment lies on rock. */
    double depth = model->position[nodes[0]][DEPTH] / model->extent[DEPTH];
    double mu = volume * (depth < 0.3 ? 0.4 : 1 + depth), lambda = 1.5 * mu;

    for (int a = 0; a < CORNERS; a++) {
        model->mass[nodes[a]] += volume / CORNERS;
        for (int b = 0; b < CORNERS; b++) {
            if (nodes[b] < nodes[a])
                continue;
            block *sum = block_at(&rows[nodes[a]], nodes[b]);
            double along = mu * dot(gradient[a], gradient[b]);
            for (int i = 0; i < AXES; i++) {
                for (int j = 0; j < AXES; j++)
                    (*sum)[i][j] += lambda * gradient[a][i] * gradient[b][j] +
                                    mu * gradient[a][j] * gradient[b][i];
                (*sum)[i][i] += along;
            }
        }
    }
}

/* A cell is six tetrahedra, one for each order in which its diagonal can be walked along the axes.
 * Whole slabs of cells are mirrored at random, which keeps their faces matched. */
static void add_cell(struct model *model, struct row *rows, const int cell[AXES],
                     const uint64_t mirrored[AXES])
{
    static const int orders[6][AXES] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2},
                                        {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int order = 0; order < 6; order++) {
        int place[AXES], nodes[CORNERS];
        for (int axis = 0; axis < AXES; axis++)
            place[axis] = cell[axis] + (mirrored[axis] >> cell[axis] % 64 & 1);
        nodes[0] = node_at(model, place);
        for (int i = 0; i < AXES; i++) {
            int axis = orders[order][i];
            place[axis] += place[axis] == cell[axis] ? 1 : -1;
            nodes[i + 1] = node_at(model, place);
        }
        add_element(model, rows, nodes);
    }
}

static struct matrix pack_rows(const struct row *rows, int count)
{
    struct matrix matrix = {.first = allocate(count + 1, sizeof(int))};
    for (int i = 0; i < count; i++)
        matrix.first[i + 1] = matrix.first[i] + rows[i].count;
    matrix.column = allocate(matrix.first[count], sizeof(int));
    matrix.blocks = allocate(matrix.first[count], sizeof(block));
    for (int i = 0; i < count; i++) {
        memcpy(&matrix.column[matrix.first[i]], rows[i].column, rows[i].count * sizeof(int));
        memcpy(&matrix.blocks[matrix.first[i]], rows[i].blocks, rows[i].count * sizeof(block));
    }
    return matrix;
}

static void assemble(struct model *model, struct random *random)
{
    struct row *rows = allocate(model->nodes, sizeof *rows);
    for (int node = 0; node < model->nodes; node++)
        block_at(&rows[node], node);
    uint64_t mirrored[AXES];
    for (int axis = 0; axis < AXES; axis++)
        mirrored[axis] = random_next(random) * UINT64_C(0x100000001);
    int cell[AXES];
    for (cell[2] = 0; cell[2] < model->extent[2] - 1; cell[2]++)
        for (cell[1] = 0; cell[1] < model->extent[1] - 1; cell[1]++)
            for (cell[0] = 0; cell[0] < model->extent[0] - 1; cell[0]++)
                add_cell(model, rows, cell, mirrored);
    model->stiffness = pack_rows(rows, model->nodes);
    free(rows);
}

/* A strike-slip fault in the middle of the block, as two couples of forces. */
static void make_fault(struct model *model)
{
    for (int axis = 0; axis < 2; axis++) {
        for (int side = -1; side <= 1; side += 2) {
            int place[AXES] = {model->extent[0] / 2, model->extent[1] / 2, model->extent[2] / 2};
            place[axis] += side;
            model->fault_force[node_at(model, place)][!axis] = side;
        }
    }
}

static void multiply(const struct matrix *matrix, int rows, vector *x, vector *product)
{
    memset(product, 0, rows * sizeof *product);
    for (int row = 0; row < rows; row++) {
        int entry = matrix->first[row];
        vector sum;
        for (int i = 0; i < AXES; i++)
            sum[i] = dot(matrix->blocks[entry][i], x[row]);
        for (entry++; entry < matrix->first[row + 1]; entry++) {
            int column = matrix->column[entry];
            vector *k = matrix->blocks[entry];
            for (int i = 0; i < AXES; i++) {
                sum[i] += dot(k[i], x[column]);
                product[column][i] +=
                    k[0][i] * x[row][0] + k[1][i] * x[row][1] + k[2][i] * x[row][2];
            }
        }
        for (int i = 0; i < AXES; i++)
            product[row][i] += sum[i];
    }
}

/* From 0 to 1, smoothly. */
static double slip(double time)
{
    return time < rise_time ? (1 - cos(acos(-1) * time / rise_time)) / 2 : 1;
}

/* One step of central differences. Returns the kinetic energy. */
static double advance(struct model *model, double time)
{
    vector *before = model->before, *now = model->now, *after = model->after;
    multiply(&model->stiffness, model->nodes, now, after);

    double slipped = slip(time), energy = 0;
    for (int node = 0; node < model->nodes; node++) {
        double mass = model->mass[node], drag = model->damping[node] * time_step / 2;
        for (int i = 0; i < AXES; i++) {
            double force = slipped * model->fault_force[node][i] - after[node][i];
            after[node][i] = (time_step * time_step * force / mass + 2 * now[node][i] -
                              (1 - drag) * before[node][i]) /
                             (1 + drag);
            double speed = (after[node][i] - before[node][i]) / (2 * time_step);
            energy += mass * speed * speed / 2;
        }
    }
    model->before = now;
    model->now = after;
    model->after = before;
    return energy;
}

/* Returns the mean kinetic energy. */
__attribute__((noinline)) static double shake(struct model *model, int steps)
{
    double total = 0;
    for (int step = 1; step <= steps; step++) {
        double energy = advance(model, step * time_step);
        if (!(energy < 1e6)) {
            fprintf(stderr, "unstable at step %d\n", step);
            exit(1);
        }
        total += energy;
    }
    return total / steps;
}

static void free_model(struct model *model)
{
    free(model->position);
    free(model->mass);
    free(model->damping);
    free(model->stiffness.first);
    free(model->stiffness.column);
    free(model->stiffness.blocks);
    free(model->fault_force);
    free(model->before);
    free(model->now);
    free(model->after);
}

int main(int argc, char **argv)
{
    int side = argument(argc, argv, 1, (struct parameter){"side", 10, 3, 200});
    int depth = argument(argc, argv, 2, (struct parameter){"depth", 6, 2, 100});
    int steps = argument(argc, argv, 3, (struct parameter){"steps", 50, 1, 100000000});
    struct random random = seed_argument(argc, argv, 4);

    int nodes = side * side * depth;
    struct model model = {.extent = {side, side, depth},
                          .nodes = nodes,
                          .position = allocate(nodes, sizeof(vector)),
                          .mass = allocate(nodes, sizeof(double)),
                          .damping = allocate(nodes, sizeof(double)),
                          .fault_force = allocate(nodes, sizeof(vector)),
                          .before = allocate(nodes, sizeof(vector)),
                          .now = allocate(nodes, sizeof(vector)),
                          .after = allocate(nodes, sizeof(vector))};
    make_nodes(&model, &random);
    assemble(&model, &random);
    make_fault(&model);

    double energy = shake(&model, steps);

    uint64_t checksum = 0;
    for (int node = 0; node < nodes; node++) {
        uint64_t bits[AXES];
        memcpy(bits, model.now[node], sizeof bits);
        for (int axis = 0; axis < AXES; axis++)
            checksum = checksum_add(checksum, bits[axis]);
    }
    printf("mean kinetic energy %.15e, checksum %016" PRIx64 "\n", energy, checksum);
    free_model(&model);
    return 0;
}
