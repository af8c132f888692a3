/* For self_served.c. With PADDING, it is too large for xtrace to copy at once. */
#ifdef PADDING
const char padding[PADDING] = {1};
#endif

int twice(int number)
{
    return 2 * number;
}
