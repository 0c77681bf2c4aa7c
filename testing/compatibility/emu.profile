Hyla profile 1
# A kernel takes its launch, and then so long for each step, byte and operation.

host 2 threads AMD EPYC
  launch       0.0552 us
  latency       130.1 us
  link         0.6332 GB/s
  duplex       0.8819 GB/s
  memory        15.38 GB/s
  crowding          1 times
  fatigue           1 times
  s gemm     0.004793 us    39.192 GB/s    43.792 GFLOP/s
  s syrk     0.007867 us    28.524 GB/s    43.792 GFLOP/s
  s trsm      0.01476 us    5.1394 GB/s    43.792 GFLOP/s
  s swap     0.001296 us    7.4941 GB/s       inf GFLOP/s
  s getrf       0.239 us    7.0304 GB/s     22.13 GFLOP/s
  s potrf     0.06864 us       inf GB/s    23.728 GFLOP/s
  s geqrf      0.3987 us     8.716 GB/s    11.586 GFLOP/s
  s library    0.1364 us       inf GB/s    22.601 GFLOP/s
  d gemm     0.007814 us    25.389 GB/s    20.074 GFLOP/s
  d syrk     0.009612 us    15.332 GB/s    20.074 GFLOP/s
  d trsm      0.02989 us    4.4132 GB/s    20.074 GFLOP/s
  d swap            0 us    12.124 GB/s       inf GFLOP/s
  d getrf      0.2423 us    10.828 GB/s    11.574 GFLOP/s
  d potrf    0.002035 us    1.9686 GB/s    13.852 GFLOP/s
  d geqrf      0.3713 us    18.996 GB/s    7.0571 GFLOP/s
  d library    0.1077 us    2.5391 GB/s    20.074 GFLOP/s
  c gemm     0.009541 us     29.52 GB/s    44.535 GFLOP/s
  c syrk     0.009279 us    22.292 GB/s    44.535 GFLOP/s
  c trsm      0.04251 us    1.8839 GB/s     34.37 GFLOP/s
  c swap            0 us    10.682 GB/s       inf GFLOP/s
  c getrf      0.2182 us    2.9036 GB/s    27.641 GFLOP/s
  c potrf      0.0323 us       inf GB/s    10.606 GFLOP/s
  c geqrf      0.3488 us    3.2309 GB/s    15.718 GFLOP/s
  c library         0 us       inf GB/s    12.806 GFLOP/s
  z gemm            0 us    15.514 GB/s    14.446 GFLOP/s
  z syrk      0.04448 us    22.747 GB/s    14.446 GFLOP/s
  z trsm     0.003538 us    3.5305 GB/s    14.446 GFLOP/s
  z swap    0.0006688 us    9.1028 GB/s       inf GFLOP/s
  z getrf      0.2153 us    6.5613 GB/s    10.542 GFLOP/s
  z potrf     0.04514 us    13.711 GB/s    14.446 GFLOP/s
  z geqrf      0.3307 us    7.5069 GB/s    7.7652 GFLOP/s
  z library    0.1819 us       inf GB/s    14.446 GFLOP/s

emu 2048 MiB Emulated device
  launch        7.711 us
  latency       7.027 us
  link          1.945 GB/s
  duplex         3.18 GB/s
  memory        14.41 GB/s
  crowding       5.46 times
  fatigue       2.693 times
  s gemm      0.05436 us    6.4462 GB/s    40.816 GFLOP/s
  s syrk        0.147 us     7.486 GB/s    40.816 GFLOP/s
  s trsm       0.4335 us    1.0919 GB/s    40.816 GFLOP/s
  s swap       0.1417 us   0.69076 GB/s       inf GFLOP/s
  s getrf      0.4894 us    14.687 GB/s    28.886 GFLOP/s
  s potrf      0.2185 us       inf GB/s    40.816 GFLOP/s
  s geqrf       1.173 us       inf GB/s     9.124 GFLOP/s
  d gemm       0.0122 us    21.078 GB/s    14.894 GFLOP/s
  d syrk        0.003 us    48.278 GB/s    14.894 GFLOP/s
  d trsm       0.1441 us       inf GB/s      13.4 GFLOP/s
  d swap      0.01841 us    1.8753 GB/s       inf GFLOP/s
  d getrf    0.007468 us    10.256 GB/s    5.3648 GFLOP/s
  d potrf     0.03576 us       inf GB/s    5.1044 GFLOP/s
  d geqrf      0.3431 us    5.4489 GB/s    9.2046 GFLOP/s
  c gemm            0 us      54.5 GB/s    15.049 GFLOP/s
  c syrk      0.01105 us    2.3489 GB/s    15.049 GFLOP/s
  c trsm            0 us    3.0601 GB/s    3.8685 GFLOP/s
  c swap      0.01962 us    2.8528 GB/s       inf GFLOP/s
  c getrf      0.3451 us    10.408 GB/s    15.049 GFLOP/s
  c potrf           0 us       inf GB/s    4.1861 GFLOP/s
  c geqrf       1.295 us       inf GB/s    10.308 GFLOP/s
  z gemm            0 us    51.005 GB/s    15.191 GFLOP/s
  z syrk      0.04509 us    17.953 GB/s     14.82 GFLOP/s
  z trsm       0.1994 us    2.8842 GB/s    15.191 GFLOP/s
  z swap            0 us    2.6169 GB/s       inf GFLOP/s
  z getrf     0.09904 us    4.8143 GB/s     11.94 GFLOP/s
  z potrf           0 us       inf GB/s    5.2065 GFLOP/s
  z geqrf       0.337 us    3.7353 GB/s    9.1083 GFLOP/s

end
