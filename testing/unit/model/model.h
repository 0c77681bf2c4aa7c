/* Stubs for the double-precision routines: each only queries the cost model about its call. */
#ifndef TESTING_UNIT_MODEL_MODEL_H
#define TESTING_UNIT_MODEL_MODEL_H

/* The bytes that the model predicts the last call to transfer. */
extern double modelled_upload_bytes, modelled_download_bytes;

#endif
