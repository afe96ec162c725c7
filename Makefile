# Each target installs the Debian packages that it lacks, builds with CMake, and does its job.
PREFIX ?= /usr/local
# Some shells leave the tilde of PREFIX=~/furrow as it is.
override PREFIX := $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(subst ^~,,^$(PREFIX)),$(PREFIX))
# PAGE=OFF leaves out `furrow report --html`, and with it Node.js.
PAGE ?= ON
BUILD_JOBS := build $(if $(filter ON,$(PAGE)),page)
STAGING := build/release/staging

.PHONY: all install package demo test test-real test-python test-spark test-old-systems test-aarch64 sanitize sanitize-parsers sanitize-threads lint faults bench clean

all:
	scripts/install-packages $(BUILD_JOBS)
	cmake --preset release -DFURROW_PAGE=$(PAGE) $(CMAKE_FLAGS)
	cmake --build --preset release

install: all
	cmake --install build/release --prefix "$(PREFIX)" >/dev/null
	if [ "$$(id -u):$(DESTDIR)$(PREFIX)" = 0:/usr/local ]; then ldconfig; fi
	@echo 'Installed. In each shell that uses Furrow: eval "$$("$(PREFIX)/bin/furrow" env)"'

package: all
	scripts/install-packages package
	rm -rf build/packages
	cpack --config build/release/CPackConfig.cmake -B build/packages
	rm -r build/packages/_CPack_Packages

$(STAGING): all
	cmake --install build/release --prefix $@ >/dev/null

demo: $(STAGING)
	examples/demo $(STAGING) build/demo $(PAGE)

test sanitize sanitize-threads:
	scripts/install-packages $(BUILD_JOBS) package test
	cmake --preset $@ -DFURROW_PAGE=$(PAGE) $(CMAKE_FLAGS)
	cmake --build --preset $@
	ctest --preset $@

# ONLY="clang nginx" chooses the cases whose names hold one of those words.
test-real: $(STAGING)
	scripts/install-packages package test real
	FURROW_PREFIX="$(abspath $(STAGING))" PYTHONDONTWRITEBYTECODE=1 pytest-3 tests/real -k "$(subst $() , or ,$(strip $(ONLY)))"

# pandas, Polars, DuckDB, Parquet and pip; and a local cluster of Spark.
test-python test-spark: $(STAGING)
	scripts/install-packages test
	scripts/install-python-environment "$(abspath build/python)"
	FURROW_PREFIX="$(abspath $(STAGING))" FURROW_DATA_PYTHON="$(abspath build/python)" PYTHONDONTWRITEBYTECODE=1 \
		pytest-3 tests/python -k "$(if $(filter test-python,$@),not )test_spark"

# The runtime and the helpers on glibc 2.28, built with gcc 11 and CMake 3.22.
test-old-systems: $(STAGING)
	scripts/install-packages test
	tests/old_systems/run $(STAGING) build/old-systems

# TESTS="test_record.py -k burst" runs others of tests/system.
TESTS ?= test_faults_of_writers.py test_sequences.py
test-aarch64:
	scripts/install-packages build aarch64
	tests/aarch64/run build/aarch64 $(TESTS)

sanitize-parsers:
	scripts/install-packages $(BUILD_JOBS) test
	cmake --preset sanitize -DFURROW_PAGE=$(PAGE) $(CMAKE_FLAGS)
	cmake --build --preset sanitize --target replays
	ctest --preset sanitize --tests-regex '^fuzz\.'

# SEED=N chooses another series.
faults:
	scripts/install-packages $(BUILD_JOBS) test
	cmake --preset test -DFURROW_PAGE=$(PAGE) -DFURROW_TEST_SECONDS=3600 $(CMAKE_FLAGS)
	cmake --build --preset test
	FURROW_FAULT_SCALE=25 FURROW_FAULT_SEED=$(SEED) ctest --preset test --tests-regex faults

lint:
	scripts/install-packages build page test lint
	cmake --preset test $(CMAKE_FLAGS)
	scripts/lint build/release

# ONLY="events reading" chooses groups of figures.
bench: $(STAGING)
	scripts/install-packages bench
	$(if $(filter frames fleet,$(or $(ONLY),frames)),scripts/install-python-environment "$(abspath build/python)")
	python3 bench/run.py $(STAGING) $(ONLY)

clean:
	rm -rf build
