// Leaves `measured` by an exception, after one that it catches itself.
namespace
{

void spin(int trips)
{
    for (volatile int trip = 0; trip < trips;)
        trip = trip + 1;
}

} // namespace

__attribute__((noinline)) void measured(int trips)
{
    try {
        throw trips;
    } catch (int caught) {
        spin(caught);
    }
    throw trips;
}

int main(int argc, char ** /*argv*/)
{
    try {
        measured(100000 * argc);
    } catch (int caught) {
        spin(10 * caught);
    }
}
