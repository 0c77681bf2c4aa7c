/* The Fortran calling conventions of gfortran, flang and ifx: names are lower case with a trailing
   underscore, arguments are passed by address, and string lengths come last. */
#ifndef SRC_API_FORTRAN_H
#define SRC_API_FORTRAN_H

/* Only Fortran calls these entry points, so their prototypes are in include/hyla.F90. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The descriptor of an assumed-rank array. ISO_Fortran_binding.h differs between compilers, but the
   standard requires CFI_cdesc_t to begin with the address of the first element. */
struct fortran_descriptor {
    void *base_addr;
};

#endif
