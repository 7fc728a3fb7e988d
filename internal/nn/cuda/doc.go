// Package cuda runs the network on an NVIDIA GPU, in builds for Linux with the tag "cuda".
//
// It needs nothing but the driver, which it loads at run time and which compiles the kernels from
// their PTX. Their source is in the folder kernels.
package cuda

//go:generate clang-14 -x cuda -std=c++17 -O3 -S -Wall -Werror -Wno-unknown-cuda-version -nocudainc -nocudalib --cuda-path=none --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -target-feature -Xclang +ptx70 -o kernels/kernels.ptx kernels/kernels.cu
