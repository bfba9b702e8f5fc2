.PHONY: build tools demo test lint bench crds

build:
	cargo build --workspace --locked

tools:
	@scripts/install-tools

# KEEP=1 leaves the fleet up until Ctrl-C.
demo: tools
	cargo run --locked --bin testbed -- demo $(if $(filter-out 0,$(KEEP)),--keep)

test: tools build
	cargo test --workspace --locked --no-fail-fast

lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	shellcheck .ci/run scripts/*

# For another size: make bench ARGS="--members 1000 --placements 10"
bench: tools
	cargo run --locked --release --bin testbed -- bench $(ARGS)

crds:
	cargo run --locked --bin crdgen
