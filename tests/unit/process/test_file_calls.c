#include "tests/unit/process/fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int64_t open_path(struct guest *guest, const char *path, int flags)
{
    return CALL(NR_OPENAT, AT_FDCWD, guest_text(guest, path), flags, 0600);
}

static void link_to(struct guest *guest, const char *target, const char *name)
{
    assert_int_equal(
        CALL(NR_SYMLINKAT, guest_text(guest, target), AT_FDCWD, guest_text(guest, name)), 0);
}

GUEST_TEST(the_simulators_own_entries_in_proc_cannot_be_opened_however_spelt)
{
    int own = fcntl(guest->streams[0], F_DUPFD, 77);
    assert_int_equal(own, 77);
    g_autofree char *by_pid = g_strdup_printf("/proc/%d/mem", getpid());
    link_to(guest, "/proc/self", "me");
    link_to(guest, "me/mem", "memory");
    const char *paths[] = {by_pid,
                           "/proc/self/mem",
                           "//proc/./self//mem",
                           "/proc/thread-self/mem",
                           "/proc/self/fd/../mem",
                           "/proc/self/root/proc/self/mem",
                           "../../../../../../../../../../proc/self/mem",
                           "me/environ",
                           "memory",
                           "me/fd/77",
                           "/dev/fd/77",
                           "/proc/self",
                           "/proc"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        assert_int_equal(open_path(guest, paths[i], O_RDONLY), -ENOENT);
    assert_int_equal(CALL(NR_READ, own, DATA_ADDRESS, 1), -EBADF);
    close(own);
}

GUEST_TEST(descriptor_paths_mean_the_guests_descriptors)
{
    char text[4] = {0};
    link_to(guest, "/proc/self/fd/2", "errors");
    assert_int_equal(
        CALL(NR_WRITE, open_path(guest, "errors", O_WRONLY), guest_text(guest, "hi"), 2), 2);
    assert_int_equal(pread(guest->streams[2], text, 3, 0), 2);
    assert_string_equal(text, "hi");
}

GUEST_TEST(the_program_can_read_itself_but_not_write_itself)
{
    assert_int_equal(CALL(NR_READ, open_path(guest, "/proc/self/exe", O_RDONLY), DATA_ADDRESS, 4),
                     4);
    assert_memory_equal(guest->space.base + DATA_ADDRESS, ELFMAG, 4);
    assert_int_equal(open_path(guest, "/proc/self/exe", O_WRONLY), -ETXTBSY);
}

GUEST_TEST(closing_a_stream_frees_its_number_but_not_the_hosts_descriptor)
{
    assert_int_equal(CALL(NR_CLOSE, 2), 0);
    assert_int_equal(CALL(NR_WRITE, 2, DATA_ADDRESS, 1), -EBADF);
    assert_int_equal(open_path(guest, "file", O_CREAT | O_WRONLY), 2);
    assert_int_equal(write(guest->streams[2], "x", 1), 1);
}

GUEST_TEST(descriptors_run_out_at_the_guests_limit)
{
    assert_int_equal(CALL(NR_SETRLIMIT, RLIMIT_NOFILE, WORDS(4, 4)), 0);
    assert_int_equal(CALL(NR_PIPE2, DATA_ADDRESS, 0), -EMFILE);
    assert_int_equal(CALL(NR_DUP, 0), 3);
    assert_int_equal(open_path(guest, "file", O_CREAT | O_WRONLY), -EMFILE);
}

GUEST_TEST(a_file_stops_growing_at_the_guests_limit)
{
    int64_t file = open_path(guest, "file", O_CREAT | O_WRONLY);
    assert_int_equal(CALL(NR_SETRLIMIT, RLIMIT_FSIZE, WORDS(10, 10)), 0);
    assert_int_equal(CALL(NR_WRITE, file, DATA_ADDRESS, 20), 10);
    CALL(NR_WRITE, file, DATA_ADDRESS, 1);
    assert_int_equal(guest->status.state, PROCESS_KILLED);
    assert_int_equal(guest->status.code, SIGXFSZ);
}

GUEST_TEST(a_transfer_stops_where_the_buffer_does)
{
    uint64_t end = DATA_ADDRESS + 2 * SCRATCH_SIZE;
    assert_int_equal(CALL(NR_WRITE, 1, end - 10, UINT64_MAX), 10);
    assert_int_equal(CALL(NR_WRITE, 1, end, 1), -EFAULT);
    assert_int_equal(CALL(NR_READ, 0, IMAGE_BASE, 1), -EFAULT);
}

GUEST_TEST(bad_paths_are_refused)
{
    memset(guest->space.base + DATA_ADDRESS, 'a', 2 * SCRATCH_SIZE);
    assert_int_equal(CALL(NR_OPENAT, AT_FDCWD, DATA_ADDRESS), -ENAMETOOLONG);
    assert_int_equal(CALL(NR_OPENAT, AT_FDCWD, DATA_ADDRESS + 2 * SCRATCH_SIZE - 5), -EFAULT);
    assert_int_equal(CALL(NR_OPENAT, AT_FDCWD, UINT64_MAX), -EFAULT);
    assert_int_equal(CALL(NR_OPENAT, 55, guest_text(guest, "file")), -EBADF);
}

GUEST_TEST(a_new_file_never_takes_the_number_of_a_deleted_one)
{
    uint64_t numbers[2];
    for (int i = 0; i < 2; i++) {
        int64_t file = open_path(guest, "file", O_CREAT | O_WRONLY);
        assert_int_equal(CALL(NR_FSTAT, file, DATA_ADDRESS), 0);
        numbers[i] = guest_word(guest, DATA_ADDRESS + 8);
        CALL(NR_CLOSE, file);
        assert_int_equal(CALL(NR_UNLINKAT, AT_FDCWD, guest_text(guest, "file")), 0);
    }
    assert_int_not_equal(numbers[0], numbers[1]);
}

GUEST_TEST(reading_its_own_empty_pipe_is_a_deadlock)
{
    assert_int_equal(CALL(NR_PIPE2, DATA_ADDRESS, 0), 0);
    CALL(NR_READ, 3, DATA_ADDRESS, 1);
    assert_int_equal(guest->status.state, PROCESS_DEADLOCKED);
}

GUEST_TEST(overfilling_its_own_pipe_is_a_deadlock)
{
    assert_int_equal(CALL(NR_PIPE2, DATA_ADDRESS, 0), 0);
    CALL(NR_WRITE, 4, guest->hart.reg[REG_SP] - 65537, 65537);
    assert_int_equal(guest->status.state, PROCESS_DEADLOCKED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_GUEST(the_simulators_own_entries_in_proc_cannot_be_opened_however_spelt),
        WITH_GUEST(descriptor_paths_mean_the_guests_descriptors),
        WITH_GUEST(the_program_can_read_itself_but_not_write_itself),
        WITH_GUEST(closing_a_stream_frees_its_number_but_not_the_hosts_descriptor),
        WITH_GUEST(descriptors_run_out_at_the_guests_limit),
        WITH_GUEST(a_file_stops_growing_at_the_guests_limit),
        WITH_GUEST(a_transfer_stops_where_the_buffer_does),
        WITH_GUEST(bad_paths_are_refused),
        WITH_GUEST(a_new_file_never_takes_the_number_of_a_deleted_one),
        WITH_GUEST(reading_its_own_empty_pipe_is_a_deadlock),
        WITH_GUEST(overfilling_its_own_pipe_is_a_deadlock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
