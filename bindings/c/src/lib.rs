//! The C library: compiles models at run time. `rowmatch.h` declares it.
