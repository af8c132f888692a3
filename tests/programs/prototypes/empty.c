/* A program that takes even its main from a library. */
typedef int nothing;
