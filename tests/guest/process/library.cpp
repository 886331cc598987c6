// Exceptions, streams, static and thread-local objects, and the file system library.
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <random>
#include <sstream>
#include <stdexcept>

namespace
{

struct Announcer {
    const char *name;
    ~Announcer() { std::cout << "leaving " << name << '\n'; }
};

const Announcer program{"the program"};
thread_local int calls = 40;

void fail(int depth)
{
    const Announcer frame{"a frame"};
    calls++;
    if (depth == 0)
        throw std::range_error("too deep");
    fail(depth - 1);
}

void count_words()
{
    std::map<std::string, int> counts;
    for (std::string word; std::cin >> word;)
        counts[word]++;
    std::filesystem::create_directories("a/b");
    std::ofstream out("a/b/counts");
    for (const auto &[word, count] : counts)
        out << std::setw(8) << word << ' ' << count / 3.0 << '\n';
}

void use_files()
{
    std::filesystem::copy("a", "c", std::filesystem::copy_options::recursive);
    std::cout << std::ifstream("c/b/counts").rdbuf() << std::filesystem::file_size("c/b/counts")
              << ' ' << std::filesystem::remove_all("a") << '\n';
}

} // namespace

int main()
{
    try {
        std::once_flag once;
        std::call_once(once, count_words);
        use_files();
        std::random_device device;
        const auto first = device();
        std::cout << (first != device()) << '\n';
        fail(2);
    } catch (const std::exception &error) {
        std::cout << error.what() << " after " << calls << '\n';
    }
    return 3;
}
