.PHONY: build tools demo test lint bench chaos generate image dist

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Each subchart with a Deployment is a program and an image. So is hub-etcd-backup, which is linked apart.
PROGRAMS := hub-agent $(patsubst charts/fleethub/charts/%/templates/controller.yaml,hub-%,$(wildcard charts/fleethub/charts/*/templates/controller.yaml))
RELEASE := $(or $(CARGO_TARGET_DIR),target)/release
ENGINE ?= docker
REGISTRY ?= localhost
TAG ?= $(VERSION)
export PATH := $(if $(KUBEBUILDER_ASSETS),$(KUBEBUILDER_ASSETS):)$(CURDIR)/.tools/bin:$(CURDIR)/.linters/path:$(PATH)

build:
	cargo build --workspace --locked

tools:
	@scripts/install-tools

# KEEP=1 leaves the fleet up until Ctrl-C.
demo: tools
	cargo run --locked --bin testbed -- demo $(if $(filter-out 0,$(KEEP)),--keep)

# The end-to-end tests spend about half of their time waiting.
test: export RUST_TEST_THREADS ?= $(shell echo $$(($$(nproc) + 3)))
test: tools build
	cargo test --workspace --locked --no-fail-fast

# .ci/install-linters installs what this needs.
lint: tools
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo deny --locked check licenses bans sources
	shellcheck .ci/* scripts/*
	actionlint .github/workflows/*
	luacheck --quiet gitops
	biome lint --error-on-warnings --skip=style/noDescendingSpecificity crates/dashboard/assets/*.js crates/dashboard/assets/*.css
	tsc --allowJs --checkJs --noEmit --strict --target es2022 --lib es2022,dom,dom.iterable crates/dashboard/assets/live.js
	helm lint --strict --quiet --with-subcharts charts/fleethub
	helm lint --strict --quiet charts/agent --set clusterName=member
	promtool test rules e2e/alerts.yaml

# For another size: make bench ARGS="--members 1000 --placements 10"
bench: tools
	cargo run --locked --release --bin testbed -- bench $(ARGS)

# For a hundred: make chaos SEED=1 SEEDS=100
chaos: tools
	cargo run --locked --bin testbed -- chaos --seed $(or $(SEED),1) --seeds $(or $(SEEDS),1)

# The CRDs, the charts' values and schemas, Grafana's dashboard, and docs/reference.
generate:
	cargo run --locked --bin generate

# PUSH=1 also pushes them. ENGINE can be podman.
image:
	set -e; for program in $(PROGRAMS) hub-etcd-backup; do \
		image="$(REGISTRY)/fleethub/$$program:$(TAG)"; \
		$(ENGINE) build --build-arg "PROGRAM=$$program" --tag "$$image" .; \
		$(if $(filter-out 0,$(PUSH)),$(ENGINE) push "$$image";) \
	done

# `FLEETHUB_DIST=dist make demo` runs the result. hub-etcd-backup is static, so that it runs in etcd's own image.
dist: tools
	rm -rf dist
	cargo build --workspace --locked --release $(addprefix --bin=,$(PROGRAMS) hubctl kubectl-hub)
	install -D --target-directory dist/bin $(addprefix $(RELEASE)/,$(PROGRAMS) hubctl kubectl-hub)
	cargo rustc --locked --release --package etcd-backup --bin hub-etcd-backup -- -C target-feature=+crt-static
	install $(RELEASE)/hub-etcd-backup dist/bin
	helm package charts/fleethub charts/agent --destination dist
	cp LICENSE dist
	cd dist && sha256sum bin/* *.tgz >SHA256SUMS
