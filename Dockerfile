# One program, its libraries and the public CAs: no shell and no package manager. See `make image`.
ARG BUILDER=rust:1.95-slim-bookworm

FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
# All at once, so that the images share this layer.
RUN cargo build --locked --release --workspace --exclude etcd-backup --exclude testbed --exclude generate --exclude e2e
ARG PROGRAM
# That one also runs in etcd's image, which has no C library of ours.
RUN if [ "${PROGRAM}" = hub-etcd-backup ]; then \
      cargo rustc --locked --release --package etcd-backup --bin hub-etcd-backup -- -C target-feature=+crt-static; \
    fi
RUN scripts/image-root "target/release/${PROGRAM:?set the build argument PROGRAM, such as hub-agent}" /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/bin/program"]
