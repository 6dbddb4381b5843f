# The front door. Each target installs what it needs and the machine lacks, then calls CMake.

BUILD ?= build
PREFIX ?= /usr/local
# Debian's python3-* packages belong to Debian's interpreter, whatever comes first on PATH.
PYTHON ?= $(if $(wildcard /etc/debian_version),/usr/bin/python3,python3)
export PYTHON

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING
CTEST = ctest --output-on-failure --no-tests=error --parallel $(shell getconf _NPROCESSORS_ONLN)
PYTEST = $(PYTHON) -m pytest -q

# What runs on more than one thread: the store's writer, and everything that waits for it.
THREADED_UNITS = store|feed|export|node|api
THREADED_E2E = $(addprefix tests/e2e/test_,billing.py crowds.py durability.py events.py)

# What depends on the back end, and so runs on MariaDB and MySQL too.
STACK_TESTS = tests/stack $(addprefix tests/e2e/test_,billing.py booking.py cells.py crowds.py \
	durability.py events.py indexes.py steps.py triggers.py)
# What does not, and so runs once.
ONCE_TESTS = $(addprefix tests/stack/test_,exposure.py osrm.py partitions.py redis.py ring.py \
	ring_access.py ring_advice.py)
# A short way through every part of the MySQL back end, and the ring, for the sanitizers.
STACK_SAMPLE = tests/stack tests/e2e/test_cells.py \
	-k 'model or race or failover or failed_shard or trusted or unhelpful or vain or become_three \
		or border'

# Older sanitizer runtimes crash under the wide address randomisation of newer kernels.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

.PHONY: all run test test-stack test-tools lint format sanitize sanitize-address sanitize-thread \
	sanitize-stack fuzz bench install deb demo stack-up stack-down clean
.NOTPARALLEL:

all:
	@scripts/setup build
	@test -e $(BUILD)/build.ninja || $(CONFIGURE) -B $(BUILD) -DHAILER_LTO=ON -DHAILER_TESTS=OFF
	@cmake --build $(BUILD) --target hailer

run: all
	$(BUILD)/hailer serve $(ARGS)

demo: all
	$(BUILD)/hailer demo $(ARGS)

stack-up: all
	@scripts/setup stack export
	@HAILER=$(BUILD)/hailer $(PYTHON) scripts/local_stack.py up $(ARGS)

stack-down:
	@$(PYTHON) scripts/local_stack.py down $(ARGS)

test:
	@scripts/setup test
	$(CONFIGURE) -B $(BUILD) -DHAILER_LTO=ON -DHAILER_TESTS=ON
	cmake --build $(BUILD)
	$(CTEST) --test-dir $(BUILD)
	HAILER=$(BUILD)/hailer $(PYTEST) $(ARGS)

# The two servers are tested side by side, since most of the time goes in waiting.
test-stack: all
	@scripts/setup test stack export
	printf '%s\n' mariadb mysql | HAILER=$(BUILD)/hailer xargs -P 2 -I STORE \
		$(PYTEST) --store=STORE $(addprefix --ignore=,$(ONCE_TESTS)) $(STACK_TESTS) $(ARGS)
	HAILER=$(BUILD)/hailer $(PYTEST) --store=mariadb $(ONCE_TESTS) $(ARGS)
	HAILER=$(BUILD)/hailer $(PYTEST) tests/export $(ARGS)

test-tools: all
	@scripts/setup test tools
	HAILER=$(BUILD)/hailer $(PYTEST) tests/tools $(ARGS)

sanitize-stack:
	@scripts/setup test stack
	for kind in address thread; do \
		$(CONFIGURE) -B $(BUILD)/$$kind -DHAILER_SANITIZE=$$kind && \
		cmake --build $(BUILD)/$$kind --target hailer || exit; \
	done
	printf '%s\n' address thread | xargs -P 2 -I KIND env HAILER=$(BUILD)/KIND/hailer \
		$(FIXED_ADDRESSES) $(PYTEST) --store=mariadb $(STACK_SAMPLE)

sanitize: sanitize-address sanitize-thread

sanitize-address:
	@scripts/setup test
	$(CONFIGURE) -B $(BUILD)/address -DHAILER_SANITIZE=address
	cmake --build $(BUILD)/address
	$(FIXED_ADDRESSES) $(CTEST) --test-dir $(BUILD)/address
	HAILER=$(BUILD)/address/hailer $(FIXED_ADDRESSES) $(PYTEST) $(ARGS)

sanitize-thread:
	@scripts/setup test
	$(CONFIGURE) -B $(BUILD)/thread -DHAILER_SANITIZE=thread
	cmake --build $(BUILD)/thread
	$(FIXED_ADDRESSES) $(CTEST) --test-dir $(BUILD)/thread -L '$(THREADED_UNITS)'
	HAILER=$(BUILD)/thread/hailer $(FIXED_ADDRESSES) $(PYTEST) $(THREADED_E2E) $(ARGS)

# ARGS='--seconds 600' explores, where the default makes the same few runs every time.
fuzz:
	@scripts/setup fuzz
	CC=clang $(CONFIGURE) -B $(BUILD)/fuzz -DHAILER_SANITIZE=fuzzer -DHAILER_TESTS=OFF
	cmake --build $(BUILD)/fuzz --target fuzzers
	$(FIXED_ADDRESSES) $(PYTHON) tests/fuzz/run $(BUILD)/fuzz $(ARGS)

lint:
	@scripts/setup lint
	$(CONFIGURE) -B $(BUILD)/lint
	scripts/lint check $(BUILD)/lint

format:
	@scripts/setup lint
	scripts/lint format

bench: all
	@scripts/setup bench
	@cmake --build $(BUILD) --target bench_solver bench_balance
	HAILER=$(BUILD)/hailer $(PYTHON) bench/run --json $(BUILD)/bench.json $(ARGS)

install: all
	@packaging/install $(BUILD)/hailer "$(PREFIX)"

deb: all
	@scripts/setup deb
	@packaging/deb/build $(BUILD)/hailer $(BUILD)

clean:
	rm -rf $(BUILD)
