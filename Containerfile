# podman build -t gpuward .    or    docker build -f Containerfile -t gpuward .
# The build needs Debian's archive, which has Node.js 18, and npm's registry for the hub's page. The image has no Node.js.
FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/common.sh scripts/
RUN bash -c 'source scripts/common.sh && install_packages "${build_packages[@]}"'
COPY CMakeLists.txt CMakePresets.json ./
COPY cmake cmake
COPY src src
COPY web web
RUN cmake --preset release -DGPUWARD_TESTS=OFF && cmake --build --preset release && strip build/release/gpuward

# The driver's libraries come from the node. chroot and nsenter, which a reset uses, are in the base.
FROM debian:12-slim
RUN apt-get update -qq \
 && apt-get install -y -qq --no-install-recommends ca-certificates libfmt9 libpugixml1v5 libre2-9 libtomlplusplus3 \
 && rm -r /var/lib/apt/lists/*
COPY --from=build /source/build/release/gpuward /usr/local/bin/
ENTRYPOINT ["gpuward"]
CMD ["agent"]
