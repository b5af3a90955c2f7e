# Builds the application on a committed header, with no CMake.
WARPTUNE ?= third_party/warptune
NVCC ?= nvcc
NVCCFLAGS ?= -O3 -arch=sm_80

layer_norm_app: layer_norm_app.cu layer_norm.cuh layer_norm_tuned.hpp
	$(NVCC) -std=c++17 $(NVCCFLAGS) -I"$(WARPTUNE)/include" $< -o $@

.PHONY: check-tuning
check-tuning:
	sha256sum --quiet -c layer_norm_tuned.hpp.sha256
