// kernlap bench examples/saxpy.cl --global 1M --local 64,128,256 --arg a=2.5 --bytes 12
kernel void saxpy(float a, global const float* x, global float* y) {
  const size_t at = get_global_id(0);
  y[at] = a * x[at] + y[at];
}
