// Package cuda runs the network on an NVIDIA GPU, in builds for Linux with the tag "cuda".
//
// It needs nothing but the driver, which it loads at run time and which compiles the kernels from
// their PTX. Their source is in the folder kernels.
//
// Traces travel as bytes, end to end without their zero tails (see nn.Pack). In embedding, four streams
// overlap packing, copying and arithmetic. In training, the loss stays on the host, in the code that the
// processor uses, and a second stream works out the weights' gradients. A convolution runs on the tensor
// cores, fetches each row once for all 8 taps, and applies bias and activation before it stores.
//
// The kernels take the place of cuDNN, which is a large download and plans anew for each shape, while no
// two packed batches have the same one. For a batch of 160 on an H100, the convolutions take about 0.50 ms
// forward and back, with biases and activations. cuDNN 9.19 takes 0.47 ms without those: it is faster on
// the wide layers, and slower on the first.
package cuda

//go:generate clang-14 -x cuda -std=c++17 -O3 -S -Wall -Werror -Wno-unknown-cuda-version -nocudainc -nocudalib --cuda-path=none --cuda-device-only --cuda-gpu-arch=sm_80 -Xclang -target-feature -Xclang +ptx70 -o kernels/kernels.ptx kernels/kernels.cu
