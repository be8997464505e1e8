# A thin front for CMake. Targets install the packages that they need; see scripts/packages.
PREFIX ?= /usr/local
BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
CTEST_FLAGS ?=
MACHINES ?= plain pauth parallel
AARCH64_SYSTEM ?= $(BUILD)/aarch64-system
AARCH64_PACKAGES ?= $(shell scripts/packages --list aarch64 build demo package test guest)
FUZZ ?=
FUZZ_SECONDS ?= 600
BENCH ?= cpu heap count startup simulation cycles cachegrind commands gate verdicts harmless suites history live page

MAKEFLAGS += --no-print-directory
C_FILES = $(shell find include src tests bench examples -name '*.[ch]' -o -name '*.cpp')

# $(call compile,FOLDER,OPTIONS)
compile = cmake -S . -B $(1) --log-level=WARNING $(2) $(CMAKE_FLAGS) && cmake --build $(1) -j $(JOBS)
# Two tests at a time at most: they measure programs, which need processors to themselves.
check = ctest --test-dir $(1) --output-on-failure --no-tests=error -j $$(($(JOBS) > 1 ? 2 : 1)) $(CTEST_FLAGS)

.PHONY: all demo test test-sanitized test-threads aarch64-system test-aarch64 fuzz bench install package format clean

all:
	@scripts/packages build
	@$(call compile,$(BUILD))

demo: all
	@scripts/packages demo
	@scripts/demo $(BUILD)

test: web/node_modules
	@scripts/packages build test
	@$(call compile,$(BUILD),-DRECKON_TESTS=ON)
	$(call check,$(BUILD))

test-sanitized:
	@scripts/packages build test
	@$(call compile,$(BUILD)/sanitized,-DRECKON_TESTS=ON -DRECKON_SANITIZE=ON)
	$(call check,$(BUILD)/sanitized)

# gcc warns of each fence, which the sanitizer does not follow.
test-threads:
	@scripts/packages build test
	@$(call compile,$(BUILD)/threads,-DRECKON_TESTS=ON -DCMAKE_C_FLAGS='-fsanitize=thread -Wno-tsan') \
	    --target reckon test_heap_tracker
	@tests/threads/run $(BUILD)/threads

aarch64-system:
	@scripts/packages build emulator
	@tests/aarch64/make-system $(AARCH64_SYSTEM) $(AARCH64_PACKAGES)

# With Ninja, since under Make CPack would try to build again inside the emulator.
test-aarch64: aarch64-system
	@$(call compile,$(BUILD)/aarch64,-G Ninja -DRECKON_TESTS=ON --toolchain cmake/aarch64.cmake \
	    -DAARCH64_SYSTEM=$(abspath $(AARCH64_SYSTEM)))
	@tests/aarch64/run $(AARCH64_SYSTEM) $(BUILD)/aarch64 '$(MACHINES)' $(CTEST_FLAGS)

fuzz:
	@scripts/packages build test fuzz
	@$(call compile,$(BUILD)/fuzz,-DCMAKE_C_COMPILER=clang -DRECKON_SANITIZE=ON -DRECKON_FUZZ=ON)
	scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ)

bench: all web/node_modules
	@scripts/packages bench
	@scripts/peers $(BUILD)/peers
	for name in $(BENCH); do \
	    PATH='$(abspath $(BUILD))/peers/bin':"$$PATH" python3 -B bench/$$name.py $(BUILD)/reckon $(BENCH_FLAGS) || exit; \
	done

# Only to check the page: building needs no Node.
web/node_modules: web/package-lock.json
	@scripts/packages web
	cd web && npm ci --ignore-scripts && touch node_modules

install: all
	cmake --install $(BUILD) --prefix '$(PREFIX)'

package:
	@scripts/packages build package
	@$(call compile,$(BUILD))
	cd $(BUILD) && cpack

format: web/node_modules
	@clang-format -i $(C_FILES)
	@cd web && npm run --silent format

clean:
	rm -rf $(BUILD)
