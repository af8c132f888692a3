/* Usage: squeeze FILE. Compresses the start of it and expands that again, with zlib linked in. */
#include "checkpoint.h"

#include <string.h>
#include <zlib.h>

int main(int argc, char **argv)
{
    static Bytef text[16384], packed[2 * sizeof text], unpacked[sizeof text];
    CHECK(argc == 2);
    FILE *file = fopen(argv[1], "r");
    CHECK(file);
    uLongf size = fread(text, 1, sizeof text, file);
    uLongf packed_size = sizeof packed, unpacked_size = sizeof unpacked;
    CHECK(compress2(packed, &packed_size, text, size, Z_BEST_COMPRESSION) == Z_OK);
    CHECK(uncompress(unpacked, &unpacked_size, packed, packed_size) == Z_OK);
    CHECK(unpacked_size == size && memcmp(text, unpacked, size) == 0);
    return fclose(file);
}
