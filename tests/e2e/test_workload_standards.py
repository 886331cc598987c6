"""The workloads that follow a standard agree with its test vectors, or with others' code."""
import binascii
import itertools
import struct
import zlib

from test_workloads import FOLDER
from tools import GUEST, ROOT, clang, qemu

# Key, plain text and cipher text, from FIPS 81's first example and NIST SP 800-17's tables.
DES_VECTORS = [("0123456789abcdef", "4e6f772069732074", "3fa40e8a984d4815"),
               ("0101010101010101", "8000000000000000", "95f8a5e5dd31d900"),
               ("7ca110454a1a6e57", "01a1d6d039776742", "690f5b0d9a26939b"),
               ("0131d9619dc1376e", "5cd54ca83def57da", "7a389d10354bd271")]


def driver(folder, name, *sources):
    return clang(folder / name, f"-I{ROOT}", GUEST / "workloads" / f"{name}.c",
                 *(FOLDER / source for source in sources), "-lm")


def words(program, *arguments):
    done = qemu(program, *arguments)
    assert done.status == 0, done.stderr
    return done.stdout.decode().split()


def random_numbers(state):
    """As workloads/support.h makes them."""
    while True:
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield state >> 32


def test_des_gives_the_known_answers(tmp_path):
    program = driver(tmp_path, "des_blocks", "des.c")
    for key, plain, cipher in DES_VECTORS:
        assert words(program, key, plain)[0] == cipher
        assert words(program, key, cipher)[1] == plain


def test_stb_decodes_the_jpeg_scan(tmp_path):
    program = driver(tmp_path, "jpeg_file", "jpeg_tables.c", "jpeg_encode.c", "jpeg_decode.c")
    # Two decoders may round a few pixels differently.
    assert float(words(program, 50)[0]) < 0.1
    # At quality 100 every step is 1, and rounding to it costs a twelfth, on each way.
    from_ours, from_picture = map(float, words(program, 100))
    assert from_ours < 0.1 and from_picture < 2 / 12


def test_crcs_are_those_of_pythons_library(tmp_path):
    numbers = random_numbers(12)
    image = struct.pack("<257I", *itertools.islice(numbers, 257))[:1024]
    assert 64 + (next(numbers) * 1437 >> 32) >= len(image), "the seed must give a single frame"
    header_crc = binascii.crc_hqx(struct.pack("<IIH", 0, zlib.crc32(image), len(image)), 0)
    printed = words(clang(tmp_path / "crc_link", FOLDER / "crc_link.c"), 1, 0, 12)
    assert int(printed[5], 16) == header_crc * 0x100000001b3 + 1  # the checksum of one value
    assert int(printed[-1], 16) == zlib.crc32(image)
