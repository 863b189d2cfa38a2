# Any image of Debian 12 or later that has apt-get, and micromamba, mamba or conda.
ARG BASE=mambaorg/micromamba:2.3.2

# The image is for amd64 only, as the pinned compiler is. On another machine, the build runs emulated.
FROM --platform=linux/amd64 ${BASE} AS build
USER root
WORKDIR /src
COPY environment.yml ./
COPY hack/install-tools hack/install-debian-tools hack/
RUN hack/install-tools environment.yml .tools/build && hack/install-debian-tools .tools/bird bird2
ENV PATH=/src/.tools/build/bin:${PATH}
COPY . .
# One compiler takes up to 2 GB.
ARG JOBS=2
# None builds without optimisation, which is quicker.
ARG BUILD_TYPE=Release
# ON compiles fewer and larger units, which is quicker too, and takes more memory.
ARG MERGE_FOLDERS=OFF
RUN cmake --preset release -DLBO_TESTS=OFF -DLBO_BENCHMARKS=OFF -DCMAKE_BUILD_TYPE="${BUILD_TYPE}" \
    && cmake --build --preset release --target lb-operator --parallel "${JOBS}"
RUN hack/make-rootfs build/release/lb-operator .tools/build .tools/bird /rootfs

FROM --platform=linux/amd64 scratch
LABEL org.opencontainers.image.title="lb-operator" \
      org.opencontainers.image.description="Dedicates Kubernetes nodes to load balancers" \
      org.opencontainers.image.licenses="Apache-2.0 AND GPL-2.0-or-later"
COPY --from=build /rootfs /
ENV PATH=/usr/bin
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["/usr/bin/lb-operator"]
