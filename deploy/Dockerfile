# Untested: the project's tests have no container engine.
# From the repository's root: docker build -f deploy/Dockerfile -t hush .

FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin hush && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /src/target/release/hush /usr/local/bin/hush
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HUSH_LISTEN=0.0.0.0:8787 HUSH_DATA=/data
VOLUME /data
EXPOSE 8787
ENTRYPOINT ["/usr/local/bin/hush"]
CMD ["serve"]
