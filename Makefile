# Each target sets up what it needs. Environments go to .envs/, and nothing has to be activated.
SHELL := /bin/bash
.SHELLFLAGS := -eu -o pipefail -c
.DEFAULT_GOAL := build
.PHONY: env build demo unit-tests check test test-slow test-clone test-arm test-arm-kernels test-old-x86 libcxx lint lint-ruby format \
  bench docs unicode-tables sanitized-build sanitize fuzz package archive wheel gem runtime npm web-folder web lint-js test-browsers install clean

PREFIX ?= /usr/local
DIST ?= dist
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) $(MAMBA_EXE) $(CONDA_EXE))
# Creates the environments if there is no conda tool.
HOST_PYTHON ?= python3
JOBS ?= $(shell nproc 2>/dev/null || sysctl -n hw.ncpu)
# The wheel is built for this interpreter.
PYTHON ?= $(or $(shell python3 -c 'import pip' 2>/dev/null && command -v python3),$(PACKAGER))

SYSTEM := $(if $(filter Darwin,$(shell uname -s)),macos,linux)
MACHINE := $(shell uname -m)
TOOLS := .envs/build/bin
LINT := .envs/lint/bin
ORACLE := .envs/oracle/bin/python
PACKAGER := .envs/package/bin/python
RUBY := .envs/ruby/bin
WITH_NODE := PATH="$(CURDIR)/.envs/node/bin:$$PATH"
# Emscripten would take PYTHON, which is meant for the wheel.
WITH_EMSCRIPTEN := PYTHON= PATH="$(CURDIR)/.envs/wasm/bin:$(CURDIR)/$(TOOLS):$$PATH"
IMF := build/bin/imf
EXAMPLE := examples/cyrl-grek-latn
PLANE := examples/arab-plane
CPP = $(shell find cmake runtime toolchain apps bindings tests examples bench \( -name '*.[ch]pp' -o -name '*.[ch]' \) -not -path '*/node_modules/*')
EVERYTHING := -DIMF_TESTS=ON -DIMF_PYTHON=ON -DPython_EXECUTABLE="$(CURDIR)/$(LINT)/python"
ready = $(foreach name,$(1),.envs/$(name)/.ready)

# A line that ends in [linux] is only for Linux, and linux-64 stands for this machine.
define create_env
rm -rf $(@D)
mkdir -p .envs
sed -e 's/linux-64/linux-$(MACHINE:x86_64=64)/' $(if $(filter macos,$(SYSTEM)),-e '/\[linux\]/d') $< > $(@D).here.yml
$(if $(CONDA),CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true $(CONDA) env create --prefix "$(CURDIR)/$(@D)" --file $(@D).here.yml >/dev/null,\
  "$(HOST_PYTHON)" envs/create.py $(@D).here.yml $(@D))
rm $(@D).here.yml
touch $@
endef

# $(1) is the build folder, $(2) has further options, $(3) the targets, and $(4) may name a toolchain.
define cmake_build
$(TOOLS)/cmake -S . -B $(1) -G Ninja --toolchain cmake/$(or $(4),toolchain).cmake --log-level=WARNING \
  -DIMF_TESTS=ON $(2) >/dev/null
$(TOOLS)/cmake --build $(1) --parallel $(JOBS) --target $(3)
endef

in_shards = seq 0 $$(($(JOBS) - 1)) | xargs -P $(JOBS) -I {} \
  env GTEST_TOTAL_SHARDS=$(JOBS) GTEST_SHARD_INDEX={} $(1) --gtest_brief=1

.envs/build/.ready: environment.yml
	$(create_env)

.envs/%/.ready: envs/%.yml
	$(create_env)

.envs/predecessor/.ready: envs/predecessor.txt .envs/oracle/.ready
	rm -rf $(@D)
	$(ORACLE) -m pip install --quiet --no-deps --no-compile --root-user-action ignore --target $(@D) --requirement $<
	touch $@

.envs/arm-root/.ready: envs/arm-root.sh envs/debian.sh .envs/package/.ready
	rm -rf $(@D)
	$< $(@D) $(PACKAGER)
	touch $@

# conda-forge has no emulator for x86.
.envs/qemu-x86/.ready: envs/debian.sh
	rm -rf $(@D)
	$< amd64 $(@D)/all qemu-user
	mv $(@D)/all/usr/bin/qemu-x86_64 $(@D)
	rm -r $(@D)/all
	touch $@

# conda-forge has no RuboCop. Debian's is plain Ruby, so it runs on ours, with our racc.
.envs/rubocop/.ready: envs/debian.sh
	rm -rf $(@D)
	$< amd64 $(@D)/all rubocop
	mv $(@D)/all/usr/share/rubygems-integration/all $(@D)/gems
	mv $(@D)/all/usr/share/ruby-unicode-display-width $(@D)/data
	mkdir $(@D)/lib
	mv $(@D)/all/usr/lib/ruby/vendor_ruby/unicode $(@D)/lib
	mv $(@D)/all/usr/bin/rubocop $(@D)
	rm -r $(@D)/all $(@D)/gems/specifications/racc-*
	touch $@

# For the headers of one version of Python, which the wheel needs.
.envs/python-%.yml:
	mkdir -p $(@D)
	echo '{channels: [conda-forge, nodefaults], dependencies: [python=$*]}' > $@

.envs/python-%/.ready: .envs/python-%.yml
	$(create_env)

.PRECIOUS: .envs/python-%.yml .envs/%/.ready

env: $(call ready,build)

build: env
	$(call cmake_build,build,,imf_cli imf_runtime)

demo: build
	$(IMF) export $(EXAMPLE)/checkpoint --metadata $(EXAMPLE)/metadata.yaml \
	  --test-data $(EXAMPLE)/test.jsonl --out build/demo
	for zip in build/demo/*.zip; do $(IMF) validate --strict $$zip || exit 1; done
	$(IMF) run build/demo/cyrl-grek-latn-1.0-int8.zip 'Москва — столица России.' Αθήνα θάλασσα

%/node_modules: %/package.json $(call ready,node)
	cd $* && $(WITH_NODE) npm install --silent
	touch $@

unit-tests: build
	$(call cmake_build,build,,imf_tests imf_logits imf_unicode_probe)
	build/bin/imf_tests --gtest_brief=1

PYTEST = $(ORACLE) -m pytest --numprocesses 2 --dist worksteal
# These need no packages, no network and no other environment.
QUICK := test_rooms.py catalog engine export/test_export.py records checkpoint/test_forms.py checkpoint/test_refusals.py \
  decode/test_run.py text/test_documents.py graph/test_graphs.py package/test_evidence.py package/test_package.py
check: unit-tests $(call ready,oracle)
	$(PYTEST) $(QUICK:%=tests/python/%) -k 'not transformers_5' $(PYTEST_ARGS)

test: unit-tests tests/js/node_modules $(call ready,oracle predecessor transformers5 newest ort112 runners publishers lint node20)
	$(MAKE) package web-folder PYTHON=$(ORACLE) DIST=build/dist
	$(PYTEST) $(PYTEST_ARGS)

test-slow: unit-tests $(call ready,oracle predecessor publishers)
	$(PYTEST) -m slow $(PYTEST_ARGS)

# The npm package in Firefox and in WebKitGTK, which must be installed.
test-browsers: tests/js/node_modules $(call ready,oracle)
	$(MAKE) web-folder DIST=build/dist
	$(PYTEST) -m other_browsers $(PYTEST_ARGS)

# Installs each package from a local git URL, and the wheel from the source distribution too.
test-clone: $(call ready,oracle node ruby)
	$(MAKE) wheel PYTHON=$(ORACLE) DIST=build/dist
	$(ORACLE) -m pytest -m clone $(PYTEST_ARGS)

# Only the first has the dot-product instructions.
ARM_CPUS := neoverse-n1 cortex-a72
on_arm = printf '%s\n' $(ARM_CPUS) | xargs -P $(JOBS) -I CPU \
  .envs/arm/bin/qemu-execve-aarch64 -L .envs/arm-root -cpu CPU build-arm/bin/$(1) --gtest_brief=1

test-arm-kernels: env $(call ready,arm arm-root)
	$(call cmake_build,build-arm,,imf_kernel_tests,arm)
	$(call on_arm,imf_kernel_tests)

test-arm: unit-tests $(call ready,arm arm-root oracle)
	$(call cmake_build,build-arm,,imf_cli imf_logits imf_tests,arm)
	$(call on_arm,imf_tests)
	$(ORACLE) -m pytest --numprocesses $(JOBS) -m arm $(PYTEST_ARGS)

test-old-x86: unit-tests $(call ready,qemu-x86 oracle)
	$(call in_shards,.envs/qemu-x86/qemu-x86_64 -cpu qemu64 build/bin/imf_tests)
	$(ORACLE) -m pytest --numprocesses $(JOBS) -m old_x86 $(PYTEST_ARGS)

LIBCXX_FOR ?= linux macos
libcxx: env $(call ready,clang libcxx lint)
	for system in $(LIBCXX_FOR); do \
	  $(TOOLS)/cmake -S . -B build-libcxx-$$system -G Ninja --toolchain cmake/libcxx.cmake --log-level=WARNING \
	    -DIMF_FOR=$$system $(EVERYTHING) >/dev/null; \
	  $(TOOLS)/ninja -C build-libcxx-$$system -t targets all | sed -n '/\.envs\/\|fuzz/d; s/\.o: .*/.o/p' | \
	    xargs $(TOOLS)/ninja -C build-libcxx-$$system -k 0 -j $(JOBS); \
	done

# It stands apart from lint, since it needs apt.
lint-ruby: $(call ready,ruby rubocop)
	GEM_PATH=.envs/rubocop/gems: $(RUBY)/ruby -W0 -I .envs/rubocop/lib .envs/rubocop/rubocop \
	  --cache false --format quiet bindings/ruby tests/ruby
	$(RUBY)/rbs -I bindings/ruby/sig validate

# The C and C++ that only WebAssembly compiles are linted here too.
JS_TOOLS := $(WITH_NODE) bindings/js/node_modules/.bin
WASM_ONLY := bindings/js/host.c runtime/base/helper_thread.cpp runtime/base/platform_wasm.cpp runtime/kernels/kernels.cpp
lint-js: env bindings/js/node_modules $(call ready,wasm lint)
	$(JS_TOOLS)/biome ci --colors=off --error-on-warnings
	$(JS_TOOLS)/tsc --project bindings/js/tsconfig.scripts.json
	$(configure_wasm)
	for file in $(WASM_ONLY); do \
	  $(LINT)/clang-tidy --quiet -exclude-header-filter '\.envs/' $$file -- --target=wasm32-unknown-emscripten \
	    --sysroot=$$(echo .envs/wasm/lib/emscripten-*/cache/sysroot) -iwithsysroot/include/compat -mrelaxed-simd -matomics \
	    $$([[ $$file = *.c ]] || echo -std=c++20) -Iruntime -Iruntime/include -Iruntime/kernels \
	    -isystem $$(echo .envs/sources/highway-*/) -isystem $$(echo .envs/sources/json-*/include); \
	done

# ON reads each room as one unit, in a third of the time, but cannot see a missing #include.
LINT_UNITY ?= OFF
lint: env $(call ready,lint runners)
	$(LINT)/clang-format --dry-run --Werror $(CPP)
	$(LINT)/ruff format --check --quiet
	$(LINT)/ruff check --quiet
	$(LINT)/mypy --python-executable .envs/runners/bin/python
	$(LINT)/actionlint .github/workflows/*.yml
	$(TOOLS)/cmake -S . -B build-lint -G Ninja --toolchain cmake/toolchain.cmake --log-level=WARNING \
	  -DCMAKE_UNITY_BUILD=$(LINT_UNITY) $(EVERYTHING) >/dev/null
	$(LINT)/python $(LINT)/run-clang-tidy -clang-tidy-binary $(LINT)/clang-tidy -p build-lint -j $(JOBS) \
	  -quiet -hide-progress -exclude-header-filter '\.envs/' \
	  -extra-arg=--gcc-toolchain="$(CURDIR)/.envs/build" -extra-arg=-isystem"$(CURDIR)/.envs/build/include" \
	  '^(?!.*\.envs/)'

format: bindings/js/node_modules $(call ready,lint)
	$(JS_TOOLS)/biome check --write --linter-enabled=false
	@$(LINT)/clang-format -i $(CPP)
	$(LINT)/ruff format --quiet

docs: build $(call ready,lint)
	$(LINT)/python docs/flag_tables.py $(IMF) docs/reference/commands.md > build/commands.md
	cp build/commands.md docs/reference/commands.md

# The result is committed, since only Debian packages Unicode's data.
unicode-tables: $(call ready,lint)
	envs/debian.sh amd64 build/unicode-data unicode-data
	$(LINT)/python envs/unicode_tables.py build/unicode-data/usr/share/unicode > runtime/unicode/tables.hpp

# Release 0.2, which the benchmarks race. It needs other libraries, and so makes its own environment.
build-0.2/build/bin/imf:
	mkdir -p build-0.2
	git archive 6be97ed | tar -x -C build-0.2
	$(MAKE) -C build-0.2 build

bench: build npm tests/js/node_modules build-0.2/build/bin/imf $(call ready,bench openvino predecessor)
	$(call cmake_build,build,,imf_first_answer imf_logits imf_pieces imf_profile)
	.envs/bench/bin/python -m bench $(BENCH_ARGS)

SANITIZERS ?= address,undefined
comma := ,
sanitized = build-$(subst $(comma),-,$(SANITIZERS))
WITH_CLANG := -DCMAKE_C_COMPILER="$(CURDIR)/.envs/clang/bin/clang" -DCMAKE_CXX_COMPILER="$(CURDIR)/.envs/clang/bin/clang++"
# Only the loops over weights repay the time that optimizing them takes.
sanitized-build: env $(call ready,clang)
	$(call cmake_build,$(sanitized),-DIMF_SANITIZE=$(SANITIZERS) $(WITH_CLANG) \
	  -DCMAKE_CXX_FLAGS_RELEASE="-O0 -g1",imf_tests)

# TSan cannot see the atomics inside ONNX Runtime, so it is told to watch only our own code.
sanitize: sanitized-build
	$(call in_shards,TSAN_OPTIONS=ignore_noninstrumented_modules=1 LSAN_OPTIONS=suppressions=tests/unit/leaks.supp \
	  $(sanitized)/bin/imf_tests)

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.cpp)))
fuzz: build $(call ready,clang oracle)
	$(call cmake_build,build-fuzz,-DIMF_FUZZ=ON $(WITH_CLANG) \
	  -DCMAKE_CXX_FLAGS_RELEASE="-O1 -g1",$(FUZZ_TARGETS:%=fuzz_%))
	$(ORACLE) tests/fuzz/seeds.py build-fuzz/corpus $(IMF)
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I NAME env build-fuzz/bin/fuzz_NAME build-fuzz/corpus/NAME \
	  -max_total_time=$(FUZZ_SECONDS) -malloc_limit_mb=256 -timeout=5 -artifact_prefix=build-fuzz/ \
	  -verbosity=0 -print_funcs=0 -print_final_stats=1

# Only some shells expand the tilde in PREFIX=~/.local.
in_home = $(patsubst ~/%,$(HOME)/%,$(1))
install: build
	$(TOOLS)/cmake --install build --prefix "$(call in_home,$(DESTDIR))$(call in_home,$(PREFIX))" >/dev/null

VERSION := $(shell cat runtime/version.txt)
ARCHIVE := imf-$(VERSION)-$(SYSTEM)-$(MACHINE)
package: archive wheel npm gem
	@du -h $(DIST)/*

archive: build
	rm -rf build/package $(DIST)/imf-*
	$(TOOLS)/cmake --install build --prefix build/package/$(ARCHIVE) >/dev/null
	mkdir -p $(DIST)
	tar -C build/package $(if $(filter linux,$(SYSTEM)),--owner=0 --group=0 --sort=name,--uid 0 --gid 0) \
	  -czf $(DIST)/$(ARCHIVE).tar.gz $(ARCHIVE)

# It also makes the source distribution. The build before it fills the compiler's cache.
wheel: build $(call ready,package) $(if $(filter $(ORACLE),$(PYTHON)),$(call ready,oracle))
	rm -rf build/wheel build-wheel $(DIST)/imfkit-*.whl $(DIST)/imfkit-*.tar.gz
	$(PACKAGER) -m build --quiet --sdist --outdir $(DIST) . >/dev/null
	CMAKE_EXECUTABLE="$(CURDIR)/$(TOOLS)/cmake" MACOSX_DEPLOYMENT_TARGET=14.0 \
	  $(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir build/wheel .
ifeq ($(SYSTEM),linux)
# The wheel has its libraries already, so this only checks what they ask of the system, and tags it.
	PATH="$(CURDIR)/$(TOOLS):$$PATH" $(PACKAGER) -m auditwheel repair --plat manylinux_2_28_$(MACHINE) --only-plat \
	  --wheel-dir $(DIST) build/wheel/*.whl
else
	mv build/wheel/*.whl $(DIST)
endif

runtime: env
	$(call cmake_build,build,,imf_runtime)

gem: runtime $(call ready,ruby)
	rm -f $(DIST)/imfkit-*.gem
	$(RUBY)/ruby bindings/ruby/pack.rb build/lib/libimf_runtime.$(if $(filter linux,$(SYSTEM)),so,dylib) $(DIST)

configure_wasm = $(WITH_EMSCRIPTEN) emcmake cmake -S bindings/js -B build-wasm -G Ninja --log-level=WARNING \
  -DIMF_SOURCES="$(CURDIR)/.envs/sources" >/dev/null

npm: env bindings/js/node_modules $(call ready,wasm)
	$(configure_wasm)
	$(WITH_EMSCRIPTEN) cmake --build build-wasm --parallel $(JOBS)
	$(TOOLS)/cmake --install build-wasm --component runtime --prefix build-wasm >/dev/null
	rm -f $(DIST)/imfkit-*.tgz
	$(WITH_EMSCRIPTEN) node bindings/js/pack.ts build-wasm $(DIST)

# A static folder: the page, the package and the example models.
web-folder: build npm
	rm -rf build/web
	cp -R examples/web build/web
	cp -R build-wasm/package build/web/imfkit
	$(IMF) export $(EXAMPLE)/checkpoint --metadata $(EXAMPLE)/metadata.yaml --precision int8 --out build/web/models 2>/dev/null
	$(IMF) export $(PLANE)/model.pt --base $(PLANE)/backbone --metadata $(PLANE)/metadata.yaml --precision int8 \
	  --out build/web/models 2>/dev/null

# Plain assignments, since a shell may have variables of these names. The command line can change them.
HOST = 127.0.0.1
PORT = 8000
web: web-folder
	.envs/wasm/bin/python -m http.server --bind $(HOST) --directory build/web $(PORT)

clean:
	rm -rf build build-* dist
