# One image for machines with and without a GPU. See docs/install.md.

FROM mambaorg/micromamba:2 AS build
USER root
WORKDIR /src
COPY environment.yml cmake/cuda-environment.yml ./
RUN micromamba install --yes --name base --file environment.yml \
 && micromamba create --yes --prefix /opt/cuda --file cuda-environment.yml \
 && micromamba clean --all --yes
ENV CUDACXX=/opt/cuda/bin/nvcc
ARG MAMBA_DOCKERFILE_ACTIVATE=1
COPY . .
# Naming the kernels makes a build without CUDA fail.
RUN cmake -S . -B build -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib' \
 && cmake --build build --target rulecov_kernels rulecov rulecov-server
RUN deploy/bundle.sh build /bundle

# Built only on request, with --target test.
FROM build AS test
RUN cmake --build build && ctest --test-dir build --output-on-failure

# deploy/symbol_versions.py knows this release's glibc.
FROM debian:12-slim AS runtime
COPY --from=build /bundle /opt/rulecov
# The CUDA runtime is linked in, and the container runtime mounts the driver: some put it in
# /usr/local/nvidia. NVIDIA_VISIBLE_DEVICES stays unset, so a container gets only GPUs it asks for.
ENV PATH=/opt/rulecov/bin:/usr/local/bin:/usr/bin:/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    GRPC_DEFAULT_SSL_ROOTS_FILE_PATH=/opt/rulecov/share/cacert.pem
USER 65532:65532
# No image is made unless its server starts and scores, as this user and on these libraries.
RUN ["/opt/rulecov/libexec/self-check", "/opt/rulecov"]
EXPOSE 50051
ENTRYPOINT ["rulecov-server"]
CMD ["--listen=0.0.0.0:50051", "--token-file=/run/rulecov/auth/tokens"]
