Hyla profile 1
# A kernel takes its launch, and then so long for each step, byte and operation.

host 16 threads Intel(R) Xeon(R) Processor
  launch       0.0765 us
  latency       111.1 us
  link          43.18 GB/s
  duplex        53.37 GB/s
  memory        116.7 GB/s
  crowding          1 times
  fatigue           1 times
  s gemm       0.1049 us     20.24 GB/s    1072.9 GFLOP/s
  s syrk       0.2945 us     12.81 GB/s    1019.4 GFLOP/s
  s trsm       0.1322 us    4.9485 GB/s    616.35 GFLOP/s
  s swap       0.0128 us    16.625 GB/s       inf GFLOP/s
  s getrf       6.058 us     7.635 GB/s    806.93 GFLOP/s
  s potrf           0 us   0.39382 GB/s    50.233 GFLOP/s
  s geqrf       1.528 us   0.82992 GB/s    430.29 GFLOP/s
  s library     4.194 us     1.985 GB/s    1072.9 GFLOP/s
  d gemm       0.1209 us     37.76 GB/s    476.64 GFLOP/s
  d syrk       0.5223 us    20.114 GB/s    476.64 GFLOP/s
  d trsm        0.174 us     10.92 GB/s    217.76 GFLOP/s
  d swap      0.01733 us    23.686 GB/s       inf GFLOP/s
  d getrf        7.07 us    9.2559 GB/s       427 GFLOP/s
  d potrf      0.7967 us   0.77264 GB/s    476.64 GFLOP/s
  d geqrf       2.029 us    1.6848 GB/s    252.64 GFLOP/s
  d library     5.355 us    2.5539 GB/s    476.64 GFLOP/s
  c gemm       0.1458 us     16.09 GB/s    1128.3 GFLOP/s
  c syrk        0.814 us    18.462 GB/s    925.58 GFLOP/s
  c trsm       0.2243 us    7.5326 GB/s    809.51 GFLOP/s
  c swap      0.02491 us    30.706 GB/s       inf GFLOP/s
  c getrf        8.48 us    41.994 GB/s    632.06 GFLOP/s
  c potrf      0.8835 us   0.78213 GB/s    1128.3 GFLOP/s
  c geqrf       5.242 us    1.3407 GB/s    1128.3 GFLOP/s
  c library     6.782 us       inf GB/s    450.16 GFLOP/s
  z gemm       0.2615 us    26.053 GB/s    485.17 GFLOP/s
  z syrk       0.9529 us    18.947 GB/s    485.17 GFLOP/s
  z trsm       0.3039 us    15.463 GB/s    370.95 GFLOP/s
  z swap      0.01416 us    36.226 GB/s       inf GFLOP/s
  z getrf       3.444 us    3.8745 GB/s    485.17 GFLOP/s
  z potrf      0.5308 us   0.68086 GB/s    485.17 GFLOP/s
  z geqrf       8.123 us    1.9478 GB/s    296.78 GFLOP/s
  z library     6.091 us     3.967 GB/s    485.17 GFLOP/s

cuda 143155 MiB NVIDIA H200
  launch        4.704 us
  latency       5.358 us
  link          53.33 GB/s
  duplex        97.15 GB/s
  memory         2861 GB/s
  crowding      1.801 times
  fatigue       1.186 times
  s gemm      0.01175 us    1128.9 GB/s     53320 GFLOP/s
  s syrk      0.04906 us    470.46 GB/s     53320 GFLOP/s
  s trsm       0.1112 us       inf GB/s     30563 GFLOP/s
  s swap     0.008953 us    106.17 GB/s       inf GFLOP/s
  s getrf      0.9462 us    78.272 GB/s     24668 GFLOP/s
  s potrf      0.2035 us    490.62 GB/s     30010 GFLOP/s
  s geqrf       1.386 us    77.538 GB/s     17010 GFLOP/s
  d gemm     0.004248 us    1638.9 GB/s     65024 GFLOP/s
  d syrk      0.03704 us    708.82 GB/s     65024 GFLOP/s
  d trsm      0.08864 us       inf GB/s     38467 GFLOP/s
  d swap      0.01134 us    140.03 GB/s       inf GFLOP/s
  d getrf       1.057 us    140.56 GB/s     24681 GFLOP/s
  d potrf      0.2429 us     744.9 GB/s     65024 GFLOP/s
  d geqrf       1.335 us     204.1 GB/s     24497 GFLOP/s
  c gemm      0.01647 us    698.12 GB/s     60900 GFLOP/s
  c syrk      0.05737 us    698.84 GB/s     54821 GFLOP/s
  c trsm       0.1933 us       inf GB/s     35544 GFLOP/s
  c swap       0.0127 us    154.03 GB/s       inf GFLOP/s
  c getrf       1.807 us    99.749 GB/s     54043 GFLOP/s
  c potrf      0.3415 us    70.114 GB/s     60900 GFLOP/s
  c geqrf       2.109 us    55.085 GB/s     20399 GFLOP/s
  z gemm      0.01002 us    917.27 GB/s     66692 GFLOP/s
  z syrk      0.05867 us    455.55 GB/s     61699 GFLOP/s
  z trsm       0.1594 us       inf GB/s     33281 GFLOP/s
  z swap      0.01141 us    234.77 GB/s       inf GFLOP/s
  z getrf       1.831 us    144.85 GB/s     66692 GFLOP/s
  z potrf      0.4133 us    821.84 GB/s     66692 GFLOP/s
  z geqrf       2.277 us    266.21 GB/s     17852 GFLOP/s

end
