Hyla profile 1
# A kernel takes its launch, and then so long for each step, byte and operation.

host 16 threads Intel(R) Xeon(R) Processor
  launch      0.07087 us
  latency       142.6 us
  link           37.9 GB/s
  duplex        38.13 GB/s
  memory        94.06 GB/s
  crowding          1 times
  fatigue           1 times
  s gemm      0.09345 us     25.83 GB/s    1166.5 GFLOP/s
  s syrk       0.2639 us    16.588 GB/s    900.74 GFLOP/s
  s trsm        0.222 us    6.1651 GB/s    1166.5 GFLOP/s
  s swap      0.01508 us    19.811 GB/s       inf GFLOP/s
  s getrf        4.99 us     6.724 GB/s    802.77 GFLOP/s
  s potrf           0 us   0.43082 GB/s    35.794 GFLOP/s
  s geqrf       2.651 us    1.0019 GB/s    1166.5 GFLOP/s
  s library      4.01 us    1.7365 GB/s    1166.5 GFLOP/s
  d gemm      0.09275 us    33.252 GB/s     465.7 GFLOP/s
  d syrk       0.5653 us    19.093 GB/s    413.23 GFLOP/s
  d trsm       0.0803 us     8.589 GB/s    257.97 GFLOP/s
  d swap     0.008346 us    27.775 GB/s       inf GFLOP/s
  d getrf       5.972 us    10.383 GB/s    355.25 GFLOP/s
  d potrf      0.9453 us   0.96812 GB/s     465.7 GFLOP/s
  d geqrf       2.148 us    1.6859 GB/s     465.7 GFLOP/s
  d library     6.477 us       inf GB/s    255.91 GFLOP/s
  c gemm       0.1263 us    18.137 GB/s    1145.7 GFLOP/s
  c syrk       0.4223 us    20.216 GB/s    1027.8 GFLOP/s
  c trsm         0.25 us    8.4522 GB/s    875.48 GFLOP/s
  c swap      0.01549 us    34.413 GB/s       inf GFLOP/s
  c getrf       6.727 us    9.2648 GB/s    813.73 GFLOP/s
  c potrf      0.8298 us   0.56171 GB/s    1145.7 GFLOP/s
  c geqrf       9.481 us    1.8114 GB/s    399.58 GFLOP/s
  c library     5.774 us    2.6736 GB/s    1145.7 GFLOP/s
  z gemm       0.2589 us    29.743 GB/s    501.35 GFLOP/s
  z syrk       0.6206 us    32.015 GB/s    501.35 GFLOP/s
  z trsm       0.4683 us    15.415 GB/s    391.12 GFLOP/s
  z swap     0.006511 us    37.914 GB/s       inf GFLOP/s
  z getrf        2.87 us    4.0322 GB/s    501.35 GFLOP/s
  z potrf      0.8506 us   0.96849 GB/s    501.35 GFLOP/s
  z geqrf       11.85 us    3.1967 GB/s    211.13 GFLOP/s
  z library     5.629 us    3.4231 GB/s    501.35 GFLOP/s

cuda 143155 MiB NVIDIA H200
  launch        5.613 us
  latency       5.838 us
  link           52.8 GB/s
  duplex        77.96 GB/s
  memory         2767 GB/s
  crowding      1.817 times
  fatigue       1.074 times
  s gemm      0.01186 us    859.15 GB/s     54419 GFLOP/s
  s syrk      0.04099 us    490.53 GB/s     54419 GFLOP/s
  s trsm       0.1039 us       inf GB/s     30146 GFLOP/s
  s swap     0.009981 us       104 GB/s       inf GFLOP/s
  s getrf      0.9342 us    76.164 GB/s     24457 GFLOP/s
  s potrf      0.2015 us     166.5 GB/s     54419 GFLOP/s
  s geqrf       1.382 us    79.437 GB/s     16648 GFLOP/s
  d gemm     0.004988 us    1476.2 GB/s     65901 GFLOP/s
  d syrk      0.04024 us    610.08 GB/s     65901 GFLOP/s
  d trsm        0.091 us       inf GB/s     36596 GFLOP/s
  d swap      0.01386 us     144.6 GB/s       inf GFLOP/s
  d getrf       1.035 us    140.85 GB/s     24470 GFLOP/s
  d potrf      0.2271 us    218.22 GB/s     65901 GFLOP/s
  d geqrf       1.261 us    192.21 GB/s     23597 GFLOP/s
  c gemm      0.01441 us    830.05 GB/s     58053 GFLOP/s
  c syrk      0.06422 us    678.82 GB/s     53703 GFLOP/s
  c trsm       0.1891 us       inf GB/s     35151 GFLOP/s
  c swap     0.008278 us    150.66 GB/s       inf GFLOP/s
  c getrf        1.67 us    87.507 GB/s     58053 GFLOP/s
  c potrf      0.3368 us    69.923 GB/s     58053 GFLOP/s
  c geqrf       2.017 us    50.176 GB/s     20662 GFLOP/s
  z gemm     0.009098 us    995.81 GB/s     68100 GFLOP/s
  z syrk      0.07003 us    506.04 GB/s     68100 GFLOP/s
  z trsm       0.1438 us       inf GB/s     32210 GFLOP/s
  z swap     0.008857 us    231.49 GB/s       inf GFLOP/s
  z getrf       1.802 us    141.25 GB/s     68100 GFLOP/s
  z potrf      0.4096 us     465.5 GB/s     68100 GFLOP/s
  z geqrf       2.269 us    232.16 GB/s     18738 GFLOP/s

end
