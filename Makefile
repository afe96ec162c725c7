# Each target installs the Debian packages that it lacks, builds with CMake, and does its job.
PREFIX ?= /usr/local
STAGING := build/release/staging

.PHONY: all install demo test sanitize lint bench clean

all:
	scripts/install-packages build
	cmake --preset release
	cmake --build --preset release

install: all
	cmake --install build/release --prefix "$(PREFIX)"

$(STAGING): all
	cmake --install build/release --prefix $@ >/dev/null

demo: $(STAGING)
	examples/demo $(STAGING) build/demo

test sanitize:
	scripts/install-packages build test
	cmake --preset $@ $(CMAKE_FLAGS)
	cmake --build --preset $@
	ctest --preset $@

lint:
	scripts/install-packages build test lint
	cmake --preset test $(CMAKE_FLAGS)
	scripts/lint build/release

# ONLY="events reading" chooses groups of figures.
bench: $(STAGING)
	scripts/install-packages bench
	python3 bench/run.py $(STAGING) $(ONLY)

clean:
	rm -rf build
